#include "topology/routing/clos_router.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/base/hash.h"
#include "topology/routing/clos_counting.h"
#include "topology/routing/clos_paths.h"
#include "topology/routing/clos_sampling.h"
#include "topology/routing/graph_router.h"

namespace goodputsim::topology {
namespace {

constexpr int kDrawsBeforeSearch = 64;

// The traffic of one domain within one group.
struct GroupTraffic {
  int32_t group;
  int32_t domain;
  double send;
  double receive;
};

void MergeTraffic(std::vector<GroupTraffic>& traffic) {
  const auto key = [](const GroupTraffic& entry) { return std::pair(entry.group, entry.domain); };
  std::ranges::stable_sort(traffic, {}, key);
  size_t kept = 0;
  for (const GroupTraffic entry : traffic) {
    if (kept > 0 && key(traffic[kept - 1]) == key(entry)) {
      traffic[kept - 1].send += entry.send;
      traffic[kept - 1].receive += entry.receive;
    } else {
      traffic[kept++] = entry;
    }
  }
  traffic.resize(kept);
}

struct SendAndReceive {
  double send = 0;
  double receive = 0;

  void Add(const GroupTraffic& entry) {
    send += entry.send;
    receive += entry.receive;
  }
};

// What crosses the uplinks of the group with this traffic.
SendAndReceive Crossing(std::span<const GroupTraffic> group, SendAndReceive total,
                        const std::vector<SendAndReceive>& domains) {
  SendAndReceive inside;
  for (const GroupTraffic& entry : group) inside.Add(entry);
  SendAndReceive crossing;
  for (const GroupTraffic& entry : group) {
    const SendAndReceive& own = domains[entry.domain];
    crossing.send +=
        entry.send * Remainder(total.receive, inside.receive + own.receive - entry.receive);
    crossing.receive += entry.receive * Remainder(total.send, inside.send + own.send - entry.send);
  }
  return crossing;
}

// With the weights, or with their squares, over a divisor.
std::vector<Terminal> TerminalsOf(std::span<const LeafEnds> leaves, bool squared, int divisor) {
  std::vector<Terminal> terminals;
  for (const LeafEnds ends : leaves) {
    for (const HashedEnd& end : ends) {
      if (&end == ends.data() || terminals.back().domain != end.domain) {
        terminals.push_back({end.leaf, end.domain, 0});
      }
      terminals.back().weight += (squared ? end.weight * end.weight : end.weight) / divisor;
    }
  }
  return terminals;
}

class ClosRouter final : public Router {
 public:
  explicit ClosRouter(const RouterInputs& inputs)
      : inputs_(inputs),
        wiring_(*inputs.wiring),
        tiers_(wiring_.clos),
        damaged_(HasRemovedCables(wiring_)) {
    int trunks = 0;
    for (const ClosTier& tier : tiers_) {
      latencies_.push_back(inputs.hop_latency.Times(2 * std::ssize(latencies_) + 1));
      first_trunks_.push_back(trunks);
      trunks += tier.groups;
    }
  }

  std::vector<Trunk> Trunks() const override {
    std::vector<Trunk> trunks;
    std::vector<double> feeds(tiers_.front().groups);  // The most that can come from below.
    for (const NicCable& cable : wiring_.nic_cables) feeds[cable.leaf] += cable.bytes_per_s;
    for (size_t t = 0; t + 1 < tiers_.size(); ++t) {
      const ClosTier& tier = tiers_[t];
      std::vector<double> feeds_above(tiers_[t + 1].groups);
      for (int group = 0; group < tier.groups; ++group) {
        Trunk trunk{.cable = tier.first_cable + group * tier.group_uplinks(),
                    .cables = tier.group_uplinks()};
        for (int q = 0; q < tier.group_uplinks(); ++q) {
          trunk.bytes_per_s += wiring_.cables[trunk.cable + q].bytes_per_s;
        }
        trunk.can_bind = Remainder(feeds[group], trunk.bytes_per_s) > 0;
        feeds_above[tier.parents[group]] += std::min(feeds[group], trunk.bytes_per_s);
        trunks.push_back(trunk);
      }
      feeds = std::move(feeds_above);
    }
    return trunks;
  }

  std::string TrunkName(int trunk, bool reversed) const override {
    const int t = TierOfTrunk(trunk);
    const int group = trunk - first_trunks_[t];
    const std::string below = GroupName(t, group);
    const std::string above = GroupName(t + 1, tiers_[t].parents[group]);
    return reversed ? absl::StrCat(above, "/", below) : absl::StrCat(below, "/", above);
  }

  Duration Hash(int from, int to, uint64_t hash, double weight,
                std::vector<sim::LinkShare>& shares) const override {
    const size_t start = shares.size();
    for (int draw = 0; draw < kDrawsBeforeSearch; ++draw, hash = StableHash(hash)) {
      const size_t top = DrawPath(from, to, hash, weight, shares);
      if (!damaged_ || IsAlive(std::span(shares).subspan(start))) return latencies_[top];
      shares.resize(start);
    }
    std::call_once(search_made_, [&] { search_ = MakeGraphRouter(inputs_); });
    return search_->Hash(from, to, hash, weight, shares);
  }

  std::vector<Duration> HashAll(std::span<const HashedPairs> all, LinkLoads& loads) const override {
    if (std::optional<std::vector<Duration>> latencies = Sample(all, loads)) return *latencies;
    std::vector<Duration> latencies;
    for (const HashedPairs& pairs : all) {
      latencies.push_back(Count(pairs, pairs.SendingLeaves(), pairs.ReceivingLeaves(), loads));
    }
    return latencies;
  }

  Duration Spread(int from, int to, double weight,
                  std::vector<sim::LinkShare>& shares) const override {
    if (damaged_) {
      // One path shows which trunks still lead there.
      const size_t start = shares.size();
      const Duration latency = Hash(from, to, StableHash(from, to), weight, shares);
      for (sim::LinkShare& share : std::span(shares).subspan(start))
        share.link = TrunkLinkOf(share.link);
      return latency;
    }
    size_t t = 0;
    for (; from != to; ++t) {
      shares.push_back({inputs_.LinkOf(first_trunks_[t] + from, false), weight});
      shares.push_back({inputs_.LinkOf(first_trunks_[t] + to, true), weight});
      from = tiers_[t].parents[from];
      to = tiers_[t].parents[to];
    }
    return latencies_[t];
  }

  Duration SpreadAll(std::span<const Terminal> senders, std::span<const Terminal> receivers,
                     LinkLoads& loads) const override {
    std::vector<GroupTraffic> traffic;
    for (const Terminal& end : senders) traffic.push_back({end.leaf, end.domain, end.weight, 0});
    for (const Terminal& end : receivers) traffic.push_back({end.leaf, end.domain, 0, end.weight});
    SendAndReceive total;
    std::vector<SendAndReceive> domains;
    for (const GroupTraffic& entry : traffic) {
      if (entry.domain >= std::ssize(domains)) domains.resize(entry.domain + 1);
      domains[entry.domain].Add(entry);
      total.Add(entry);
    }
    size_t top = 0;
    for (size_t t = 0; t + 1 < tiers_.size() && top == t; ++t) {
      MergeTraffic(traffic);
      for (auto first = traffic.begin(), last = first; first != traffic.end(); first = last) {
        while (last != traffic.end() && last->group == first->group) ++last;
        const SendAndReceive crossing = Crossing({first, last}, total, domains);
        loads.Add(inputs_.LinkOf(first_trunks_[t] + first->group, false), crossing.send);
        loads.Add(inputs_.LinkOf(first_trunks_[t] + first->group, true), crossing.receive);
        if (crossing.send > 0) top = t + 1;
      }
      for (GroupTraffic& entry : traffic) entry.group = tiers_[t].parents[entry.group];
    }
    return latencies_[top];
  }

 private:
  // The leaves of one side of an all-to-all, by whether a cable above them is removed.
  struct LeavesByDamage {
    std::vector<LeafEnds> intact;
    std::vector<LeafEnds> damaged;
  };

  Duration Count(const HashedPairs& pairs, std::span<const LeafEnds> senders,
                 std::span<const LeafEnds> receivers, LinkLoads& loads) const {
    return CountClosPaths(*this, inputs_, damaged_, pairs, senders, receivers, loads);
  }

  // HashAll, with the loads between intact leaves drawn. Adds nothing if they cannot be.
  std::optional<std::vector<Duration>> Sample(std::span<const HashedPairs> all,
                                              LinkLoads& loads) const {
    // With fewer connections to an end, finding out takes a noticeable share of counting them.
    constexpr double kWorthTrying = 2000;
    double connections = 0;
    size_t ends = 0;
    for (const HashedPairs& pairs : all) {
      connections += pairs.MostConnections();
      ends += pairs.ends();
    }
    if (connections <= kWorthTrying * static_cast<double>(ends)) return std::nullopt;

    const std::vector<bool> damaged = LeavesBelowRemovedCables();
    const auto split = [&](const std::vector<LeafEnds>& leaves) {
      LeavesByDamage sides;
      for (const LeafEnds leaf : leaves)
        (damaged[leaf[0].leaf] ? sides.damaged : sides.intact).push_back(leaf);
      return sides;
    };
    const size_t links = Index(inputs_.LinkOf(first_trunks_.back(), false));
    LinkLoads weights(links, 0);
    LinkLoads squares(links, 0);
    std::vector<Duration> latencies;
    uint64_t seed = 0;
    for (const HashedPairs& pairs : all) {
      const std::vector<LeafEnds> from = split(pairs.SendingLeaves()).intact;
      const std::vector<LeafEnds> to = split(pairs.ReceivingLeaves()).intact;
      latencies.push_back(
          SpreadAll(TerminalsOf(from, false, 1), TerminalsOf(to, false, 1), weights));
      SpreadAll(TerminalsOf(from, true, pairs.connections_per_pair()), TerminalsOf(to, true, 1),
                squares);
      if (!from.empty()) seed = StableHash(seed, from[0][0].key);
    }
    if (!SampleClosLoads(inputs_, CrossingsOf(weights, squares), seed, loads)) return std::nullopt;
    for (size_t i = 0; i < all.size(); ++i) {
      const LeavesByDamage from = split(all[i].SendingLeaves());
      const std::vector<LeafEnds> to = all[i].ReceivingLeaves();
      const Duration leaving = Count(all[i], from.damaged, to, loads);
      const Duration arriving = Count(all[i], from.intact, split(to).damaged, loads);
      latencies[i] = std::max({latencies[i], leaving, arriving});
    }
    return latencies;
  }

  std::vector<bool> LeavesBelowRemovedCables() const {
    std::vector<bool> above(tiers_.back().groups);
    for (size_t t = tiers_.size() - 1; t-- > 0;) {
      const ClosTier& tier = tiers_[t];
      std::vector<bool> damaged(tier.groups);
      for (int group = 0; group < tier.groups; ++group) {
        const auto cables =
            std::span(wiring_.cables).subspan(UplinkOf(tier, group, 0), tier.group_uplinks());
        damaged[group] = above[tier.parents[group]] ||
                         (damaged_ && std::ranges::count(cables, 0.0, &Cable::bytes_per_s) > 0);
      }
      above = std::move(damaged);
    }
    return above;
  }

  // From the loads of trunks.
  std::vector<GroupCrossing> CrossingsOf(const LinkLoads& weights, const LinkLoads& squares) const {
    std::vector<sim::LinkShare> trunks;
    weights.AppendTo(trunks);
    std::vector<GroupCrossing> crossings;
    for (const auto& [link, weight] : trunks) {
      const int trunk = OffsetOf(link) / 2;
      const int t = TierOfTrunk(trunk);
      crossings.push_back(
          {t, trunk - first_trunks_[t], OffsetOf(link) % 2 == 1, weight, squares.Of(link)});
    }
    return crossings;
  }

  int TierOfTrunk(int trunk) const {
    return static_cast<int>(std::ranges::upper_bound(first_trunks_, trunk) -
                            first_trunks_.begin()) -
           1;
  }

  // "leaf3" or "spine[0-31]"
  std::string GroupName(size_t t, int group) const {
    const int width = tiers_[t].width;
    if (width == 1) return absl::StrCat(wiring_.switch_tiers[t], group);
    return absl::StrCat(wiring_.switch_tiers[t], "[", group * width, "-", (group + 1) * width - 1,
                        "]");
  }

  // Returns the tier at which the path turns.
  size_t DrawPath(int from, int to, uint64_t bits, double weight,
                  std::vector<sim::LinkShare>& shares) const {
    int32_t groups_above_to[64];
    uint32_t position = 0;  // Of the current switch, in its group.
    size_t top = 0;
    for (; from != to; ++top) {
      const ClosTier& tier = tiers_[top];
      const auto q =
          static_cast<uint32_t>(uint64_t{position} * tier.uplinks + DrawBelow(tier.uplinks, bits));
      shares.push_back({inputs_.LinkOf(UplinkOf(tier, from, q), false), weight});
      position = q % tiers_[top + 1].width;
      groups_above_to[top] = to;
      from = tier.parents[from];
      to = tier.parents[to];
    }
    for (size_t t = top; t-- > 0;) {
      const ClosTier& tier = tiers_[t];
      const uint32_t width = tiers_[t + 1].width;
      const uint32_t parallel = ParallelCables(tier, width, position);
      const auto q = static_cast<uint32_t>(position + width * DrawBelow(parallel, bits));
      shares.push_back({inputs_.LinkOf(UplinkOf(tier, groups_above_to[t], q), true), weight});
      if (t > 0) position = q / tier.uplinks;
    }
    return top;
  }

  int OffsetOf(LinkId link) const { return static_cast<int>(link) - inputs_.first_link; }

  bool IsAlive(std::span<const sim::LinkShare> path) const {
    return std::ranges::all_of(path, [&](const sim::LinkShare& share) {
      return wiring_.cables[OffsetOf(share.link) / 2].bytes_per_s > 0;
    });
  }

  LinkId TrunkLinkOf(LinkId cable_link) const {
    const int cable = OffsetOf(cable_link) / 2;
    const int t = wiring_.cables[cable].tier;
    const int group = (cable - tiers_[t].first_cable) / tiers_[t].group_uplinks();
    return inputs_.LinkOf(first_trunks_[t] + group, OffsetOf(cable_link) % 2 == 1);
  }

  RouterInputs inputs_;
  const Wiring& wiring_;
  const std::vector<ClosTier>& tiers_;
  bool damaged_;
  std::vector<int> first_trunks_;    // By tier.
  std::vector<Duration> latencies_;  // By the tier at which a path turns.
  mutable std::once_flag search_made_;
  mutable std::unique_ptr<Router> search_;
};

}  // namespace

std::unique_ptr<Router> MakeClosRouter(const RouterInputs& inputs) {
  return std::make_unique<ClosRouter>(inputs);
}

}  // namespace goodputsim::topology
