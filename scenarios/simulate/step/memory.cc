#include "scenarios/simulate/step/memory.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"

namespace goodputsim::scenarios {
namespace {

schema::MemoryResult::Stage StageMemoryOf(const workloads::MemoryFootprint& footprint,
                                          double capacity_bytes) {
  schema::MemoryResult::Stage stage;
  schema::MemoryResult::Breakdown& parts = *stage.mutable_breakdown_bytes();
  parts.set_weights(std::round(footprint.weight_bytes));
  parts.set_gradients(std::round(footprint.gradient_bytes));
  parts.set_optimizer(std::round(footprint.optimizer_bytes));
  parts.set_activations(std::round(footprint.activation_bytes));
  parts.set_buffers(std::round(footprint.buffer_bytes));
  stage.set_peak_bytes(parts.weights() + parts.gradients() + parts.optimizer() +
                       parts.activations() + parts.buffers());
  stage.set_capacity_bytes(capacity_bytes);
  return stage;
}

}  // namespace

schema::MemoryResult MemoryOf(const workloads::Job& job,
                              const workloads::RankConditions& conditions,
                              std::span<const AcceleratorId> placement) {
  const std::vector<double> capacities = conditions.CapacityByStage(job, placement);
  schema::MemoryResult memory;
  memory.set_capacity_bytes(std::ranges::min(capacities));
  memory.mutable_breakdown_bytes();
  double fullest = 0;
  for (const workloads::MemoryFootprint& footprint : job.FootprintByStage()) {
    const int stage = memory.stages_size();
    const schema::MemoryResult::Stage& own = *memory.add_stages() =
        StageMemoryOf(footprint, capacities[stage]);
    if (own.peak_bytes() / own.capacity_bytes() <= fullest) continue;
    fullest = own.peak_bytes() / own.capacity_bytes();
    memory.set_stage(stage);
    *memory.mutable_breakdown_bytes() = own.breakdown_bytes();
    memory.set_peak_bytes(own.peak_bytes());
    memory.set_capacity_bytes(own.capacity_bytes());
  }
  memory.set_fits(fullest <= 1);
  memory.set_peak_microbatches_in_flight(job.MicrobatchesInFlight());
  return memory;
}

absl::StatusOr<schema::MemoryResult> EstimateMemory(const schema::Scenario& resolved) {
  ASSIGN_OR_RETURN(const auto job, CreateJob(resolved));
  return MemoryOf(*job, RankConditionsOf(resolved));
}

}  // namespace goodputsim::scenarios
