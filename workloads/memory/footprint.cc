#include "workloads/memory/footprint.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {
namespace {

constexpr double kMasterBytes = 4;
// These three are round figures that suit builtin/data/memory_runs.csv.
// Rounded and split blocks, as a share of all that is allocated.
constexpr double kAllocatorSlack = 0.03;
constexpr double kAllocatedError = 0.03;
constexpr double kReservedError = 0.08;

// What a stage's units come to. Sizes of weights are counts of parameters.
struct StageSizes {
  std::vector<double> saved_by_chunk;
  double layer_working_bytes = 0;
  double loss_bytes = 0;
  double largest_layer = 0;
  double largest_dense_layer = 0;  // Without its experts.
  double largest_table = 0;
  double tables = 0;  // The embedding and the output layer.
  double largest_chunk = 0;
};

StageSizes SizesOf(const StagedModel& model, const Strategy& strategy, int stage, double load) {
  StageSizes sizes;
  sizes.saved_by_chunk.reserve(strategy.chunks_per_stage());
  const auto raise = [](double& most, double value) { most = std::max(most, value); };
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    double saved_bytes = 0;
    double in_chunk = 0;
    for (const int index : model.positions[strategy.PositionOf(stage, chunk)]) {
      const Unit& unit = model.units[index];
      const double parameters = unit.parameters + unit.expert_parameters;
      saved_bytes += unit.saved_bytes + (load - 1) * unit.routed_bytes;
      in_chunk += parameters;
      raise(unit.is_layer ? sizes.layer_working_bytes : sizes.loss_bytes, unit.working_bytes);
      raise(unit.is_layer ? sizes.largest_layer : sizes.largest_table, parameters);
      if (unit.is_layer) raise(sizes.largest_dense_layer, unit.parameters);
      if (!unit.is_layer) sizes.tables += parameters;
    }
    sizes.saved_by_chunk.push_back(saved_bytes);
    raise(sizes.largest_chunk, in_chunk);
  }
  return sizes;
}

// Whole 16-bit weights, beside those that the rank owns.
double GatheredBytes(const StagedModel& model, const Strategy& strategy, const StageSizes& sizes,
                     double total, double owned) {
  const bool casts = model.fp32_weights && model.weight_bytes < kMasterBytes;
  if (strategy.zero == 0 && casts) {
    return (model.keeps_casts ? total : sizes.largest_layer) * model.weight_bytes;
  }
  if (strategy.zero < 3) return 0;
  // The tables belong to the outermost module, which stays gathered from forward to backward.
  const int layers = 1 + (strategy.overlap.parameter ? strategy.prefetch : 0);
  return std::min(sizes.tables + layers * sizes.largest_layer, casts ? total : total - owned) *
         model.weight_bytes;
}

MemoryFootprint AroundActivations(const StagedModel& model, const Strategy& strategy, int stage,
                                  const StageSizes& sizes, double activation_bytes) {
  const StageParameters parameters = ParametersOf(model, strategy, stage);
  const auto held = [&](int sharded_from) { return parameters.Held(strategy, sharded_from); };
  MemoryFootprint footprint;
  footprint.weight_bytes = held(3) * model.weight_bytes;
  // Gradients of fp32 weights are kept in fp32, however they are sent.
  const double kept_bytes = model.fp32_weights ? kMasterBytes : model.gradient_bytes;
  footprint.gradient_bytes = held(2) * kept_bytes;
  if (strategy.gradient_shard) footprint.gradient_bytes += held(1) * kept_bytes;
  footprint.optimizer_bytes = held(1) * model.optimizer_bytes;
  const bool has_master = model.weight_bytes < kMasterBytes;
  if (model.fp32_weights && has_master && (strategy.zero == 0 || strategy.zero == 3)) {
    footprint.weight_bytes = held(3) * kMasterBytes;
    footprint.optimizer_bytes -= held(1) * kMasterBytes;
  }
  footprint.activation_bytes = activation_bytes;

  double state = footprint.weight_bytes + footprint.gradient_bytes + footprint.optimizer_bytes;
  // A matmul's 16-bit weight gradient has a place of its own before it is added to the running one.
  if (!model.fp32_weights && strategy.zero < 2) {
    state += (sizes.largest_dense_layer + sizes.largest_table) * model.weight_bytes;
  }
  if (model.buffers_every_microbatch && strategy.layout.pipeline > 1) {
    state += 2.0 * strategy.microbatches * strategy.virtual_stages * model.activation.value();
  }
  const double passes = footprint.activation_bytes +
                        GatheredBytes(model, strategy, sizes, parameters.total(), held(3));
  double backward = sizes.layer_working_bytes;
  if (strategy.zero >= 2) {
    // With virtual stages, a chunk's gradients add up over a round before they are scattered.
    const double whole = strategy.virtual_stages > 1
                             ? sizes.largest_chunk
                             : std::max(sizes.largest_layer, sizes.largest_table);
    backward += std::min(whole, parameters.total() - held(2)) * model.gradient_bytes;
  }
  if (strategy.gradient_shard) {
    // A layer is copied into one buffer to be reduced, and out of another once it is gathered.
    backward += sizes.largest_layer * (model.gradient_bytes + model.weight_bytes);
  }
  // Adam works on fp32 gradients.
  const double widened = kept_bytes < kMasterBytes ? kMasterBytes : 0;
  const double optimizer = held(1) * (model.optimizer_temporary_bytes + widened);

  const double in_passes = passes + std::max(sizes.loss_bytes, backward);
  footprint.moment = optimizer > in_passes         ? PeakMoment::kOptimizer
                     : sizes.loss_bytes > backward ? PeakMoment::kLoss
                                                   : PeakMoment::kBackward;
  footprint.allocated_bytes = state + std::max(in_passes, optimizer);
  footprint.reserved_bytes =
      (state + std::max(passes + sizes.loss_bytes + backward, optimizer)) * (1 + kAllocatorSlack);
  return footprint;
}

}  // namespace

// An allocator gives back cached blocks before it fails, but not those that are partly in use.
double MemoryFootprint::low_bytes() const {
  return std::max(allocated_bytes * (1 - kAllocatedError), reserved_bytes * (1 - kReservedError)) +
         kRuntimeBytes;
}

double MemoryFootprint::high_bytes() const {
  return reserved_bytes * (1 + kReservedError) + kRuntimeBytes;
}

MemoryVerdict MemoryFootprint::VerdictFor(double capacity_bytes) const {
  if (capacity_bytes < low_bytes()) return MemoryVerdict::kDoesNotFit;
  return capacity_bytes < high_bytes() ? MemoryVerdict::kTight : MemoryVerdict::kFits;
}

MemoryFootprint FootprintOf(const StagedModel& model, const Strategy& strategy, int stage,
                            double load) {
  const StageSizes sizes = SizesOf(model, strategy, stage, load);
  return AroundActivations(
      model, strategy, stage, sizes,
      PeakHeld(*strategy.schedule, strategy.shape(), stage, sizes.saved_by_chunk));
}

MemoryFootprint FootprintWith(const StagedModel& model, const Strategy& strategy, int stage,
                              double load, std::span<const int> in_flight) {
  const StageSizes sizes = SizesOf(model, strategy, stage, load);
  return AroundActivations(
      model, strategy, stage, sizes,
      std::inner_product(in_flight.begin(), in_flight.end(), sizes.saved_by_chunk.begin(), 0.0));
}

double PeakMicrobatchesInFlight(const Strategy& strategy) {
  const std::vector<double> ones(strategy.chunks_per_stage(), 1.0);
  // No stage holds more chunks than the first, under any schedule.
  return PeakHeld(*strategy.schedule, strategy.shape(), 0, ones) / strategy.virtual_stages;
}

}  // namespace goodputsim::workloads
