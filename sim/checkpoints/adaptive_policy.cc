// Daly's interval at first, then scaled by the square root of the MTBF seen so far.
//
// The estimate is a mean of the gaps between interruptions, in which the planned MTBF counts as one
// gap. Once it holds kGapsRemembered of them, older ones fade.
#include <algorithm>
#include <cmath>

#include "sim/checkpoints/checkpoint_policy.h"

namespace goodputsim::sim {
namespace {

constexpr int64_t kGapsRemembered = 20;

double FollowObservedMtbf(double stretch, const Interruption& latest) {
  const double seen_over_planned = stretch * stretch;
  const auto gaps = static_cast<double>(std::min(latest.number + 1, kGapsRemembered));
  return std::sqrt(std::lerp(seen_over_planned, latest.gap_s / latest.planned_mtbf_s, 1 / gaps));
}

}  // namespace

CheckpointPolicy AdaptivePolicy() {
  return {.name = "adaptive", .interval_seconds = DalyInterval, .adapt = FollowObservedMtbf};
}

}  // namespace goodputsim::sim
