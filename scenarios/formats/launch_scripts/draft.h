// A scenario in the making: its keys, where each came from, and what the user should be told.
//
//   draft.Set("job.model.layers", 32, "--num-layers");
//   draft.FillIn("job.model.hidden", "--hidden-size is $1, which the script does not set");
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/document.h"

namespace goodputsim::scenarios {

// Each entry is a phrase that starts with its key or flag.
struct ImportNotes {
  std::vector<std::string> to_fill_in;  // The scenario does not load until these are given.
  std::vector<std::string> assumed;
  std::vector<std::string> unresolved;
  std::vector<std::string> not_modelled;
  std::vector<std::string> unrecognised;
};

class Draft {
 public:
  // `value` is YAML. A key keeps its place when it is set again, and a section that was a preset's
  // name goes on from that preset.
  void Set(const std::string& key, const absl::AlphaNum& value, const std::string& origin = "");
  // A value that the tool takes because nothing else is said.
  void SetDefault(const std::string& key, const absl::AlphaNum& value, const std::string& origin);
  void SetSwitch(const std::string& key, bool on, const std::string& origin);
  void Assume(const std::string& key, const absl::AlphaNum& value, const std::string& why);
  // Assumes a value in place of another that the settings name.
  void Substitute(const std::string& key, const absl::AlphaNum& value, const std::string& why);
  void FillIn(const std::string& key, const std::string& why);
  // Gives `key` what another draft has at `from`, if anything.
  void CopyFrom(const Draft& other, const std::string& from, const std::string& key);
  // These two count all beneath the key.
  void Remove(const std::string& key);
  bool Has(const std::string& key) const;
  // The value, unless the key is absent, assumed or to be filled in.
  std::optional<std::string> Find(const std::string& key) const;
  std::optional<int64_t> FindCount(const std::string& key) const;
  bool IsDefault(const std::string& key) const;
  // A --set, which replaces the key, what lies beneath it, and its alternatives.
  absl::Status Apply(const Setting& setting);

  void Unresolved(const std::string& phrase);
  // `effects` names some of shape, memory, traffic and time. `instead` may be empty.
  void NotModelled(const std::string& what, absl::string_view effects, absl::string_view instead);
  void Unrecognised(const std::string& phrase);
  ImportNotes Notes() const;

  // Writes into the caveats of the model at this key what could change the answer, so that every
  // run repeats it.
  void AddCaveats(const std::string& model_key);

  // With each origin as a comment, and the notes at the end.
  std::string ToYaml() const;

 private:
  enum class State : uint8_t { kSet, kAssumed, kSubstituted, kToFillIn };
  struct Entry {
    std::string key;
    std::string value;
    std::string comment;
    State state = State::kSet;
    bool is_default = false;
  };

  void Put(Entry entry);
  void WriteSection(const std::string& prefix, const std::string& indent, std::string& text) const;

  std::vector<Entry> entries_;
  ImportNotes notes_;
  std::set<std::string> noted_;  // Two commands of a script may have the same flag.
  std::map<std::string, std::vector<std::string>> left_out_;  // By what they could change.
};

// "[a, b]".
template <typename Items>
std::string YamlList(const Items& items) {
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

// Text as a YAML string that means nothing else.
std::string QuoteForYaml(absl::string_view text);

}  // namespace goodputsim::scenarios
