#include "topology/routing/clos_counting.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "topology/routing/clos_paths.h"

namespace goodputsim::topology {
namespace {

constexpr int kHighestCounted = 3;  // The tier at which a path turns.

// Of the switches on a path. Where all have the same power of two, a draw needs no multiplication.
enum class Uplinks : uint8_t { kAny, kOnePowerOfTwo, kSomeRemoved };

// The uplinks of a tier's group as the slots of a table, with parallel cables side by side.
struct Slots {
  struct Parallel {
    uint32_t first;
    uint32_t count;
  };

  Slots(const ClosTier& tier, uint32_t width) {
    for (uint32_t position = 0; position < width; ++position) {
      const Parallel parallel = {static_cast<uint32_t>(uplinks.size()),
                                 ParallelCables(tier, width, position)};
      for (uint32_t i = 0; i < parallel.count; ++i) uplinks.push_back(position + i * width);
      ways_down.push_back(parallel);
    }
    while (ways_down.size() < uplinks.size())
      ways_down.push_back(ways_down[ways_down.size() - width]);
    for (const uint32_t q : uplinks) below.push_back(q / tier.uplinks);
  }

  std::vector<Parallel> ways_down;  // By the uplink on which a path came up.
  std::vector<uint32_t> uplinks;    // By slot.
  std::vector<uint32_t> below;      // By slot: the switch of the group.
};

// A Count is a number of connections of one weight, or a sum of weights.
template <typename Count>
class PathCounter {
 public:
  PathCounter(const Router& router, const RouterInputs& inputs, bool damaged,
              const HashedPairs& pairs, double unit, LinkLoads& loads)
      : router_(router),
        inputs_(inputs),
        tiers_(inputs.wiring->clos),
        damaged_(damaged),
        unit_(unit),
        loads_(loads),
        connections_per_pair_(pairs.connections_per_pair()),
        batches_(connections_per_pair_, kWeighed) {}

  Duration Add(std::span<const LeafEnds> senders, std::span<const LeafEnds> receivers) {
    constexpr size_t kLeavesAtOnce = 2;  // Their tables stay in the cache.
    ChooseCountedTops(senders, receivers);
    std::vector<Side> from(senders.begin(), senders.end());
    std::vector<Side> to(receivers.begin(), receivers.end());
    for (size_t first = 0; first < to.size(); first += kLeavesAtOnce) {
      for (Side& sender : from) {
        for (size_t i = first; i < std::min(first + kLeavesAtOnce, to.size()); ++i) {
          AddLeaves(sender, to[i]);
        }
      }
    }
    for (const Table* table : in_order_) Lay(*table);
    return latency_;
  }

 private:
  static constexpr bool kWeighed = std::is_floating_point_v<Count>;

  // Tiers 0 and 1 have a table for each leaf, and that of tier 1 also stands for the leaf's own
  // cables. Tier 2 has one for each group. The way up is by uplink, and the way down by slot.
  struct Table {
    int tier = 0;
    int leaf = 0;  // One of those below.
    bool down = false;
    bool has_removed = false;
    std::vector<Count> counts;  // Negative for a removed cable.
  };
  struct Side {
    explicit Side(LeafEnds leaf_ends) : ends(leaf_ends) {}

    LeafEnds ends;
    std::array<Table*, kHighestCounted> tables = {};
  };

  int GroupAbove(int leaf, int tier) const {
    for (int t = 0; t < tier; ++t) leaf = tiers_[t].parents[leaf];
    return leaf;
  }

  void ChooseCountedTops(std::span<const LeafEnds> senders, std::span<const LeafEnds> receivers) {
    constexpr double kSlotsWorthAPath = 8;
    constexpr double kMostSlots = 1 << 25;
    const auto ends_of = [](std::span<const LeafEnds> leaves) {
      size_t ends = 0;
      for (const LeafEnds leaf : leaves) ends += leaf.size();
      return static_cast<double>(ends);
    };
    const double connections = ends_of(senders) * ends_of(receivers) * connections_per_pair_;
    const auto leaves = static_cast<double>(senders.size() + receivers.size());
    double slots = 0;
    for (int t = 0; t < kHighestCounted && t + 1 < std::ssize(tiers_); ++t) {
      slots +=
          (t < 2 ? leaves : std::min(leaves, 2.0 * tiers_[t].groups)) * tiers_[t].group_uplinks();
      if (slots > std::min(kMostSlots, kSlotsWorthAPath * connections)) return;
      highest_counted_ = t + 1;
      if (tiers_[t + 1].width != tiers_[t].group_uplinks()) return;
    }
  }

  const Slots& SlotsOf(int tier) {
    std::optional<Slots>& slots = slots_[tier];
    return slots ? *slots : slots.emplace(tiers_[tier], tiers_[tier + 1].width);
  }

  // Calls visit(count, cable) for each cable that a slot stands for.
  template <typename TableType, typename Visit>
  void ForEachCable(TableType& table, Visit visit) {
    const ClosTier& tier = tiers_[table.tier];
    const Slots& slots = SlotsOf(table.tier);
    const int group = GroupAbove(table.leaf, table.tier);
    for (uint32_t slot = 0; slot < table.counts.size(); ++slot) {
      const uint32_t q = table.down ? slots.uplinks[slot] : slot;
      visit(table.counts[slot], UplinkOf(tier, group, q));
      if (table.tier != 1) continue;
      const uint32_t below = table.down ? slots.below[slot] : q / tier.uplinks;
      visit(table.counts[slot], UplinkOf(tiers_[0], table.leaf, below));
    }
  }

  Table& TableOf(Side& side, int tier, bool down) {
    if (side.tables[tier] != nullptr) return *side.tables[tier];
    const int leaf = side.ends[0].leaf;
    Table& table = tables_[{tier, tier < 2 ? leaf : GroupAbove(leaf, tier), down}];
    side.tables[tier] = &table;
    if (!table.counts.empty()) return table;
    table = {tier, leaf, down, false, std::vector<Count>(tiers_[tier].group_uplinks())};
    in_order_.push_back(&table);
    if (!damaged_) return table;
    ForEachCable(table, [&](Count& count, int cable) {
      if (inputs_.wiring->cables[cable].bytes_per_s > 0) return;
      count = -1;
      table.has_removed = true;
    });
    return table;
  }

  void Lay(const Table& table) {
    ForEachCable(table, [&](Count count, int cable) {
      if (count > 0) loads_.Add(inputs_.LinkOf(cable, table.down), count * unit_);
    });
  }

  void AddLeaves(Side& from, Side& to) {
    int top = 0;
    for (int a = from.ends[0].leaf, b = to.ends[0].leaf; a != b; ++top) {
      a = tiers_[top].parents[a];
      b = tiers_[top].parents[b];
    }
    if (top == 0) return;
    batches_.ForEach(from.ends, to.ends, [&](auto hashes, auto weights) {
      latency_ = std::max(latency_, inputs_.hop_latency.Times(2 * top + 1));
      if (top > highest_counted_) {
        for (size_t i = 0; i < hashes.size(); ++i)
          AddOne(from, to, hashes[i], kWeighed ? weights[i] : unit_);
      } else if (top == 1) {
        AddBatch<1>(from, to, hashes, weights);
      } else if (top == 2) {
        AddBatch<2>(from, to, hashes, weights);
      } else {
        AddBatch<3>(from, to, hashes, weights);
      }
    });
  }

  [[gnu::noinline]] void AddOne(const Side& from, const Side& to, uint64_t hash, double weight) {
    latency_ =
        std::max(latency_, router_.Hash(from.ends[0].leaf, to.ends[0].leaf, hash, weight, path_));
    loads_.Take(path_);
  }

  template <int kTop>
  void AddBatch(Side& from, Side& to, std::span<const uint64_t> hashes,
                std::span<const double> weights) {
    bool has_removed = false;
    for (int tier = std::min(1, kTop - 1); tier < kTop; ++tier) {
      has_removed |= TableOf(from, tier, false).has_removed;
      has_removed |= TableOf(to, tier, true).has_removed;
    }
    const auto uplinks = static_cast<uint32_t>(tiers_[0].uplinks);
    const bool by_shift = uplinks > 1 && std::has_single_bit(uplinks) &&
                          std::ranges::count(std::span(tiers_).first(kTop), tiers_[0].uplinks,
                                             &ClosTier::uplinks) == kTop;
    if (has_removed) {
      CountBatch<kTop, Uplinks::kSomeRemoved>(from, to, hashes, weights);
    } else if (by_shift) {
      CountBatch<kTop, Uplinks::kOnePowerOfTwo>(from, to, hashes, weights);
    } else {
      CountBatch<kTop, Uplinks::kAny>(from, to, hashes, weights);
    }
  }

  // The draws are those of ClosRouter::DrawPath, less those that have one outcome.
  template <int kTop, Uplinks kUplinks>
  [[gnu::noinline]] void CountBatch(const Side& from, const Side& to,
                                    std::span<const uint64_t> hashes,
                                    std::span<const double> weights) {
    const Slots& slots = SlotsOf(kTop - 1);
    const Slots::Parallel* ways_down = slots.ways_down.data();
    const uint32_t* below = slots.below.data();
    Count* up = from.tables[kTop - 1]->counts.data();
    Count* down = to.tables[kTop - 1]->counts.data();
    Count* lower_up = kTop == 3 ? from.tables[1]->counts.data() : nullptr;
    Count* lower_down = kTop == 3 ? to.tables[1]->counts.data() : nullptr;
    std::array<uint64_t, kTop> uplinks;
    for (int t = 0; t < kTop; ++t) uplinks[t] = tiers_[t].uplinks;
    const int shift = 64 - std::countr_zero(uplinks[0]);
    const auto draw_uplink = [&](int tier, uint64_t& bits) {
      return kUplinks == Uplinks::kOnePowerOfTwo ? std::exchange(bits, NextBits(bits)) >> shift
                                                 : DrawBelow(uplinks[tier], bits);
    };
    const size_t size = hashes.size();
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) {
      uint64_t bits = hashes[i];
      uint64_t q = draw_uplink(0, bits);
      if constexpr (kTop >= 2) q = q * uplinks[1] + draw_uplink(1, bits);
      const uint64_t lower_q = q;
      if constexpr (kTop == 3) q = q * uplinks[2] + draw_uplink(2, bits);
      const uint64_t slot = ways_down[q].first + DrawBelow(ways_down[q].count, bits);
      if (kUplinks == Uplinks::kSomeRemoved &&
          (up[q] < 0 || down[slot] < 0 ||
           (kTop == 3 && (lower_up[lower_q] < 0 || lower_down[below[slot]] < 0)))) {
        AddOne(from, to, hashes[i], kWeighed ? weights[i] : unit_);
        continue;
      }
      const auto count = static_cast<Count>(kWeighed ? weights[i] : 1);
      up[q] += count;
      down[slot] += count;
      if constexpr (kTop == 3) {
        lower_up[lower_q] += count;
        lower_down[below[slot]] += count;
      }
    }
  }

  const Router& router_;
  const RouterInputs& inputs_;
  const std::vector<ClosTier>& tiers_;
  bool damaged_;
  double unit_;  // The weight of a count of 1.
  LinkLoads& loads_;
  int connections_per_pair_;
  ConnectionBatches batches_;
  int highest_counted_ = 0;
  std::array<std::optional<Slots>, kHighestCounted> slots_;
  absl::node_hash_map<std::tuple<int, int, bool>, Table> tables_;  // By tier, owner and direction.
  std::vector<const Table*> in_order_;
  std::vector<sim::LinkShare> path_;
  Duration latency_;
};

}  // namespace

Duration CountClosPaths(const Router& router, const RouterInputs& inputs, bool damaged,
                        const HashedPairs& pairs, std::span<const LeafEnds> senders,
                        std::span<const LeafEnds> receivers, LinkLoads& loads) {
  const std::optional<double> weight = pairs.EvenWeight();
  if (weight && pairs.MostConnections() <= INT32_MAX) {
    return PathCounter<int32_t>(router, inputs, damaged, pairs, *weight, loads)
        .Add(senders, receivers);
  }
  return PathCounter<double>(router, inputs, damaged, pairs, 1, loads).Add(senders, receivers);
}

}  // namespace goodputsim::topology
