#include "workloads/chakra/finish_order.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

class ListScheduler {
 public:
  ListScheduler(const ChakraTrace& trace, const ChakraMatching& matching,
                const TransferEstimate& estimate)
      : trace_(trace),
        matching_(matching),
        estimate_(estimate),
        ranks_(trace.graphs.size()),
        arrived_(matching.channels.size()),
        orders_(trace.graphs.size()) {}

  absl::StatusOr<std::vector<std::vector<int32_t>>> Run() && {
    for (size_t graph = 0; graph < ranks_.size(); ++graph) Prepare(static_cast<int32_t>(graph));
    for (StartWork(); !finishes_.empty(); StartWork()) {
      now_ = finishes_.top().first;
      while (!finishes_.empty() && finishes_.top().first == now_) {
        const Ref ref = finishes_.top().second;
        finishes_.pop();
        Finish(ref);
      }
    }
    for (size_t graph = 0; graph < ranks_.size(); ++graph) {
      const std::vector<int32_t>& unmet = ranks_[graph].unmet;
      const auto stuck = std::ranges::find_if(unmet, [](int32_t n) { return n != kFinished; });
      if (stuck == unmet.end()) continue;
      return Deadlock({static_cast<int32_t>(graph), static_cast<int32_t>(stuck - unmet.begin())});
    }
    return std::move(orders_);
  }

 private:
  using Kind = ChakraNode::Kind;
  static constexpr int32_t kFinished = -1;

  struct Ref {
    friend auto operator<=>(Ref, Ref) = default;
    int32_t graph;
    int32_t node;
  };
  struct RankState {
    std::vector<int32_t> unmet;  // By node: how many others it still waits for, or kFinished.
    std::vector<int32_t> lane;   // By node, for those of a stream or thread.
    std::vector<int32_t> dependents;
    std::vector<uint32_t> dependent_begin;
  };
  struct Lane {
    LeastFirst<Ref> ready;
    bool busy = false;
  };

  const ChakraNode& NodeOf(Ref ref) const { return trace_.graphs[ref.graph].nodes[ref.node]; }
  MatchedGraph::Slot SlotOf(Ref ref) const { return matching_.graphs[ref.graph].slots[ref.node]; }
  const ChakraPort& PortOf(Ref ref) const {
    return matching_.graphs[ref.graph].ports[SlotOf(ref).port];
  }
  const ChakraChannel& ChannelOf(Ref ref) const { return matching_.channels[PortOf(ref).channel]; }
  Ref CounterpartAt(ChakraChannel::End end, Ref ref) const {
    return {end.graph, matching_.NodesAt(end)[SlotOf(ref).sequence]};
  }

  void Prepare(int32_t index) {
    const ChakraGraph& graph = trace_.graphs[index];
    RankState& rank = ranks_[index];
    const auto count = static_cast<int32_t>(graph.nodes.size());
    rank.unmet.resize(count);
    rank.lane.resize(count);
    rank.dependents.resize(graph.dependencies.size());
    // Each entry starts at the end of its node's run, and counts down as the run is filled.
    rank.dependent_begin.resize(count + 1);
    for (const int32_t need : graph.dependencies) ++rank.dependent_begin[need];
    std::partial_sum(rank.dependent_begin.begin(), rank.dependent_begin.end(),
                     rank.dependent_begin.begin());
    std::map<std::pair<Kind, int64_t>, int32_t> lanes;
    for (int32_t n = 0; n < count; ++n) {
      const ChakraNode& node = graph.nodes[n];
      const std::span<const int32_t> needs = graph.DependenciesOf(n);
      for (const int32_t need : needs) rank.dependents[--rank.dependent_begin[need]] = n;
      if (node.works()) {
        const auto [entry, is_new] = lanes.try_emplace({node.kind, node.lane}, lanes_.size());
        if (is_new) lanes_.emplace_back();
        rank.lane[n] = entry->second;
      }
      // A transfer also waits for the one before it on its port, and a receive for its send.
      rank.unmet[n] = static_cast<int32_t>(needs.size()) +
                      (SlotOf({index, n}).sequence > 0 ? 1 : 0) +
                      (node.kind == Kind::kReceive ? 1 : 0);
      if (rank.unmet[n] == 0) BecomeReady({index, n});
    }
  }

  void BecomeReady(Ref ref) {
    const ChakraNode& node = NodeOf(ref);
    if (node.works()) {
      const int32_t lane = ranks_[ref.graph].lane[ref.node];
      lanes_[lane].ready.push(ref);
      woken_.push_back(lane);
    } else if (node.kind == Kind::kSend) {
      finishes_.emplace(now_ + TransferTime(ref), ref);
    } else if (node.kind != Kind::kCollective) {
      finishes_.emplace(now_, ref);
    } else if (++arrived_[PortOf(ref).channel] == ChannelOf(ref).ends.size()) {
      arrived_[PortOf(ref).channel] = 0;
      const Duration finish = now_ + TransferTime(ref);
      for (const auto end : ChannelOf(ref).ends) finishes_.emplace(finish, CounterpartAt(end, ref));
    }
  }

  Duration TransferTime(Ref ref) {
    const ChakraChannel& channel = ChannelOf(ref);
    const sim::Transfer& transfer = channel.transfers[SlotOf(ref).sequence];
    const auto [entry, is_new] = estimates_.try_emplace({PortOf(ref).channel, transfer});
    if (is_new) entry->second = estimate_(channel.ranks, transfer);
    return entry->second;
  }

  // Runs once an instant is over, so that a lane chooses among all that became ready in it.
  void StartWork() {
    for (const int32_t index : woken_) {
      Lane& lane = lanes_[index];
      if (lane.busy || lane.ready.empty()) continue;
      lane.busy = true;
      finishes_.emplace(now_ + NodeOf(lane.ready.top()).time, lane.ready.top());
      lane.ready.pop();
    }
    woken_.clear();
  }

  void Finish(Ref ref) {
    RankState& rank = ranks_[ref.graph];
    rank.unmet[ref.node] = kFinished;
    orders_[ref.graph].push_back(ref.node);
    for (uint32_t i = rank.dependent_begin[ref.node]; i < rank.dependent_begin[ref.node + 1]; ++i) {
      Release({ref.graph, rank.dependents[i]});
    }
    const ChakraNode& node = NodeOf(ref);
    if (node.works()) {
      lanes_[rank.lane[ref.node]].busy = false;
      woken_.push_back(rank.lane[ref.node]);
    } else if (node.communicates()) {
      const size_t next = SlotOf(ref).sequence + 1;
      if (next < PortOf(ref).nodes.size()) Release({ref.graph, PortOf(ref).nodes[next]});
      if (node.kind == Kind::kSend) Release(CounterpartAt(ChannelOf(ref).ends[1], ref));
    }
  }

  void Release(Ref ref) {
    if (--ranks_[ref.graph].unmet[ref.node] == 0) BecomeReady(ref);
  }

  // An unfinished node that keeps this one from finishing.
  Ref BlockerOf(Ref ref) const {
    const std::vector<int32_t>& unmet = ranks_[ref.graph].unmet;
    for (const int32_t need : trace_.graphs[ref.graph].DependenciesOf(ref.node)) {
      if (unmet[need] != kFinished) return {ref.graph, need};
    }
    if (SlotOf(ref).sequence > 0) {
      const int32_t before = PortOf(ref).nodes[SlotOf(ref).sequence - 1];
      if (unmet[before] != kFinished) return {ref.graph, before};
    }
    for (const auto end : ChannelOf(ref).ends) {
      const Ref other = CounterpartAt(end, ref);
      if (other != ref && ranks_[other.graph].unmet[other.node] > 0) return other;
    }
    CheckFailed("a stuck node has a blocker", __FILE__, __LINE__);
  }

  absl::Status Deadlock(Ref stuck) const {
    constexpr size_t kMostNamed = 8;
    std::map<Ref, Ref> blockers;
    while (!blockers.contains(stuck)) stuck = blockers[stuck] = BlockerOf(stuck);
    std::vector<std::string> places;
    Ref ref = stuck;
    do {
      if (NodeOf(ref).communicates()) places.push_back(trace_.graphs[ref.graph].PlaceOf(ref.node));
      ref = blockers[ref];
    } while (ref != stuck && places.size() < kMostNamed);
    places.push_back(ref == stuck ? places.front() : "and so on");
    return BadInput(kChakraKey,
                    "the ranks wait for each other in a cycle. Check the order of their transfers, "
                    "the tags and the groups. Each of these waits for the next:\n  ",
                    absl::StrJoin(places, "\n  "));
  }

  const ChakraTrace& trace_;
  const ChakraMatching& matching_;
  const TransferEstimate& estimate_;
  std::vector<RankState> ranks_;
  std::vector<Lane> lanes_;
  std::vector<int32_t> woken_;
  std::vector<size_t> arrived_;  // By channel: the members that have reached its next collective.
  std::map<std::pair<int32_t, sim::Transfer>, Duration> estimates_;
  LeastFirst<std::pair<Duration, Ref>> finishes_;
  Duration now_;
  std::vector<std::vector<int32_t>> orders_;
};

}  // namespace

absl::StatusOr<std::vector<std::vector<int32_t>>> EstimateFinishOrder(
    const ChakraTrace& trace, const ChakraMatching& matching, const TransferEstimate& estimate) {
  return ListScheduler(trace, matching, estimate).Run();
}

}  // namespace goodputsim::workloads
