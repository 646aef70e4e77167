// Simulates a whole run under failures, from a resolved scenario and its simulated step.
//
//   if (HasRun(scenario)) {
//     ASSIGN_OR_RETURN(Run run, SimulateRun(scenario, network, step, degraded, options, warnings));
//     *result.mutable_run() = run.result;
//   }
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/run_result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/run/once_cache.h"
#include "scenarios/simulate/step/step.h"
#include "sim/run/breakdown.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

// Replication i meets the same failures in every design with the same seed and sources.
struct RunSample {
  double wall_time_s = 0;
  double goodput = 0;
  double interruptions = 0;
  sim::Breakdown breakdown;
};

// The story of one replication.
struct RunStory {
  std::vector<schema::RunEvent> events;
  std::string csv;  // The same as a file, which `replay` reads back.
};

struct RunRequest {
  std::optional<int> story_of;  // The replication to tell.
  bool interval_curve = false;
};

struct Run {
  schema::RunResult result;
  std::vector<RunSample> samples;  // Just one where nothing is random.
  RunStory story;
  std::vector<RunStory> policy_stories;  // Of result.policies, in their order.
  schema::IntervalCurve interval_curve;  // Empty where the interval cannot matter.
};

absl::StatusOr<Run> SimulateRun(const schema::Scenario& scenario, const workloads::Network& network,
                                const Step& step, SharedDegradedSteps& degraded,
                                const Options& options, Warnings& warnings,
                                const RunRequest& request = {});

}  // namespace goodputsim::scenarios
