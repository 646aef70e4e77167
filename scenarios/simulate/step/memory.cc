#include "scenarios/simulate/step/memory.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"

namespace goodputsim::scenarios {
namespace {

schema::MemoryResult::Stage StageMemoryOf(const workloads::MemoryFootprint& footprint,
                                          double capacity_bytes) {
  schema::MemoryResult::Stage stage;
  stage.set_allocated_bytes(std::round(footprint.allocated_bytes));
  stage.set_reserved_bytes(std::round(footprint.reserved_bytes));
  stage.set_peak_bytes(std::round(footprint.peak_bytes()));
  stage.set_capacity_bytes(capacity_bytes);
  schema::MemoryResult::Breakdown& parts = *stage.mutable_breakdown_bytes();
  parts.set_weights(std::round(footprint.weight_bytes));
  parts.set_gradients(std::round(footprint.gradient_bytes));
  parts.set_optimizer(std::round(footprint.optimizer_bytes));
  parts.set_activations(std::round(footprint.activation_bytes));
  parts.set_buffers(stage.peak_bytes() - parts.weights() - parts.gradients() - parts.optimizer() -
                    parts.activations());
  return stage;
}

}  // namespace

schema::MemoryResult MemoryOf(const workloads::Job& job,
                              const workloads::RankConditions& conditions,
                              std::span<const AcceleratorId> placement) {
  constexpr std::array kMoments = {"loss", "backward pass", "optimizer step"};
  const std::vector<double> capacities = conditions.CapacityByStage(job, placement);
  schema::MemoryResult memory;
  memory.set_capacity_bytes(std::ranges::min(capacities));
  memory.mutable_breakdown_bytes();
  // The stage with the worst verdict is shown, and among those the fullest.
  std::pair<MemoryVerdict, double> worst = {MemoryVerdict::kFits, 0};
  for (const workloads::MemoryFootprint& footprint : job.FootprintByStage()) {
    const int stage = memory.stages_size();
    if (footprint.host_bytes > memory.host_bytes()) {
      memory.set_host_bytes(std::round(footprint.host_bytes));
      memory.set_node_host_bytes(std::round(footprint.node_host_bytes));
    }
    const schema::MemoryResult::Stage& own = *memory.add_stages() =
        StageMemoryOf(footprint, capacities[stage]);
    const std::pair standing(footprint.VerdictFor(own.capacity_bytes()),
                             own.peak_bytes() / own.capacity_bytes());
    if (standing <= worst) continue;
    worst = standing;
    memory.set_stage(stage);
    *memory.mutable_breakdown_bytes() = own.breakdown_bytes();
    memory.set_allocated_bytes(own.allocated_bytes());
    memory.set_reserved_bytes(own.reserved_bytes());
    memory.set_peak_bytes(own.peak_bytes());
    memory.set_low_bytes(std::round(footprint.low_bytes()));
    memory.set_high_bytes(std::round(footprint.high_bytes()));
    memory.set_capacity_bytes(own.capacity_bytes());
    memory.set_peak_in(kMoments[Index(footprint.moment)]);
  }
  memory.set_verdict(WordFor(worst.first));
  memory.set_fits(worst.first != MemoryVerdict::kDoesNotFit);
  memory.set_peak_microbatches_in_flight(job.MicrobatchesInFlight());
  return memory;
}

absl::StatusOr<schema::MemoryResult> EstimateMemory(const schema::Scenario& resolved) {
  ASSIGN_OR_RETURN(const auto job, CreateJob(resolved));
  return MemoryOf(*job, RankConditionsOf(resolved));
}

}  // namespace goodputsim::scenarios
