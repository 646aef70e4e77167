#include "workloads/training/step_estimate.h"

#include <algorithm>
#include <vector>

#include "workloads/training/buckets.h"
#include "workloads/training/host_offload.h"

namespace goodputsim::workloads {
namespace {

// One microbatch on one stage. Under a bidirectional schedule it meets one chunk or the other.
PassCost StageCost(const StagedModel& model, const Strategy& strategy, int stage, PassKind kind) {
  PassCost cost;
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    cost.Add(CostOf(model, strategy.PositionOf(stage, chunk), kind),
             strategy.schedule->bidirectional ? 0.5 : 1);
  }
  return cost;
}

// The same microbatch's waits for the link to the host.
double StageHostLinkSeconds(const StagedModel& model, const Strategy& strategy, int stage) {
  double seconds = 0;
  for (int chunk = 0; model.offload.any() && chunk < strategy.chunks_per_stage(); ++chunk) {
    for (const int unit : model.positions[strategy.PositionOf(stage, chunk)]) {
      for (const PassKind kind : {PassKind::kForward, PassKind::kBackward})
        seconds += HostLinkWaitSeconds(model, strategy, model.units[unit], kind);
    }
  }
  return strategy.schedule->bidirectional ? seconds / 2 : seconds;
}

// Traffic, and how much longer it makes the step.
struct Traffic {
  void Add(const Traffic& other, double times = 1) {
    total_s += times * other.total_s;
    exposed_s += times * other.exposed_s;
  }
  double total_s = 0;
  double exposed_s = 0;
};

Traffic Blocking(double seconds) { return {seconds, seconds}; }

// Prices the data-parallel traffic of the first stage, which starts first and ends last.
class PeerTraffic {
 public:
  PeerTraffic(const StagedModel& model, const Strategy& strategy, const TransferSeconds& seconds)
      : model_(model),
        strategy_(strategy),
        seconds_(seconds),
        forward_s_(StageCost(model, strategy, 0, PassKind::kForward).elapsed_s()),
        backward_s_(StageCost(model, strategy, 0, PassKind::kBackward).elapsed_s()),
        rounds_(strategy.virtual_stages == 1
                    ? strategy.microbatches / (strategy.schedule->bidirectional ? 2 : 1)
                    : std::max(1, strategy.microbatches / strategy.layout.pipeline)) {}

  Traffic Total() const {
    Traffic traffic = strategy_.zero == 3 ? FullySharded() : Gradients();
    if (strategy_.zero == 1 || strategy_.zero == 2) traffic.Add(Weights());
    if (!WholeStage(model_, strategy_, 0).empty()) {
      const double codec_s = strategy_.compression.encode_s + strategy_.compression.decode_s;
      traffic.Add(Blocking(codec_s), strategy_.zero >= 2 ? rounds_ : 1);
    }
    for (const auto blocking : {SharedWeightReduction, MuonGathers}) {
      for (const Item& item : blocking(model_, strategy_, 0)) {
        if (item.kind == Item::Kind::kPost)
          traffic.Add(Blocking(seconds_(item.channel, item.transfer)));
      }
    }
    return traffic;
  }

 private:
  enum class Payload { kGradients, kReplicas, kWeights };

  double Seconds(const Bucket& bucket, Payload payload) const {
    if (payload == Payload::kWeights) return seconds_(bucket.channel, Gather(model_, bucket));
    if (payload == Payload::kGradients) {
      return seconds_(bucket.channel, Reduction(model_, strategy_, bucket));
    }
    if (!IsReplicated(strategy_, bucket)) return 0;
    return seconds_(Channel::kReplica, ReplicaReduction(model_, strategy_, bucket));
  }

  Traffic AtOnce(Payload payload) const {
    Traffic traffic;
    for (const Bucket& bucket : WholeStage(model_, strategy_, 0)) {
      traffic.Add(Blocking(Seconds(bucket, payload)));
    }
    return traffic;
  }

  // Buckets are sent in turn, and each is needed where its unit starts. So the exposed time is the
  // most by which the traffic up to a bucket exceeds the compute before it: buckets of 2 ms that
  // are needed after 0 and 3 ms expose max(2 - 0, 4 - 3) = 2 ms. The backward pass is the mirror
  // image.
  Traffic Bucketed(Payload payload, PassKind kind) const {
    Traffic traffic;
    double chunk_start_s = 0;
    double pass_s = 0;
    for (int chunk = 0; chunk < strategy_.chunks_per_stage(); ++chunk) {
      const int position = strategy_.PositionOf(0, chunk);
      const std::vector<int>& units = model_.positions[position];
      const auto unit_s = [&](int i) { return model_.units[units[i]].pass(kind).cost.elapsed_s(); };
      double before_s = chunk_start_s;
      int passed = 0;
      for (const Bucket& bucket : BucketsOf(model_, strategy_, position)) {
        while (passed < bucket.unit) before_s += unit_s(passed++);
        traffic.total_s += Seconds(bucket, payload);
        const double cover_s = before_s + bucket.fraction * unit_s(passed);
        traffic.exposed_s = std::max(traffic.exposed_s, traffic.total_s - cover_s);
      }
      const double chunk_s = CostOf(model_, position, kind).elapsed_s();
      pass_s += chunk_s;
      chunk_start_s += chunk_s * strategy_.microbatches / rounds_;
    }
    traffic.exposed_s +=
        model_.overlap_slowdown * std::min(traffic.total_s - traffic.exposed_s, pass_s);
    return traffic;
  }

  Traffic Weights() const {
    return strategy_.overlap.parameter ? Bucketed(Payload::kWeights, PassKind::kForward)
                                       : AtOnce(Payload::kWeights);
  }

  Traffic LastReduction(Payload payload) const {
    if (strategy_.overlap.gradient) return Bucketed(payload, PassKind::kBackward);
    return strategy_.zero >= 2 ? Blocking(Bucketed(payload, PassKind::kBackward).total_s)
                               : AtOnce(payload);
  }

  Traffic Beside(double traffic_s, double compute_s, bool overlapped) const {
    if (!overlapped) return Blocking(traffic_s);
    const double slowed_s = model_.overlap_slowdown * std::min(traffic_s, compute_s);
    return {traffic_s, std::max(slowed_s, traffic_s - compute_s)};
  }

  Traffic Gradients() const {
    Traffic traffic = LastReduction(Payload::kGradients);
    if (strategy_.zero == 2) {
      const double round_s = (forward_s_ + backward_s_) * strategy_.microbatches / rounds_;
      traffic.Add(Beside(traffic.total_s, round_s, strategy_.overlap.gradient), rounds_ - 1);
    }
    traffic.Add(LastReduction(Payload::kReplicas));
    return traffic;
  }

  Traffic FullySharded() const {
    const Overlap& overlap = strategy_.overlap;
    const double passes = strategy_.microbatches / (strategy_.schedule->bidirectional ? 2.0 : 1.0);
    Traffic traffic = LastReduction(Payload::kReplicas);
    for (int chunk = 0; chunk < strategy_.chunks_per_stage(); ++chunk) {
      const int position = strategy_.PositionOf(0, chunk);
      double gather_s = 0;
      double reduce_s = 0;
      // Nothing hides the first unit's gather, or its reduction at the end of the backward pass.
      double first_gather_s = 0;
      double first_reduce_s = 0;
      for (const Bucket& bucket : BucketsOf(model_, strategy_, position)) {
        (bucket.unit == 0 ? first_gather_s : gather_s) += Seconds(bucket, Payload::kWeights);
        (bucket.unit == 0 ? first_reduce_s : reduce_s) +=
            Seconds(bucket, Payload::kGradients) * rounds_ / passes;
      }
      const double forward_s = CostOf(model_, position, PassKind::kForward).elapsed_s();
      const double backward_s = CostOf(model_, position, PassKind::kBackward).elapsed_s();
      Traffic each = Blocking(2 * first_gather_s + first_reduce_s);
      each.Add(Beside(gather_s, forward_s, overlap.parameter));
      each.Add(Blocking((overlap.parameter ? 0 : gather_s) + (overlap.gradient ? 0 : reduce_s)));
      each.Add(Beside((overlap.parameter ? gather_s : 0) + (overlap.gradient ? reduce_s : 0),
                      backward_s, /*overlapped=*/true));
      traffic.Add(each, passes);
    }
    return traffic;
  }

  const StagedModel& model_;
  const Strategy& strategy_;
  const TransferSeconds& seconds_;
  double forward_s_;
  double backward_s_;
  int rounds_;  // How often ZeRO 2 and 3 reduce each gradient.
};

// What pairing forward with backward passes saves on one microbatch, as a mean over the step.
double HiddenExpertSeconds(const StagedModel& model, const Strategy& strategy,
                           const PassCost& both) {
  if (!strategy.overlap.expert || strategy.microbatches == 1 ||
      strategy.schedule->holds_every_microbatch) {
    return 0;
  }
  const double unpaired = (strategy.layout.pipeline - 1.0) / strategy.microbatches;
  const double hidden_s = std::min(both.expert_comm_s, both.elapsed_s() - both.expert_comm_s);
  return std::max(0.0, 1 - unpaired) * hidden_s * (1 - model.overlap_slowdown);
}

}  // namespace

StepEstimate EstimateStep(const StagedModel& model, const Strategy& strategy,
                          const TransferSeconds& seconds) {
  const int stages = strategy.layout.pipeline;
  const double m = strategy.microbatches;
  const double send_s =
      stages > 1 ? seconds(Channel::kActivationsOut, {sim::Collective::kSend, model.activation})
                 : 0;
  const double passes = 2.0 * strategy.virtual_stages;
  PassCost sends = {.comm_s = passes * (send_s + model.handoff_s)};
  sends.exposed_s = strategy.overlap.pipeline ? passes * model.handoff_s : sends.comm_s;

  PassCost mean;
  PassSeconds pass;
  double slowest_s = 0;
  double optimizer_s = 0;
  double host_link_s = 0;
  double host_update_s = 0;
  for (int stage = 0; stage < stages; ++stage) {
    PassCost both = StageCost(model, strategy, stage, PassKind::kForward);
    pass.forward += (both.elapsed_s() + sends.exposed_s / 2) / stages;
    pass.weight_gradient +=
        StageCost(model, strategy, stage, PassKind::kWeightGradient).elapsed_s() / stages;
    both.Add(StageCost(model, strategy, stage, PassKind::kBackward));
    both.exposed_s -= HiddenExpertSeconds(model, strategy, both);
    both.Add(sends);
    mean.Add(both, 1.0 / stages);
    const double waits_s = StageHostLinkSeconds(model, strategy, stage);
    host_link_s += waits_s / stages;
    host_update_s = std::max(host_update_s, HostUpdateSeconds(model, strategy, stage));
    slowest_s = std::max(slowest_s, both.elapsed_s() + waits_s);
    optimizer_s += OptimizerSeconds(model, strategy, stage) / stages;
  }
  const double microbatch_s = mean.elapsed_s() + host_link_s;
  pass.input_gradient = microbatch_s - pass.forward - pass.weight_gradient;
  const double bubble_s = std::max(0.0, strategy.schedule->bubble_seconds(strategy.shape(), pass));
  // Plain 1F1B has no slack: each round of `stages` microbatches waits for a trip there and back.
  const bool tight = strategy.virtual_stages == 1 && !strategy.schedule->holds_every_microbatch &&
                     !strategy.schedule->bidirectional;
  const double trips = tight ? std::max(1.0, m / stages) : 1;
  const double travel_s = strategy.overlap.pipeline ? trips * 2 * (stages - 1) * send_s : 0;
  const Traffic peers = PeerTraffic(model, strategy, seconds).Total();

  StepEstimate estimate;
  const double excess_s = std::max(0.0, slowest_s - microbatch_s);
  estimate.imbalance_s = (m - 1.0 / strategy.virtual_stages) * excess_s;
  estimate.slow_devices_share = 1 - 1 / model.pace;
  const double slow_s = m * mean.compute_s * estimate.slow_devices_share;
  estimate.law.compute_s = m * mean.compute_s - slow_s + optimizer_s;
  estimate.host_wait_s = m * mean.host_wait_s;
  estimate.law.comm_s = m * mean.comm_s + peers.total_s;
  estimate.law.overlap_s = estimate.law.comm_s - m * mean.exposed_s - peers.exposed_s;
  estimate.pipeline_idle_s = bubble_s + estimate.imbalance_s + travel_s;
  estimate.law.sync_s =
      estimate.pipeline_idle_s + slow_s + model.serial_s + m * host_link_s + host_update_s;
  if (bubble_s > 0) estimate.bubble_fraction = bubble_s / (bubble_s + m * microbatch_s);
  return estimate;
}

}  // namespace goodputsim::workloads
