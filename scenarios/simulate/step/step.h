// Simulates one training step of a resolved scenario, and explains it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "scenarios/schema/network_result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/site_result.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "scenarios/simulate/options.h"
#include "workloads/step/degraded_steps.h"
#include "workloads/step/prepared_step.h"

namespace goodputsim::scenarios {

// It depends only on the seed, the cluster, the job and the conditions, so runs may share it.
struct SimulatedStep {
  workloads::PreparedStep prepared;
  sim::Outcome outcome = {};  // Under jitter, of the first sampled step.

  int64_t ranks = 0;
  std::optional<schema::ModelResult> model = {};
  schema::StepResult result = {};
  schema::MemoryResult memory = {};
  schema::NetworkResult traffic = {};
  schema::PlacementResult placement = {};
  std::optional<schema::SitesResult> sites = {};
  Warnings warnings = {};

  workloads::CheckpointBytes checkpoint_bytes = {};  // All 0 for a job without a model.
  // Every so many consecutive ranks have to share a scale-up domain, wherever they move.
  int block_ranks = 1;
  double busy_fraction = 0;  // The share of the step in which an accelerator computes.
  bool optimistic = false;   // Its time is good only as a lower bound.
  bool coarse = false;       // Its time may be off by 2%.
  std::shared_ptr<workloads::SharedDegradedSteps> degraded =
      std::make_shared<workloads::SharedDegradedSteps>();

  // Those of a run in phases, by their place in job.phases, once a run has needed them.
  struct OtherPhases {
    std::mutex mutex;
    std::map<size_t, std::shared_ptr<const SimulatedStep>> steps;
  };
  std::shared_ptr<OtherPhases> other_phases = std::make_shared<OtherPhases>();
};

workloads::ExecutionOptions ExecutionOf(const Options& options);

absl::StatusOr<SimulatedStep> SimulateStep(const schema::Scenario& resolved,
                                           workloads::PreparedStep prepared, const Options& options,
                                           const sim::TimelineRequest& timeline = {});

}  // namespace goodputsim::scenarios
