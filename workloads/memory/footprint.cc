#include "workloads/memory/footprint.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "workloads/schedules/schedule.h"
#include "workloads/training/host_offload.h"

namespace goodputsim::workloads {
namespace {

constexpr double kMasterBytes = 4;
// These three are round figures that suit builtin/data/memory_runs.csv.
// Rounded and split blocks, as a share of all that is allocated.
constexpr double kAllocatorSlack = 0.03;
constexpr double kAllocatedError = 0.03;
constexpr double kReservedError = 0.08;
// While one layer's activations cross the link, the next layer's are in use.
constexpr double kLayersBesideOffload = 2;

// What a stage's units come to. Sizes with no unit in their name are counts of trained parameters.
struct StageSizes {
  std::vector<double> saved_by_chunk;
  std::vector<double> offloaded_by_chunk;  // Not part of that. Empty if none are.
  double layer_saved_bytes = 0;
  double layer_working_bytes = 0;
  double loss_bytes = 0;
  double largest_layer = 0;
  double largest_dense_layer = 0;  // Without its experts.
  double largest_table = 0;
  double tables = 0;  // The embedding and the output layer.
  double largest_chunk = 0;
  StageParameters frozen_bytes;
  double layer_frozen_bytes = 0;
  double tables_frozen_bytes = 0;
};

StageSizes SizesOf(const StagedModel& model, const Strategy& strategy, int stage, double load) {
  StageSizes sizes;
  sizes.saved_by_chunk.reserve(strategy.chunks_per_stage());
  const auto raise = [](double& most, double value) { most = std::max(most, value); };
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    double saved_bytes = 0;
    double offloaded_bytes = 0;
    double in_chunk = 0;
    for (const int index : model.positions[strategy.PositionOf(stage, chunk)]) {
      const Unit& unit = model.units[index];
      const double parameters = unit.parameters + unit.expert_parameters;
      const double own_bytes = unit.saved_bytes + (load - 1) * unit.routed_bytes;
      (unit.is_layer && model.offload.activations ? offloaded_bytes : saved_bytes) += own_bytes;
      in_chunk += parameters;
      sizes.frozen_bytes.dense += unit.frozen_bytes;
      sizes.frozen_bytes.expert += unit.frozen_expert_bytes;
      if (unit.is_layer) {
        raise(sizes.layer_saved_bytes, own_bytes);
        raise(sizes.layer_working_bytes, unit.working_bytes);
        raise(sizes.largest_layer, parameters);
        raise(sizes.largest_dense_layer, unit.parameters);
        raise(sizes.layer_frozen_bytes, unit.frozen_bytes + unit.frozen_expert_bytes);
      } else {
        raise(sizes.loss_bytes, unit.working_bytes);
        raise(sizes.largest_table, parameters);
        sizes.tables += parameters;
        sizes.tables_frozen_bytes += unit.frozen_bytes;
      }
    }
    sizes.saved_by_chunk.push_back(saved_bytes);
    if (model.offload.activations) sizes.offloaded_by_chunk.push_back(offloaded_bytes);
    raise(sizes.largest_chunk, in_chunk);
  }
  return sizes;
}

// Works out the footprint of a rank of one stage.
class StageFootprint {
 public:
  StageFootprint(const StagedModel& model, const Strategy& strategy, int stage, double load)
      : model_(model),
        strategy_(strategy),
        sizes_(SizesOf(model, strategy, stage, load)),
        parameters_(ParametersOf(model, strategy, stage)) {}

  // `in_flight` gives the bytes held at the peak, from those of one microbatch of each chunk.
  template <typename InFlight>
  MemoryFootprint With(InFlight in_flight) const {
    MemoryFootprint footprint = State();
    footprint.activation_bytes = in_flight(sizes_.saved_by_chunk);
    if (model_.offload.activations) {
      const double offloaded = in_flight(sizes_.offloaded_by_chunk);
      footprint.activation_bytes +=
          std::min(offloaded, kLayersBesideOffload * sizes_.layer_saved_bytes);
      footprint.host_bytes += offloaded;
    }
    footprint.node_host_bytes = footprint.host_bytes * model_.offload.ranks_per_node;
    AddMoments(footprint);
    return footprint;
  }

 private:
  double Held(int sharded_from) const { return parameters_.Held(strategy_, sharded_from); }
  // Gradients of fp32 weights are kept in fp32, however they are sent.
  double KeptBytes() const { return model_.fp32_weights ? kMasterBytes : model_.gradient_bytes; }
  bool Casts() const { return model_.fp32_weights && model_.weight_bytes < kMasterBytes; }
  bool UpdatesInBackward() const {
    return model_.updates_in_backward && strategy_.microbatches == 1;
  }
  // What the rank keeps of the gradients of so many parameters.
  double GradientBytesOf(double parameters) const {
    return StageParameters{parameters}.Held(strategy_, 2) * KeptBytes();
  }

  MemoryFootprint State() const {
    MemoryFootprint state;
    state.weight_bytes = Held(3) * model_.weight_bytes;
    state.gradient_bytes = GradientsOnHost(model_, strategy_) ? 0 : Held(2) * KeptBytes();
    state.optimizer_bytes =
        Held(1) * model_.optimizer_bytes +
        StageParameters{sizes_.tables}.Held(strategy_, 1) * model_.table_extra_bytes;
    if (Casts() && (strategy_.zero == 0 || strategy_.zero == 3)) {
      state.weight_bytes = Held(3) * kMasterBytes;
      state.optimizer_bytes -= Held(1) * kMasterBytes;
    }
    state.weight_bytes += sizes_.frozen_bytes.Held(strategy_, 3);
    if (strategy_.gradient_shard) {
      state.weight_bytes += sizes_.frozen_bytes.Shard(strategy_);
      if (!model_.offload.optimizer) state.gradient_bytes += Held(1) * KeptBytes();
    }
    if (UpdatesInBackward()) {
      // A tied table's gradient waits from the loss until the embedding.
      state.gradient_bytes = std::min(state.gradient_bytes,
                                      GradientBytesOf(sizes_.largest_layer + sizes_.largest_table));
    }
    if (model_.offload.optimizer) {
      // The host has gradients as wide as the weights that it updates: a master copy, or its own.
      const bool has_master = !model_.updates_16bit && model_.weight_bytes < kMasterBytes;
      state.host_bytes = std::exchange(state.optimizer_bytes, 0) +
                         Held(1) * (has_master ? kMasterBytes : 2 * model_.weight_bytes);
    }
    if (WeightsOnHost(model_, strategy_)) state.host_bytes += std::exchange(state.weight_bytes, 0);
    const LocalSteps& local = strategy_.local_steps;
    (local.state_on_host ? state.host_bytes : state.optimizer_bytes) +=
        local.state_bytes * parameters_.Shard(strategy_);
    return state;
  }

  double StandingBufferBytes() const {
    double bytes = 0;
    // A matmul's 16-bit weight gradient has a place of its own before it is added to the running
    // one.
    if (!model_.fp32_weights && strategy_.zero < 2) {
      bytes += (sizes_.largest_dense_layer + sizes_.largest_table) * model_.weight_bytes;
    }
    if (model_.buffers_every_microbatch && strategy_.layout.pipeline > 1) {
      bytes += 2.0 * strategy_.microbatches * strategy_.virtual_stages * model_.activation.value();
    }
    return bytes;
  }

  // Whole 16-bit weights, beside those that the rank owns.
  double GatheredBytes() const {
    const double total = parameters_.total();
    if (strategy_.zero == 0 && Casts()) {
      return (model_.keeps_casts ? total : sizes_.largest_layer) * model_.weight_bytes;
    }
    if (strategy_.zero < 3) return 0;
    // The tables belong to the outermost module, which stays gathered from forward to backward.
    const int layers = 1 + (strategy_.overlap.parameter ? strategy_.prefetch : 0);
    const double gathered = (sizes_.tables + layers * sizes_.largest_layer) * model_.weight_bytes +
                            sizes_.tables_frozen_bytes + layers * sizes_.layer_frozen_bytes;
    const double all = total * model_.weight_bytes + sizes_.frozen_bytes.total();
    const double owned = Held(3) * model_.weight_bytes + sizes_.frozen_bytes.Shard(strategy_);
    return std::min(gathered, Casts() || WeightsOnHost(model_, strategy_) ? all : all - owned);
  }

  // For each parameter that the optimizer works on at once. With a master copy, it widens 16-bit
  // gradients.
  double UpdateBytesEach() const {
    if (model_.offload.optimizer) return 0;
    const bool widens = KeptBytes() < kMasterBytes && !model_.updates_16bit;
    return model_.optimizer_temporary_bytes + (widens ? kMasterBytes : 0);
  }

  double BackwardBytes() const {
    const double largest_unit = std::max(sizes_.largest_layer, sizes_.largest_table);
    double bytes = sizes_.layer_working_bytes;
    if (strategy_.zero >= 2) {
      // With virtual stages, a chunk's gradients add up over a round before they are scattered.
      const double whole = strategy_.virtual_stages > 1 ? sizes_.largest_chunk : largest_unit;
      const double kept = GradientsOnHost(model_, strategy_) ? 0 : Held(2);
      bytes += std::min(whole, parameters_.total() - kept) * model_.gradient_bytes;
    }
    if (strategy_.gradient_shard) {
      // A layer is copied into one buffer to be reduced, and out of another once it is gathered.
      bytes += sizes_.largest_layer * (model_.gradient_bytes + model_.weight_bytes) +
               sizes_.layer_frozen_bytes;
    }
    if (UpdatesInBackward())
      bytes += StageParameters{largest_unit}.Held(strategy_, 1) * UpdateBytesEach();
    return bytes;
  }

  // The gradients that do not exist yet at the loss, which makes the output layer's.
  double LateGradientBytes(double gradient_bytes) const {
    if (!model_.frees_gradients || strategy_.microbatches > 1) return 0;
    return std::max(0.0, gradient_bytes - GradientBytesOf(sizes_.largest_table));
  }

  // The backward pass trades activations for late gradients, so it is fullest at one of its ends.
  void AddMoments(MemoryFootprint& footprint) const {
    const double late = LateGradientBytes(footprint.gradient_bytes);
    const double state = footprint.weight_bytes + footprint.gradient_bytes +
                         footprint.optimizer_bytes + StandingBufferBytes() - late;
    const double last_saved = std::min(footprint.activation_bytes, sizes_.layer_saved_bytes);
    const double gathered = GatheredBytes();
    const double passes = footprint.activation_bytes + gathered;
    const double backward = BackwardBytes();
    const double at_start = passes + std::max(sizes_.loss_bytes, backward);
    const double at_end = late + last_saved + gathered + backward;
    const double optimizer = late + (UpdatesInBackward() ? 0 : Held(1) * UpdateBytesEach());

    const double most = std::max({at_start, at_end, optimizer});
    const bool in_loss = most == at_start && sizes_.loss_bytes > backward;
    footprint.moment = optimizer > std::max(at_start, at_end) ? PeakMoment::kOptimizer
                       : in_loss                              ? PeakMoment::kLoss
                                                              : PeakMoment::kBackward;
    footprint.allocated_bytes = state + most;
    footprint.reserved_bytes = (state + std::max({passes + sizes_.loss_bytes + backward,
                                                  at_end + sizes_.loss_bytes, optimizer})) *
                               (1 + kAllocatorSlack);
    if (most == at_start) {
      footprint.gradient_bytes -= late;
    } else if (late > 0) {
      footprint.activation_bytes = last_saved;
    }
  }

  const StagedModel& model_;
  const Strategy& strategy_;
  StageSizes sizes_;
  StageParameters parameters_;
};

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
  return StageFootprint(model, strategy, stage, load).With([&](const std::vector<double>& bytes) {
    return PeakHeld(*strategy.schedule, strategy.shape(), stage, bytes);
  });
}

MemoryFootprint FootprintWith(const StagedModel& model, const Strategy& strategy, int stage,
                              double load, std::span<const int> in_flight) {
  return StageFootprint(model, strategy, stage, load).With([&](const std::vector<double>& bytes) {
    return std::inner_product(in_flight.begin(), in_flight.end(), bytes.begin(), 0.0);
  });
}

double PeakMicrobatchesInFlight(const Strategy& strategy) {
  const std::vector<double> ones(strategy.chunks_per_stage(), 1.0);
  // No stage holds more chunks than the first, under any schedule.
  return PeakHeld(*strategy.schedule, strategy.shape(), 0, ones) / strategy.virtual_stages;
}

}  // namespace goodputsim::workloads
