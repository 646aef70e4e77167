// Turns a layer's operators into passes.
//
// Traffic that an operator covers is posted before its work and awaited after the covering share,
// and it slows that work in proportion to its own time. The host issues kernels while the device
// runs them, so a pass takes the longer of the two; since the host gets ahead only so far, the
// corner between them is rounded. Waiting for traffic hides no host time, as only the simulation
// knows how long that wait lasts.
#include "workloads/layers/layer_writer.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace goodputsim::workloads {
namespace {

constexpr double kLaunchesLeftWhenCompiled = 0.5;
constexpr size_t kUsualItemsInPass = 16;

// What selective recomputation does with one operator.
struct Selection {
  double repeated_share;
  double kept_bytes;
};

bool UsesOperatorCheckpoints(const TransformerJob& job) {
  return job.framework.operator_checkpoints && job.recompute_parts.empty();
}

Selection Select(const Operator& op, const TransformerJob& job) {
  using enum RecomputePart;
  if (UsesOperatorCheckpoints(job)) return {op.repeated_share, op.checkpoint_bytes};
  RecomputeParts parts = job.recompute_parts;
  if (parts.empty()) {
    parts = job.flash_attention
                ? RecomputeParts{kNorms, kActivations, kExpertActivations, kProjections}
                : RecomputeParts{kAttention, kProjections};
  }
  if (parts.Meets(op.continues)) return {1, 0};
  if (parts.Meets(op.opens)) return {1, op.saved_bytes};
  if (parts.Meets(op.part)) return {1, op.saved_bytes - op.freed_bytes};
  return {0, op.saved_bytes};
}

class PassWriter {
 public:
  PassWriter(const LayerWriter& layer, const TransferSeconds& seconds)
      : layer_(layer),
        framework_(layer.job.framework),
        seconds_(seconds),
        pace_(layer.job.accelerator.SlowestOf(layer.layout.ranks()) *
              framework_.kernel_time_factor) {
    pass_.items.reserve(kUsualItemsInPass);
  }

  void Forward(sim::Activity activity) {
    for (const Operator& op : layer_.operators) Run(op, op.forward, op.forward_traffic, activity);
    host_s_ += layer_.host_s;
  }

  void Recomputation(Recompute recompute) {
    if (recompute == Recompute::kFull) Forward(sim::Activity::kRecompute);
    if (recompute != Recompute::kSelective) return;
    for (const Operator& op : layer_.operators) {
      const double share = Select(op, layer_.job).repeated_share;
      if (share > 0) Run(op, share * op.forward, op.forward_traffic, sim::Activity::kRecompute);
    }
  }

  void Backward(bool with_weights) {
    for (auto op = layer_.operators.rbegin(); op != layer_.operators.rend(); ++op) {
      const Work work =
          with_weights ? op->input_gradient + op->weight_gradient : op->input_gradient;
      Run(*op, work, op->backward_traffic, sim::Activity::kCompute);
    }
    host_s_ += layer_.host_s;
  }

  void WeightGradients() {
    for (const Operator& op : layer_.operators) {
      Run(op, op.weight_gradient, {}, sim::Activity::kCompute);
    }
  }

  Pass Finish() {
    const double device_s = pass_.cost.compute_s;
    const double host_s = launches_ * LaunchSeconds() + host_s_;
    const double starved_s = std::max(0.0, Overlapped(device_s, host_s) - device_s);
    Append(Item::Compute(starved_s), pass_.items);
    pass_.cost.compute_s += starved_s;
    pass_.cost.host_wait_s = starved_s;
    return std::move(pass_);
  }

 private:
  double Post(const Exchange& exchange) {
    for (int i = 0; i < exchange.count; ++i) {
      Append(Item::Post(exchange.channel, exchange.transfer), pass_.items);
    }
    launches_ += exchange.count;
    const double seconds = exchange.count * seconds_(exchange.channel, exchange.transfer);
    pass_.cost.comm_s += seconds;
    if (exchange.channel == Channel::kExpert) pass_.cost.expert_comm_s += seconds;
    return seconds;
  }

  void Run(const Operator& op, const Work& work, const std::vector<Exchange>& traffic,
           sim::Activity activity) {
    double work_s = work.seconds * pace_;
    launches_ += work.kernels;
    pass_.cost.compute_s += work_s;
    // An operator's covered traffic is all on one channel.
    const Exchange* covered = nullptr;
    double covered_s = 0;
    for (const Exchange& exchange : traffic) {
      if (exchange.cover == 0) continue;
      if (covered == nullptr) covered = &exchange;
      covered_s += Post(exchange);
    }
    if (covered != nullptr) {
      const double beside_s = covered->cover * work_s;
      const double slowed_s = std::min(beside_s, covered_s) * SlowdownOf(covered->channel);
      Append(Item::Compute(beside_s + slowed_s, activity, op.routed), pass_.items);
      Append(Item::Wait(covered->channel), pass_.items);
      pass_.cost.exposed_s += std::max(slowed_s, covered_s - beside_s);
      work_s -= beside_s;
    }
    Append(Item::Compute(work_s, activity, op.routed), pass_.items);
    for (const Exchange& exchange : traffic) {
      if (exchange.cover > 0) continue;
      const double seconds = Post(exchange);
      pass_.cost.exposed_s += seconds;
      Append(Item::Wait(exchange.channel), pass_.items);
      const bool leaves = exchange.channel == Channel::kTensor && layer_.tensor_leaves_domain();
      const double delay_s = exchange.count * framework_.blocking_s +
                             (leaves ? framework_.tensor_network_delay * seconds : 0);
      Append(Item::Delay(delay_s, PortOf(exchange.channel).activity), pass_.items);
      pass_.cost.exposed_s += delay_s;
    }
  }

  double LaunchSeconds() const {
    if (framework_.cuda_graphs) return 0;
    return framework_.launch_s * (framework_.compiled ? kLaunchesLeftWhenCompiled : 1);
  }

  double SlowdownOf(Channel channel) const {
    return channel == Channel::kTensor || channel == Channel::kExpertTensor
               ? framework_.tensor_overlap_slowdown
               : framework_.overlap_slowdown;
  }

  const LayerWriter& layer_;
  const Framework& framework_;
  const TransferSeconds& seconds_;
  double pace_;
  double launches_ = 0;
  double host_s_ = 0;  // On top of launches, and in no graph.
  Pass pass_;
};

void CountMemory(const LayerWriter& layer, Recompute recompute, Unit& unit) {
  const bool selective = recompute == Recompute::kSelective;
  const bool checkpoints =
      recompute == Recompute::kFull || (selective && UsesOperatorCheckpoints(layer.job));
  double all_bytes = 0;
  if (checkpoints) unit.saved_bytes = layer.input_bytes();
  for (const Operator& op : layer.operators) {
    const double kept =
        selective ? Select(op, layer.job).kept_bytes : (checkpoints ? 0 : op.saved_bytes);
    all_bytes += op.saved_bytes;
    unit.saved_bytes += kept;
    if (op.routed) unit.routed_bytes += kept;
  }
  unit.working_bytes =
      layer.working_bytes + layer.dequantised_bytes + std::max(0.0, all_bytes - unit.saved_bytes);
}

}  // namespace

Unit LowerLayer(const LayerWriter& layer, Recompute recompute, const TransferSeconds& seconds) {
  const auto backward = [&](bool with_weights) {
    PassWriter writer(layer, seconds);
    writer.Recomputation(recompute);
    writer.Backward(with_weights);
    return writer.Finish();
  };
  Unit unit;
  PassWriter forward(layer, seconds);
  forward.Forward(sim::Activity::kCompute);
  unit.forward = forward.Finish();
  unit.backward = backward(true);
  if (layer.strategy.schedule->splits_backward) {
    unit.input_gradient = backward(false);
    PassWriter weights(layer, seconds);
    weights.WeightGradients();
    unit.weight_gradient = weights.Finish();
  }
  unit.parameters = layer.weights.trained;
  unit.expert_parameters = layer.expert_weights.trained;
  unit.frozen_bytes = layer.weights.frozen_bytes;
  unit.frozen_expert_bytes = layer.expert_weights.frozen_bytes;
  unit.muon = {layer.weights.muon_s, layer.expert_weights.muon_s, layer.longest_muon_s};
  CountMemory(layer, recompute, unit);
  return unit;
}

}  // namespace goodputsim::workloads
