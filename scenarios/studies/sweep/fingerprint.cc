// Tells whether two studies have the same rows.
#include "scenarios/studies/sweep/folder.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "absl/strings/str_format.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/text_file.h"
#include "sim/base/hash.h"

namespace goodputsim::scenarios {
namespace {

class Digest {
 public:
  void AddText(absl::string_view text) {
    value_ = StableHash(value_, text.size());
    for (const char letter : text) value_ = StableHash(value_, static_cast<uint8_t>(letter));
  }

  // The wire form holds only what was written, so a key added to the schema changes nothing.
  void AddScenario(schema::Scenario scenario) {
    scenario.clear_question();  // A lesson's folder may be older than its question.
    ReplacePaths(scenario);
    AddText(scenario.SerializeAsString());
  }

  std::string text() const { return absl::StrFormat("%016x", value_); }

 private:
  // In blocks of 64 KiB, as stored fingerprints were made.
  void AddFile(const std::string& path) {
    const std::string bytes = Files().Read(path, kMaxFileBytes).value_or("");
    for (size_t at = 0; at < bytes.size(); at += 1 << 16)
      AddText(absl::string_view(bytes).substr(at, 1 << 16));
  }

  // Of a file, or else of the files in that folder or with that prefix.
  static std::string ContentsOf(const std::string& path) {
    std::vector<std::string> files = {path};
    if (!Files().IsFile(path)) {
      const std::filesystem::path whole = path;
      const std::filesystem::path folder = Files().IsFolder(path) ? whole : whole.parent_path();
      files = Files().List(folder.string());
      for (std::string& name : files) name = (folder / name).string();
      std::erase_if(files, [&](const std::string& file) {
        return !file.starts_with(path) || !Files().IsFile(file);
      });
      std::ranges::sort(files);
    }
    Digest digest;
    for (const std::string& file : files) digest.AddFile(file);
    return digest.text();
  }

  void ReplacePaths(google::protobuf::Message& message) {
    const auto& access = *message.GetReflection();
    std::vector<const Field*> fields;
    access.ListFields(message, &fields);
    for (const Field* field : fields) {
      if (field->is_repeated()) continue;
      if (field->message_type() != nullptr) {
        ReplacePaths(*access.MutableMessage(&message, field));
      } else if (OptionsOf(*field).path()) {
        const auto [entry, added] = contents_.try_emplace(access.GetString(message, field));
        if (added) entry->second = ContentsOf(entry->first);
        access.SetString(&message, field, entry->second);
      }
    }
  }

  uint64_t value_ = 0;
  std::map<std::string, std::string> contents_;  // By path.
};

}  // namespace

std::string FingerprintOf(const schema::Study& study) {
  Digest digest;
  digest.AddScenario(study.base());
  digest.AddText(absl::StrCat(study.no_fold(), study.per_message()));
  const ScenarioDocument base = ScenarioDocument::FromMessage(study.base());
  for (const schema::Study::Varied& varied : study.varied()) {
    digest.AddText(absl::StrCat(varied.path(), varied.paired() ? " paired" : ""));
    for (const std::string& value : varied.values()) {
      digest.AddText(value);
      // The value may name a preset or a file, which loading it brings in.
      ScenarioDocument changed = base;
      if (changed.Apply({{varied.path(), value, "--vary", varied.folder()}}).ok()) {
        digest.AddScenario(changed.written());
      }
    }
  }
  return digest.text();
}

}  // namespace goodputsim::scenarios
