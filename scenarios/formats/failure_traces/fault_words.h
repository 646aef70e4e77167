// The words for components and effects, in scenarios and in traces.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "sim/failures/fault.h"

namespace goodputsim::scenarios {

enum class Component : uint8_t { kAccelerator, kNode, kNic, kLink, kSwitch, kRack, kJob };

// In the order of the enums.
const std::vector<std::string>& ComponentWords();
const std::vector<std::string>& EffectWords();

inline const std::string& WordFor(Component component) {
  return ComponentWords()[static_cast<size_t>(component)];
}
inline const std::string& WordFor(sim::Effect effect) {
  return EffectWords()[static_cast<size_t>(effect)];
}

// In any letter case, and with common synonyms such as "gpu" and "drain".
std::optional<Component> ComponentNamed(absl::string_view word);
std::optional<sim::Effect> EffectNamed(absl::string_view word);

constexpr bool IsInNode(Component component) { return component <= Component::kNic; }
constexpr bool CarriesTraffic(Component component) {
  return component >= Component::kNic && component <= Component::kSwitch;
}

}  // namespace goodputsim::scenarios
