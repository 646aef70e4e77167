// A run by Daly's closed form, in microseconds: for searches that judge many designs.
//
//   ASSIGN_OR_RETURN(FailureRates rates, EstimateFailureRates(resolved, network));  // Once.
//   ASSIGN_OR_RETURN(RunEstimate run, EstimateRun(resolved, {.step_s = 6.7, ...}, rates));
//
// It leaves out waiting for spares and degraded running, and takes the best tier alone.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/step.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

struct FailureRates {
  double mtbf_s = INFINITY;  // Between interruptions of the job.
  double detection_s = 0;    // The mean over them.
  // Between those that checkpoints in memory do not survive. Unset: the same as mtbf_s.
  std::optional<double> memory_mtbf_s = {};
};

// What a run needs to know of the job.
struct JobFigures {
  double step_s = 0;
  double tokens_per_step = 0;  // Needed if the job's length is in tokens.
  int64_t ranks = 1;
  int64_t nodes = 1;
  CheckpointBytes checkpoint_bytes = {};
};

struct RunEstimate {
  double wall_time_s = 0;  // Infinite if the run cannot finish.
  double goodput = 0;
};

// For a job on the whole cluster. Reads the trace, if there is one.
absl::StatusOr<FailureRates> EstimateFailureRates(const schema::Scenario& resolved,
                                                  const workloads::Network& network);

// The scenario must have a run: see HasRun.
absl::StatusOr<RunEstimate> EstimateRun(const schema::Scenario& resolved, const JobFigures& job,
                                        const FailureRates& rates);

// The failure-free time of the job's steps, or its window.
absl::StatusOr<double> WorkSeconds(const schema::Job& job, const JobFigures& figures);

}  // namespace goodputsim::scenarios
