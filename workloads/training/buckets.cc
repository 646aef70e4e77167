#include "workloads/training/buckets.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace goodputsim::workloads {
namespace {

bool HasPeers(const Strategy& strategy, Channel channel) {
  const Layout& layout = strategy.layout;
  return (channel == Channel::kShard ? layout.peers() : layout.expert_peers()) > 1;
}

void PackBuckets(const StagedModel& model, const Strategy& strategy, int position, Channel channel,
                 std::vector<Bucket>& buckets) {
  const std::vector<int>& units = model.positions[position];
  const bool whole = strategy.buckets_only_first_chunk && position > 0;
  double pending = 0;
  int earliest = 0;
  for (int i = static_cast<int>(units.size()); i-- > 0;) {
    const Unit& unit = model.units[units[i]];
    const double parameters = channel == Channel::kShard ? unit.parameters : unit.expert_parameters;
    const double frozen = channel == Channel::kShard ? unit.frozen_bytes : unit.frozen_expert_bytes;
    if (strategy.zero == 3 && parameters + frozen > 0)
      buckets.push_back({channel, parameters, i, 0, frozen});
    if (strategy.zero == 3 || parameters == 0) continue;
    earliest = i;
    const int pieces = static_cast<int>(
        std::clamp<double>(std::floor(parameters / strategy.BucketParameters()), 1, unit.pieces));
    for (int piece = pieces; piece-- > 0;) {
      pending += parameters / pieces;
      if (whole || pending < strategy.BucketParameters()) continue;
      buckets.push_back({channel, pending, i, static_cast<double>(piece) / pieces});
      pending = 0;
    }
  }
  if (pending > 0) buckets.push_back({channel, pending, earliest});
}

Bytes GradientOnWire(const StagedModel& model, const Strategy& strategy, double parameters) {
  return Bytes::Round(parameters * model.gradient_bytes / strategy.compression.ratio);
}

sim::Transfer AmongPeers(const StagedModel& model, sim::Collective collective, Bytes size) {
  return {.collective = collective, .size = size, .network_share = model.network_share};
}

}  // namespace

std::vector<Bucket> BucketsOf(const StagedModel& model, const Strategy& strategy, int position) {
  std::vector<Bucket> buckets;
  for (const Channel channel : {Channel::kShard, Channel::kExpertShard}) {
    if (HasPeers(strategy, channel)) PackBuckets(model, strategy, position, channel, buckets);
  }
  std::stable_sort(buckets.begin(), buckets.end(), [](const Bucket& a, const Bucket& b) {
    return std::tie(a.unit, a.fraction) < std::tie(b.unit, b.fraction);
  });
  return buckets;
}

std::vector<Bucket> WholeStage(const StagedModel& model, const Strategy& strategy, int stage) {
  const StageParameters parameters = ParametersOf(model, strategy, stage);
  std::vector<Bucket> buckets = {{Channel::kShard, parameters.dense},
                                 {Channel::kExpertShard, parameters.expert}};
  std::erase_if(buckets, [&](const Bucket& bucket) {
    return bucket.parameters == 0 || !HasPeers(strategy, bucket.channel);
  });
  return buckets;
}

sim::Transfer Reduction(const StagedModel& model, const Strategy& strategy, const Bucket& bucket) {
  const bool scatters = strategy.zero >= (strategy.all_reduces_below_zero3 ? 3 : 1);
  return AmongPeers(model, scatters ? sim::Collective::kReduceScatter : sim::Collective::kAllReduce,
                    GradientOnWire(model, strategy, bucket.parameters));
}

sim::Transfer Gather(const StagedModel& model, const Bucket& bucket) {
  return AmongPeers(model, sim::Collective::kAllGather,
                    Bytes::Round(bucket.parameters * model.weight_bytes + bucket.frozen_bytes));
}

bool IsReplicated(const Strategy& strategy, const Bucket& bucket) {
  return bucket.channel == Channel::kShard && strategy.shards() < strategy.layout.peers();
}

sim::Transfer ReplicaReduction(const StagedModel& model, const Strategy& strategy,
                               const Bucket& bucket) {
  return AmongPeers(model, sim::Collective::kAllReduce,
                    GradientOnWire(model, strategy, bucket.parameters / strategy.shards()));
}

std::vector<Item> SharedWeightReduction(const StagedModel& model, const Strategy& strategy,
                                        int stage) {
  StageParameters shared;
  Channel channel = Channel::kMirror;
  if (strategy.schedule->bidirectional) {
    shared = ParametersOf(model, strategy, stage);
  } else if (stage == 0 || stage == strategy.layout.pipeline - 1) {
    channel = Channel::kTiedEmbedding;
    shared.dense = model.tied_parameters;
  }
  if (shared.total() == 0) return {};
  // The two ends shard their states differently, so they reduce all the gradients that they hold.
  const double parameters = shared.Held(strategy, channel == Channel::kMirror ? 1 : 2);
  const Bytes size = Bytes::Round(parameters * model.gradient_bytes);
  return {Item::Post(channel, {sim::Collective::kAllReduce, size}), Item::Wait(channel)};
}

std::vector<Item> MuonGathers(const StagedModel& model, const Strategy& strategy, int stage) {
  std::vector<Item> items;
  if (!model.orthogonalises) return items;
  const auto gather = [&](Channel channel, int members, double parameters) {
    if (members == 1 || parameters <= 0) return;
    items.push_back(Item::Post(channel, Gather(model, {channel, parameters})));
    items.push_back(Item::Wait(channel));
  };
  const Layout& layout = strategy.layout;
  StageParameters matrices = ParametersOf(model, strategy, stage);
  matrices.dense -= TableParametersOf(model, strategy, stage);
  const int shards = strategy.zero > 0 ? strategy.shards() : 1;
  const int expert_shards = strategy.zero > 0 ? layout.expert_peers() : 1;
  gather(Channel::kShard, shards, matrices.dense);
  gather(Channel::kExpertShard, expert_shards, matrices.expert);
  gather(Channel::kTensor, layout.tensor, matrices.dense / shards * layout.tensor);
  gather(Channel::kExpertTensor, layout.expert_tensor,
         matrices.expert / expert_shards * layout.expert_tensor);
  return items;
}

}  // namespace goodputsim::workloads
