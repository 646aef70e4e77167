#include "scenarios/studies/sweep/fingerprint.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "absl/strings/str_format.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/load.h"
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
    ReplacePaths(scenario);
    AddText(scenario.SerializeAsString());
  }

  std::string text() const { return absl::StrFormat("%016x", value_); }

 private:
  void AddFile(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string block(1 << 16, '\0');
    while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
      AddText(absl::string_view(block).substr(0, file.gcount()));
    }
  }

  // Of a file, or else of the files in that folder or with that prefix.
  static std::string ContentsOf(const std::filesystem::path& path) {
    std::error_code error;
    std::vector<std::filesystem::path> files;
    if (std::filesystem::is_regular_file(path, error)) {
      files = {path};
    } else {
      const auto folder = std::filesystem::is_directory(path, error) ? path : path.parent_path();
      for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
           entry.increment(error)) {
        std::error_code unreadable;
        if (entry->path().string().starts_with(path.string()) && entry->is_regular_file(unreadable))
          files.push_back(entry->path());
      }
      std::ranges::sort(files);
    }
    Digest digest;
    for (const std::filesystem::path& file : files) digest.AddFile(file);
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
