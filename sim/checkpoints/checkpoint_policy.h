// Checkpoint policies: the rules that say when a job saves.
//
// A new policy is one file that defines a CheckpointPolicy, and one line in checkpoint_policy.cc.
// Scenarios can name it once it is among the choices of `interval` in reliability.proto.
#pragma once

#include <span>

#include "absl/strings/string_view.h"
#include "sim/checkpoints/tier_policy.h"
#include "sim/closed_forms/reliability.h"

namespace goodputsim::sim {

struct CheckpointPolicy {
  bool saves_only_on_notice() const { return interval_seconds == nullptr && saves_on_notice; }

  absl::string_view name;
  // The interval that the run starts with. Null if the policy saves at no interval.
  double (*interval_seconds)(const CheckpointProblem& problem) = nullptr;
  // Null if the interval stays as it is.
  AdaptInterval adapt = nullptr;
  // The interval is only where a search by simulation starts.
  bool searched = false;
  bool saves_on_notice = true;
};

std::span<const CheckpointPolicy> CheckpointPolicies();
// nullptr if there is none.
const CheckpointPolicy* FindCheckpointPolicy(absl::string_view name);

CheckpointPolicy AdaptivePolicy();

}  // namespace goodputsim::sim
