#include "workloads/training/chunk_pass.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "workloads/training/host_offload.h"

namespace goodputsim::workloads {

// Writes the items of one pass.
class ChunkPasses::PassWriter {
 public:
  PassWriter(const ChunkPasses& stage, const PassRole& role)
      : stage_(stage),
        model_(stage.model_),
        strategy_(stage.strategy_),
        role_(role),
        units_(model_.positions[strategy_.PositionOf(stage.stage_, role.chunk)]),
        buckets_(stage.buckets_[role.chunk]),
        gathers_(strategy_.zero == 3 && role.kind != PassKind::kWeightGradient),
        tickets_(buckets_.size()) {
    if (role.kind != PassKind::kForward) std::reverse(buckets_.begin(), buckets_.end());
  }

  std::vector<Item> Run(const std::vector<Item>& inputs) {
    items_.reserve(UsualItems());
    if (const Bucket* deferred = stage_.DeferredBucket(role_.follows_chunk))
      scattered_ = {*deferred, 0};
    if (role_.awaits_weights) CountGathersAtStart();
    // The last pass's gradients must have left before there is room for these.
    if (role_.reduces && strategy_.zero == 2) WaitForAllBuckets();
    if (gathers_) GatherThrough(0);
    for (const Item& item : inputs) Append(item, items_);
    if (role_.paired) PostExpertTraffic();
    for (size_t turn = 0; turn < units_.size(); ++turn) RunUnit(static_cast<int>(turn));
    if (stage_.DeferredBucket(role_.chunk) == nullptr) ReduceBetweenReplicas();
    if (role_.paired && role_.kind != PassKind::kForward)
      Append(Item::Wait(Channel::kExpert), items_);
    return std::move(items_);
  }

 private:
  bool forward() const { return role_.kind == PassKind::kForward; }
  // Units and fractions counted in the direction of this pass.
  int TurnOf(int unit) const {
    return forward() ? unit : static_cast<int>(units_.size()) - 1 - unit;
  }
  double FractionOf(const Bucket& bucket) const {
    return forward() ? bucket.fraction : 1 - bucket.fraction;
  }
  const Pass& PassAt(int turn) const { return model_.units[units_[TurnOf(turn)]].pass(role_.kind); }

  size_t UsualItems() const {
    constexpr size_t kAroundPass = 12;
    size_t items = kAroundPass + 4 * buckets_.size();
    for (const int unit : units_) items += 1 + model_.units[unit].pass(role_.kind).items.size();
    return items;
  }

  // Returns a ticket for WaitFor.
  int Post(Channel channel, const sim::Transfer& transfer, bool overlapped) {
    Append(Item::Post(channel, transfer), items_);
    if (overlapped) concurrent_s_ += stage_.seconds_(channel, transfer);
    return ++posted_[Index(channel)];
  }
  void WaitFor(Channel channel, int ticket) {
    Append(Item::Wait(channel, posted_[Index(channel)] - ticket), items_);
  }
  void WaitForAllBuckets() {
    for (const Bucket& bucket : stage_.whole_) Append(Item::Wait(bucket.channel), items_);
  }

  // Numbers the gathers as StartOfStep posts them.
  void CountGathersAtStart() {
    for (size_t chunk = 0; chunk < stage_.buckets_.size(); ++chunk) {
      for (size_t i = 0; i < stage_.buckets_[chunk].size(); ++i) {
        const int ticket = ++posted_[Index(stage_.buckets_[chunk][i].channel)];
        if (static_cast<int>(chunk) == role_.chunk) tickets_[i] = ticket;
      }
    }
    // Later stages have their weights by the time that the pipeline has filled.
    if (stage_.stage_ > 0) return;
    for (const Bucket& bucket : buckets_) {
      concurrent_s_ += stage_.seconds_(bucket.channel, Gather(model_, bucket));
    }
  }

  void GatherThrough(int turn) {
    for (; gathered_ < buckets_.size() && TurnOf(buckets_[gathered_].unit) <= turn; ++gathered_) {
      const Bucket& bucket = buckets_[gathered_];
      const bool ahead = strategy_.overlap.parameter && turn > 0;
      tickets_[gathered_] = Post(bucket.channel, Gather(model_, bucket), ahead);
    }
  }

  void PostExpertTraffic() {
    for (size_t turn = 0; turn < units_.size(); ++turn) {
      for (const Item& item : PassAt(static_cast<int>(turn)).items) {
        if (item.kind == Item::Kind::kPost && item.channel == Channel::kExpert) {
          Post(item.channel, item.transfer, /*overlapped=*/true);
        }
      }
    }
  }

  void Reduce(const Bucket& bucket) {
    if (bucket.parameters == 0) return;
    const double encode_s = strategy_.compression.encode_s * stage_.CodecShare(bucket);
    Append(Item::Compute(encode_s, sim::Activity::kDataComm), items_);
    if (IsReplicated(strategy_, bucket)) ReduceBetweenReplicas();
    const bool overlapped = strategy_.overlap.gradient;
    const int ticket = Post(bucket.channel, Reduction(model_, strategy_, bucket), overlapped);
    if (!overlapped) WaitFor(bucket.channel, ticket);
    if (role_.last_reduction && IsReplicated(strategy_, bucket)) scattered_ = {bucket, ticket};
  }

  // Follows one bucket behind, by when its reduce-scatter has usually ended.
  void ReduceBetweenReplicas() {
    if (!scattered_) return;
    const auto [bucket, ticket] = *scattered_;
    scattered_.reset();
    WaitFor(bucket.channel, ticket);
    const bool overlapped = strategy_.overlap.gradient;
    Post(Channel::kReplica, ReplicaReduction(model_, strategy_, bucket), overlapped);
    if (!overlapped) Append(Item::Wait(Channel::kReplica), items_);
  }

  void RunUnit(int turn) {
    size_t end = next_;
    while (end < buckets_.size() && TurnOf(buckets_[end].unit) == turn) ++end;
    if (gathers_) {
      GatherThrough(turn);
      for (size_t i = next_; i < end; ++i) WaitFor(buckets_[i].channel, tickets_[i]);
      if (strategy_.overlap.parameter) GatherThrough(turn + strategy_.prefetch);
    }
    const Pass& pass = PassAt(turn);
    double total_s = 0;
    for (const Item& item : pass.items) total_s += item.seconds;
    SlowDown(pass.cost.elapsed_s());

    double done_s = 0;
    for (Item item : pass.items) {
      if (role_.paired && item.kind != Item::Kind::kCompute && item.channel == Channel::kExpert) {
        continue;
      }
      // A bucket that falls inside this item cuts it in two.
      while ((role_.reduces || role_.awaits_weights) && next_ < end &&
             FractionOf(buckets_[next_]) < 1) {
        Item before = item;
        before.seconds = std::max(0.0, FractionOf(buckets_[next_]) * total_s - done_s);
        if (before.seconds > item.seconds) break;
        if (before.seconds > 0) Append(before, items_);
        item.seconds -= before.seconds;
        done_s += before.seconds;
        ReachBucket();
      }
      Append(item, items_);
      done_s += item.seconds;
    }
    while (next_ < end) ReachBucket();
    if (!model_.offload.any()) return;
    const Unit& unit = model_.units[units_[TurnOf(turn)]];
    Append(Item::Delay(HostLinkWaitSeconds(model_, strategy_, unit, role_.kind),
                       sim::Activity::kOffload),
           items_);
  }

  void ReachBucket() {
    if (role_.reduces) Reduce(buckets_[next_]);
    if (role_.awaits_weights) WaitFor(buckets_[next_].channel, tickets_[next_]);
    ++next_;
  }

  // Traffic that is under way takes multiprocessors and memory bandwidth from a unit's kernels.
  void SlowDown(double unit_s) {
    const double beside_s = std::min(concurrent_s_, unit_s);
    concurrent_s_ -= beside_s;
    Append(Item::Compute(model_.overlap_slowdown * beside_s), items_);
  }

  const ChunkPasses& stage_;
  const StagedModel& model_;
  const Strategy& strategy_;
  PassRole role_;
  const std::vector<int>& units_;
  std::vector<Bucket> buckets_;  // In the order of this pass.
  bool gathers_;
  std::vector<int> tickets_;  // Of each bucket's gather.
  std::array<int, kChannelCount> posted_{};
  size_t gathered_ = 0;
  size_t next_ = 0;
  double concurrent_s_ = 0;
  std::optional<std::pair<Bucket, int>> scattered_;
  std::vector<Item> items_;
};

ChunkPasses::ChunkPasses(const StagedModel& model, const Strategy& strategy,
                         const TransferSeconds& seconds, int stage)
    : model_(model),
      strategy_(strategy),
      seconds_(seconds),
      stage_(stage),
      whole_(WholeStage(model, strategy, stage)) {
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    buckets_.push_back(BucketsOf(model, strategy, strategy.PositionOf(stage, chunk)));
    for (const Bucket& bucket : buckets_.back()) bucketed_parameters_ += bucket.parameters;
  }
}

const Bucket* ChunkPasses::DeferredBucket(int chunk) const {
  if (chunk < 0 || strategy_.layout.pipeline == 1 || !strategy_.overlap.gradient) return nullptr;
  const auto found = std::ranges::find_if(buckets_[chunk], [&](const Bucket& bucket) {
    return bucket.parameters > 0 && IsReplicated(strategy_, bucket);
  });
  return found == buckets_[chunk].end() ? nullptr : &*found;
}

bool ChunkPasses::gathers_at_start() const {
  return (strategy_.zero == 1 || strategy_.zero == 2) && strategy_.overlap.parameter;
}

bool ChunkPasses::reduces_in_passes() const {
  return strategy_.zero >= 2 || strategy_.overlap.gradient;
}

std::vector<Item> ChunkPasses::StartOfStep() const {
  std::vector<Item> items;
  if (!gathers_at_start()) return items;
  for (const std::vector<Bucket>& chunk : buckets_) {
    for (const Bucket& bucket : chunk)
      Append(Item::Post(bucket.channel, Gather(model_, bucket)), items);
  }
  return items;
}

std::vector<Item> ChunkPasses::Build(const PassRole& role, const std::vector<Item>& inputs) const {
  return PassWriter(*this, role).Run(inputs);
}

std::vector<Item> ChunkPasses::EndOfStep(double reductions, int last_chunk) const {
  std::vector<Item> items;
  const Compression& compression = strategy_.compression;
  if (!reduces_in_passes() && !whole_.empty()) {
    Append(Item::Compute(compression.encode_s, sim::Activity::kDataComm), items);
    for (const Bucket& bucket : whole_) {
      Append(Item::Post(bucket.channel, Reduction(model_, strategy_, bucket)), items);
    }
  }
  for (const Bucket& bucket : whole_) {
    Append(Item::Wait(bucket.channel), items);
    if (!IsReplicated(strategy_, bucket)) continue;
    if (const Bucket* left = reduces_in_passes() ? DeferredBucket(last_chunk) : &bucket)
      Append(Item::Post(Channel::kReplica, ReplicaReduction(model_, strategy_, *left)), items);
    Append(Item::Wait(Channel::kReplica), items);
  }
  if (!whole_.empty()) {
    Append(Item::Compute(reductions * compression.decode_s, sim::Activity::kDataComm), items);
  }
  for (const Item& item : SharedWeightReduction(model_, strategy_, stage_)) Append(item, items);
  for (const Item& item : MuonGathers(model_, strategy_, stage_)) Append(item, items);
  Append(Item::Compute(OptimizerSeconds(model_, strategy_, stage_), sim::Activity::kOptimizer),
         items);
  Append(Item::Delay(HostUpdateSeconds(model_, strategy_, stage_), sim::Activity::kOffload), items);
  if ((strategy_.zero == 1 || strategy_.zero == 2) && !gathers_at_start()) {
    for (const Bucket& bucket : whole_) {
      Append(Item::Post(bucket.channel, Gather(model_, bucket)), items);
    }
    for (const Bucket& bucket : whole_) Append(Item::Wait(bucket.channel), items);
  }
  Append(Item::Delay(model_.serial_s, sim::Activity::kSerial), items);
  return items;
}

}  // namespace goodputsim::workloads
