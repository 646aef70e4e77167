#include "sim/checkpoints/checkpoint_policy.h"

namespace goodputsim::sim {

std::span<const CheckpointPolicy> CheckpointPolicies() {
  static const CheckpointPolicy kPolicies[] = {
      {.name = "young_daly", .interval_seconds = YoungDalyInterval},
      {.name = "daly", .interval_seconds = DalyInterval},
      AdaptivePolicy(),
      {.name = "best", .interval_seconds = DalyInterval, .searched = true},
      {.name = "on_notice"},
      {.name = "never", .saves_on_notice = false},
  };
  return kPolicies;
}

const CheckpointPolicy* FindCheckpointPolicy(absl::string_view name) {
  for (const CheckpointPolicy& policy : CheckpointPolicies()) {
    if (policy.name == name) return &policy;
  }
  return nullptr;
}

}  // namespace goodputsim::sim
