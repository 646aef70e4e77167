// A run that is ready to simulate, with the names and figures that its results will need.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/run/checkpoint_setup.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "scenarios/simulate/run/shrink_limit.h"
#include "scenarios/simulate/step/step.h"
#include "sim/base/status.h"
#include "sim/run/ensemble.h"
#include "sim/run/run_model.h"

namespace goodputsim::scenarios {

struct PreparedRun {
  const schema::Scenario& scenario;
  const SimulatedStep& step;
  const topology::JobHardware& hardware;
  JobFigures job = {};
  FaultSetup faults = {};
  std::vector<TierSetup> tiers = {};  // The policies that count are the model's.
  sim::RunModel model = {};
  std::optional<ShrinkLimit> shrink_limit = {};

  sim::CheckpointProblem ProblemOfTier(size_t tier) const {
    return ProblemOf(model.tiers[tier], scenario.recovery(), faults.rates);
  }
  // The same with only those failures that nothing quicker than the tier survives.
  sim::CheckpointProblem FallbackProblemOfTier(size_t tier) const;
  double IntervalSeconds(size_t tier) const {
    return model.tiers[tier].UsedIntervalSeconds(job.step_s);
  }
};

// `trace` is null if the faults come from sources. Refuses a run that clearly cannot finish. The
// caller supplies the model's paces.
absl::StatusOr<PreparedRun> PrepareRun(const schema::Scenario& scenario, const SimulatedStep& step,
                                       const FailureTrace* trace, topology::JobHardware& hardware,
                                       Warnings& warnings);

// What to change, if quarantine holds most of the nodes that a limited pool lacks. Otherwise "".
std::string QuarantineRemedy(const PreparedRun& run, double quarantined, double mean_nodes_down,
                             double wall_s);

// Why a replication was given up, and what to change.
absl::Status ExplainGivingUp(const PreparedRun& run, const sim::RunOutcome& outcome);

}  // namespace goodputsim::scenarios
