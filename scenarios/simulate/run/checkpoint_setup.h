// From the `checkpoint` section to each tier's times and interval.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/run/run_figures.h"
#include "sim/base/status.h"
#include "sim/checkpoints/checkpoint_policy.h"
#include "sim/checkpoints/tier_policy.h"
#include "sim/closed_forms/reliability.h"

namespace goodputsim::scenarios {

struct TierSetup {
  std::string name;
  CheckpointMode mode;
  sim::CheckpointPolicy rule;  // Named "fixed" if the interval is given as a time.
  sim::TierPolicy policy;
  bool is_fixed = false;
  bool lacks_peers = false;  // The job has fewer nodes than copies were asked for.
  // The policy's stall includes what a write in the background slows training by.
  double slowed_s = 0;
  double default_stall_s = 0;  // The part of that stall which is a fixed cost by default.
};

absl::StatusOr<std::vector<TierSetup>> SetUpTiers(const schema::Scenario& scenario,
                                                  const JobFigures& job, const FailureRates& rates);

// To copy the state of one of `replicas` to another.
double PeerCopySeconds(const schema::Scenario& scenario, const JobFigures& job, int replicas,
                       Warnings& warnings);

// 0 if neither the scenario nor the model gives it.
double CheckpointSizeBytes(const schema::Scenario& scenario, const JobFigures& job);

// The tier as the closed forms see it. A write behind the job's back costs no stall, but a failure
// falls back that much further, so it counts as recovery.
sim::CheckpointProblem ProblemOf(const sim::TierPolicy& policy, const schema::Recovery& recovery,
                                 const FailureRates& rates);

}  // namespace goodputsim::scenarios
