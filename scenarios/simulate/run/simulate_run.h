// Simulates a whole run under failures, from a resolved scenario and its simulated step.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/schema/run_result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/step/step.h"
#include "sim/run/breakdown.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {

// Replication i meets the same failures in every design with the same seed and sources.
struct RunSample {
  double wall_time_s = 0;
  double goodput = 0;
  double interruptions = 0;
  sim::Breakdown breakdown;
};

std::vector<RunSample> SamplesOf(const sim::Ensemble& ensemble);

// Where a job's nodes are, by position.
struct StoryMap {
  std::vector<int> cluster_nodes;
  std::vector<std::vector<std::string>> switches;  // Its leaves. Empty for a very large job.
};

// The story of one replication.
struct RunStory {
  StoryMap map;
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

struct PreparedRun;
// Sets the intervals that are `best`. The run's model has its paces.
void SearchIntervals(const FailureTrace* trace, const Options& options, PreparedRun& prepared);

// With the policy's checkpoints and recovery. The deadline stays, unless the policy has its own.
schema::Scenario UnderPolicy(const schema::Scenario& scenario, const schema::Policy& policy);

// `trace` is null if the faults come from sources.
absl::StatusOr<Run> SimulateRun(const schema::Scenario& scenario, const FailureTrace* trace,
                                const SimulatedStep& step, const Options& options,
                                Warnings& warnings, const RunRequest& request = {});

}  // namespace goodputsim::scenarios
