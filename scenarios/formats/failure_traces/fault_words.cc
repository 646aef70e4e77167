#include "scenarios/formats/failure_traces/fault_words.h"

#include <algorithm>

#include "scenarios/files/text/spelling.h"

namespace goodputsim::scenarios {
namespace {

template <typename Enum>
std::optional<Enum> FindWord(const std::vector<std::string>& words, const std::string& word) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin());
}

}  // namespace

const std::vector<std::string>& ComponentWords() {
  static const std::vector<std::string> kWords = {"accelerator", "node", "nic", "link",
                                                  "switch",      "rack", "job"};
  return kWords;
}

const std::vector<std::string>& EffectWords() {
  static const std::vector<std::string> kWords = {
      "crash", "hang", "slow", "link_down", "flap", "corruption", "maintenance", "preemption"};
  return kWords;
}

std::optional<Component> ComponentNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "gpu") return Component::kAccelerator;
  if (name == "host") return Component::kNode;
  if (name == "cable") return Component::kLink;
  return FindWord<Component>(ComponentWords(), name);
}

std::optional<sim::Effect> EffectNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "drain") return sim::Effect::kMaintenance;
  if (name == "sdc" || name == "silent_corruption") return sim::Effect::kCorruption;
  return FindWord<sim::Effect>(EffectWords(), name);
}

}  // namespace goodputsim::scenarios
