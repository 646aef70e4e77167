// The words among which the keys of `scheduler` choose, as in scenarios/schema/choices.h.
#pragma once

#include <cstdint>

#include "scenarios/schema/choices.h"

namespace goodputsim::scenarios {

enum class AtLimit : uint8_t { kRunOn, kStop };
enum class FleetPlacement : uint8_t { kBestFit, kTree, kBlock };
enum class OnFailure : uint8_t { kRequeue, kKeepNodes };
enum class PreemptsWhen : uint8_t { kNever, kPriority, kQuota, kBoth };
enum class VictimOrder : uint8_t { kSmallest, kYoungest };
enum class Victims : uint8_t { kRequeue, kCancel };

constexpr auto Spelling(AtLimit) { return "run_on stop"; }
constexpr auto Spelling(FleetPlacement) { return "best_fit tree block"; }
constexpr auto Spelling(OnFailure) { return "requeue keep_nodes"; }
constexpr auto Spelling(PreemptsWhen) { return "never priority quota both"; }
constexpr auto Spelling(VictimOrder) { return "smallest youngest"; }
constexpr auto Spelling(Victims) { return "requeue cancel"; }

}  // namespace goodputsim::scenarios
