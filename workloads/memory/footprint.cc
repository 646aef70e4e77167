#include "workloads/memory/footprint.h"

#include <algorithm>
#include <vector>

#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {
namespace {

// The driver's context, library workspaces and communication buffers.
constexpr double kRuntimeBytes = 2.0 * (1 << 30);

}  // namespace

MemoryFootprint FootprintOf(const StagedModel& model, const Strategy& strategy, int stage,
                            double load) {
  std::vector<double> saved_by_chunk;
  double working_bytes = 0;
  double largest_unit = 0;
  double largest_chunk = 0;
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    double saved_bytes = 0;
    double parameters = 0;
    for (const int index : model.positions[strategy.PositionOf(stage, chunk)]) {
      const Unit& unit = model.units[index];
      saved_bytes += unit.saved_bytes + (load - 1) * unit.routed_bytes;
      working_bytes = std::max(working_bytes, unit.working_bytes);
      parameters += unit.parameters + unit.expert_parameters;
      largest_unit = std::max(largest_unit, unit.parameters + unit.expert_parameters);
    }
    saved_by_chunk.push_back(saved_bytes);
    largest_chunk = std::max(largest_chunk, parameters);
  }

  const StageParameters parameters = ParametersOf(model, strategy, stage);
  const auto held = [&](int sharded_from) {
    return strategy.zero >= sharded_from ? parameters.Shard(strategy) : parameters.total();
  };
  MemoryFootprint footprint;
  footprint.weight_bytes = held(3) * model.weight_bytes;
  footprint.gradient_bytes = held(2) * model.gradient_bytes;
  footprint.optimizer_bytes = held(1) * model.optimizer_bytes;
  footprint.activation_bytes =
      PeakHeld(*strategy.schedule, strategy.shape(), stage, saved_by_chunk);
  footprint.buffer_bytes = kRuntimeBytes + working_bytes;
  if (strategy.zero >= 2) {
    // With virtual stages, a chunk's gradients add up over a round before they are scattered.
    const double whole = strategy.virtual_stages > 1 ? largest_chunk : largest_unit;
    footprint.buffer_bytes += std::min(whole, parameters.total() - held(2)) * model.gradient_bytes;
  }
  const int gathered_units = 1 + (strategy.overlap.parameter ? strategy.prefetch : 0);
  footprint.buffer_bytes +=
      std::min(gathered_units * largest_unit, parameters.total() - held(3)) * model.weight_bytes;
  return footprint;
}

double PeakMicrobatchesInFlight(const Strategy& strategy) {
  const std::vector<double> ones(strategy.chunks_per_stage(), 1.0);
  // No stage holds more chunks than the first, under any schedule.
  return PeakHeld(*strategy.schedule, strategy.shape(), 0, ones) / strategy.virtual_stages;
}

}  // namespace goodputsim::workloads
