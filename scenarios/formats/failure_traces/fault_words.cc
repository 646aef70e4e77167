#include "scenarios/formats/failure_traces/fault_words.h"

#include "scenarios/files/text/spelling.h"

namespace goodputsim::scenarios {

std::optional<Component> ComponentNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "gpu") return Component::kAccelerator;
  if (name == "host") return Component::kNode;
  if (name == "cable") return Component::kLink;
  return FindChoice<Component>(name);
}

std::optional<sim::Effect> EffectNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "drain") return sim::Effect::kMaintenance;
  if (name == "sdc" || name == "silent_corruption") return sim::Effect::kCorruption;
  return FindChoice<sim::Effect>(name);
}

}  // namespace goodputsim::scenarios
