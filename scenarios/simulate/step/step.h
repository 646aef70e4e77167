// Simulates one training step of a resolved scenario, and explains it.
//
//   ASSIGN_OR_RETURN(const workloads::Network network, BuildNetwork(resolved));
//   ASSIGN_OR_RETURN(const Step step, SimulateStep(resolved, network, options));
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "scenarios/simulate/options.h"
#include "sim/base/units.h"
#include "sim/program/outcome.h"
#include "sim/program/program.h"
#include "workloads/execution/execution.h"
#include "workloads/layout/layout.h"

namespace goodputsim::scenarios {

// Weights and optimizer state, each byte written once. All 0 for a job without a model.
struct CheckpointBytes {
  double total = 0;
  double fullest_rank = 0;
  double fullest_node = 0;
};

struct Step {
  int64_t ranks = 0;
  std::optional<schema::ModelResult> model;
  // Also holds healthy_time_s, time_stddev_s, and the tokens and model_flops of a step.
  schema::StepResult result;
  schema::MemoryResult memory;
  Warnings warnings;
  sim::Outcome outcome;  // Under jitter, of the first sampled step.

  workloads::Layout layout;
  std::vector<AcceleratorId> placement;  // By rank.
  int replica_multiple = 1;              // The number of replicas must stay a multiple of this.
  CheckpointBytes checkpoint_bytes;
  double busy_fraction = 0;  // The share of the step in which an accelerator computes.
};

// `network` is the scenario's, with its conditions on links and switches.
absl::StatusOr<Step> SimulateStep(const schema::Scenario& resolved,
                                  const workloads::Network& network, const Options& options,
                                  const sim::TimelineRequest& timeline = {});

// The step time from one execution: with slow ranks and mixed nodes, without jitter.
absl::StatusOr<double> StepSeconds(const schema::Scenario& resolved,
                                   const workloads::Network& network, const Options& options);

// The same job and global batch on fewer replicas, for StepSeconds. Where the batch does not
// divide, every replica runs as many microbatches as the fullest. Slow ranks that no longer exist
// are dropped.
absl::StatusOr<schema::Scenario> WithReplicas(const schema::Scenario& resolved, int replicas);

struct PlacedWorkload {
  sim::Workload workload;
  std::vector<AcceleratorId> placement;  // By rank.
};

// What StepSeconds executes. Its blocks, ports and groups are those that a timeline refers to.
absl::StatusOr<PlacedWorkload> BuildWorkload(const schema::Scenario& resolved,
                                             const workloads::Network& network);

}  // namespace goodputsim::scenarios
