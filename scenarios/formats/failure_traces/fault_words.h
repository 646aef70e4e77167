// The words for components and effects in traces: a scenario's own, in any letter case, and common
// synonyms such as "gpu" and "drain".
#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "scenarios/schema/choices.h"

namespace goodputsim::scenarios {

std::optional<Component> ComponentNamed(absl::string_view word);
std::optional<sim::Effect> EffectNamed(absl::string_view word);

}  // namespace goodputsim::scenarios
