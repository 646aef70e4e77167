#include "topology/routing/graph_router.h"

#include <algorithm>
#include <array>
#include <boost/range/iterator_range_core.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "sim/base/hash.h"
#include "sim/base/status.h"
#include "topology/hardware/graph.h"

namespace goodputsim::topology {
namespace {

// Traffic that has reached a switch on its way to one destination.
struct Front {
  int32_t at;
  double weight;
  Duration latency = {};  // Of the cables so far.
};

void MergeFronts(std::vector<Front>& fronts) {
  if (fronts.size() < 2) return;
  // By weight too: symmetric switches then add in the same order, and get the same bits to fold.
  std::ranges::sort(fronts, {},
                    [](const Front& front) { return std::pair(front.at, front.weight); });
  size_t kept = 0;
  for (const Front front : fronts) {
    if (kept > 0 && fronts[kept - 1].at == front.at) {
      fronts[kept - 1].weight += front.weight;
      fronts[kept - 1].latency = std::max(fronts[kept - 1].latency, front.latency);
    } else {
      fronts[kept++] = front;
    }
  }
  fronts.resize(kept);
}

class GraphRouter final : public Router {
 public:
  explicit GraphRouter(const RouterInputs& inputs)
      : inputs_(inputs), wiring_(*inputs.wiring), graph_(wiring_) {
    if (wiring_.torus.empty() || HasRemovedCables(wiring_)) {
      tables_ = std::vector<Table>(wiring_.switches.size());
      return;
    }
    coordinates_.resize(wiring_.switches.size());
    for (int i = 0; i < std::ssize(coordinates_); ++i) {
      for (int axis = 0, rest = i; axis < std::ssize(wiring_.torus);
           rest /= wiring_.torus[axis++]) {
        coordinates_[i][axis] = rest % wiring_.torus[axis];
      }
    }
  }

  std::vector<Trunk> Trunks() const override {
    std::vector<Trunk> trunks;
    for (const Bundle& bundle : graph_.bundles()) {
      trunks.push_back({.bytes_per_s = bundle.bytes_per_s,
                        .cable = graph_.CablesOf(bundle)[0],
                        .cables = bundle.count});
    }
    return trunks;
  }

  std::string TrunkName(int trunk, bool reversed) const override {
    const Bundle& bundle = graph_.bundles()[trunk];
    return absl::StrCat(wiring_.switches[reversed ? bundle.b : bundle.a].name, "/",
                        wiring_.switches[reversed ? bundle.a : bundle.b].name);
  }

  Duration Hash(int from, int to, uint64_t hash, double weight,
                std::vector<sim::LinkShare>& shares) const override {
    Duration latency = inputs_.hop_latency;
    if (from == to) return latency;
    const Destination destination = DestinationAt(to);
    for (int at = from; at != to;) {
      hash = StableHash(hash);
      const int index = DrawCable(NextArcs(at, destination), hash);
      const Cable& cable = wiring_.cables[index];
      shares.push_back({inputs_.LinkOf(index, cable.a != at), weight});
      at = cable.a == at ? cable.b : cable.a;
      latency += LatencyOf(index);
    }
    return latency;
  }

  std::vector<Duration> HashAll(std::span<const HashedPairs> all, LinkLoads& loads) const override {
    std::vector<Duration> latencies;
    for (const HashedPairs& pairs : all) {
      Duration& latency = latencies.emplace_back();
      ConnectionBatches batches(pairs.connections_per_pair(), true);
      const std::vector<LeafEnds> senders = pairs.SendingLeaves();
      for (const LeafEnds to : pairs.ReceivingLeaves()) {
        ForwardingTables tables(*this, to[0].leaf);
        for (const LeafEnds from : senders) {
          if (from[0].leaf == to[0].leaf) continue;
          batches.ForEach(from, to, [&](auto hashes, auto weights) {
            latency = std::max(latency, tables.Forward(from[0].leaf, hashes, weights));
          });
        }
        tables.LayOn(loads);
      }
    }
    return latencies;
  }

  Duration Spread(int from, int to, double weight,
                  std::vector<sim::LinkShare>& shares) const override {
    if (from == to) return inputs_.hop_latency;
    return Flow({{from, weight}}, to, shares);
  }

  Duration SpreadAll(std::span<const Terminal> senders, std::span<const Terminal> receivers,
                     LinkLoads& loads) const override {
    std::vector<Terminal> sorted(receivers.begin(), receivers.end());
    std::ranges::stable_sort(sorted, {}, &Terminal::leaf);
    std::vector<double> by_domain(1 +
                                  std::max(std::ranges::max(senders, {}, &Terminal::domain).domain,
                                           std::ranges::max(sorted, {}, &Terminal::domain).domain));
    Duration latency = inputs_.hop_latency;
    std::vector<sim::LinkShare> shares;
    for (auto first = sorted.begin(), last = first; first != sorted.end(); first = last) {
      double received = 0;
      for (; last != sorted.end() && last->leaf == first->leaf; ++last) {
        received += last->weight;
        by_domain[last->domain] += last->weight;
      }
      std::vector<Front> sources;
      for (const Terminal& sender : senders) {
        const double weight = sender.weight * Remainder(received, by_domain[sender.domain]);
        if (weight == 0 || sender.leaf == first->leaf) continue;
        if (sources.empty() || sources.back().at != sender.leaf)
          sources.push_back({sender.leaf, 0});
        sources.back().weight += weight;
      }
      if (!sources.empty()) latency = std::max(latency, Flow(sources, first->leaf, shares));
      loads.Take(shares);
      for (auto receiver = first; receiver != last; ++receiver) by_domain[receiver->domain] = 0;
    }
    return latency;
  }

 private:
  struct Table {
    std::once_flag filled;
    std::vector<uint16_t> distances;
  };
  struct Destination {
    int at;
    const uint16_t* distances;  // Null on an intact torus.
  };
  using Arcs = absl::InlinedVector<int32_t, 64>;

  // Hash for many connections to one destination: each switch on their way lists its cables once.
  class ForwardingTables {
   public:
    ForwardingTables(const GraphRouter& router, int to)
        : router_(router), destination_(router.DestinationAt(to)) {}

    Duration Forward(int from, std::span<const uint64_t> hashes, std::span<const double> weights) {
      const Choices start = ChoicesAt(from);
      Duration longest;
      for (size_t i = 0; i < hashes.size(); ++i) {
        uint64_t hash = hashes[i];
        Duration latency = router_.inputs_.hop_latency;
        for (Choices choices = start; choices.count > 0;) {
          hash = StableHash(hash);
          const size_t hop = Draw(choices, hash);
          hops_[hop].load += weights[i];
          latency += hops_[hop].latency;
          if (!hops_[hop].next) {
            const Choices next = ChoicesAt(hops_[hop].to);  // This moves the hops.
            hops_[hop].next = next;
          }
          choices = hops_[hop].next.value_or(Choices());
        }
        longest = std::max(longest, latency);
      }
      return longest;
    }

    void LayOn(LinkLoads& loads) const {
      for (const Hop& hop : hops_) {
        if (hop.load > 0) loads.Add(hop.link, hop.load);
      }
    }

   private:
    // A stretch of the hops, which is empty at the destination.
    struct Choices {
      uint32_t first = 0;
      uint32_t count = 0;
    };
    struct Hop {
      LinkId link;
      int32_t to;
      bool alive;
      Duration latency;
      std::optional<Choices> next = {};
      double load = 0;
    };

    size_t Draw(Choices choices, uint64_t hash) const {
      if (choices.count == 1) return choices.first;
      for (;; hash = StableHash(hash)) {
        const size_t hop = choices.first + hash % choices.count;
        if (hops_[hop].alive) return hop;
      }
    }

    Choices ChoicesAt(int at) {
      if (at == destination_.at) return {};
      Choices& choices = choices_[at];
      if (choices.count > 0) return choices;
      choices.first = static_cast<uint32_t>(hops_.size());
      for (const int32_t arc : router_.NextArcs(at, destination_)) {
        for (const int index : router_.graph_.CablesOf(router_.BundleOf(arc))) {
          const Cable& cable = router_.wiring_.cables[index];
          hops_.push_back({router_.inputs_.LinkOf(index, cable.a != at),
                           cable.a == at ? cable.b : cable.a, cable.bytes_per_s > 0,
                           router_.LatencyOf(index)});
          ++choices.count;
        }
      }
      return choices;
    }

    const GraphRouter& router_;
    Destination destination_;
    absl::flat_hash_map<int32_t, Choices> choices_;  // By switch.
    std::vector<Hop> hops_;
  };

  // With the switch behind it.
  Duration LatencyOf(int cable) const {
    return inputs_.hop_latency +
           (wiring_.cable_latencies.empty() ? Duration() : wiring_.cable_latencies[cable]);
  }

  Destination DestinationAt(int to) const {
    if (tables_.empty()) return {to, nullptr};
    Table& table = tables_[to];
    std::call_once(table.filled, [&] { table.distances = graph_.Distances(to); });
    return {to, table.distances.data()};
  }

  int Distance(size_t from, const Destination& to) const {
    if (to.distances != nullptr) return to.distances[from];
    int distance = 0;
    for (size_t axis = 0; axis < wiring_.torus.size(); ++axis) {
      const int apart = std::abs(coordinates_[from][axis] - coordinates_[to.at][axis]);
      distance += std::min(apart, wiring_.torus[axis] - apart);
    }
    return distance;
  }

  Arcs NextArcs(int at, const Destination& to) const {
    const SwitchGraph::Graph& graph = graph_.graph();
    const int distance = Distance(at, to);
    Arcs arcs;
    for (const auto arc : boost::make_iterator_range(out_edges(static_cast<uint32_t>(at), graph))) {
      if (Distance(target(arc, graph), to) < distance) arcs.push_back(graph[arc].id);
    }
    GOODPUT_CHECK(!arcs.empty());
    return arcs;
  }

  const Bundle& BundleOf(int32_t arc) const { return graph_.bundles()[arc / 2]; }

  // One of the arcs' live cables, each as likely as another.
  int DrawCable(const Arcs& arcs, uint64_t hash) const {
    uint64_t count = 0;
    for (const int32_t arc : arcs) count += BundleOf(arc).count;
    for (;; hash = StableHash(hash)) {
      auto drawn = static_cast<int32_t>(hash % count);
      const int32_t* arc = arcs.data();
      while (drawn >= BundleOf(*arc).count) drawn -= BundleOf(*arc++).count;
      const int cable = graph_.CablesOf(BundleOf(*arc))[drawn];
      if (wiring_.cables[cable].bytes_per_s > 0) return cable;
    }
  }

  // Takes the traffic that detours over its first cable.
  std::vector<Front> Detour(const std::vector<Front>& sources, int to,
                            std::vector<sim::LinkShare>& shares) const {
    const SwitchGraph::Graph& graph = graph_.graph();
    const auto group_of = [&](auto index) { return static_cast<int>(index) / wiring_.group_size; };
    std::vector<Front> fronts;
    for (const Front& source : sources) {
      Arcs global;
      double bytes_per_s = 0;
      for (const auto arc :
           boost::make_iterator_range(out_edges(static_cast<uint32_t>(source.at), graph))) {
        if (group_of(source.at) == group_of(to) ||
            group_of(target(arc, graph)) == group_of(source.at))
          continue;
        global.push_back(graph[arc].id);
        bytes_per_s += BundleOf(global.back()).bytes_per_s;
      }
      const double detoured = global.empty() ? 0 : inputs_.detour_share * source.weight;
      if (detoured < source.weight) fronts.push_back({source.at, source.weight - detoured});
      for (const int32_t arc : global) {
        const Bundle& bundle = BundleOf(arc);
        const double weight = detoured * (bundle.bytes_per_s / bytes_per_s);
        shares.push_back({inputs_.LinkOf(arc / 2, arc % 2 == 1), weight});
        fronts.push_back(
            {arc % 2 == 1 ? bundle.a : bundle.b, weight, bundle.latency + inputs_.hop_latency});
      }
    }
    return fronts;
  }

  // Moves all the sources' traffic to `to`, the farthest first, so that each switch is split once.
  Duration Flow(std::vector<Front> sources, int to, std::vector<sim::LinkShare>& shares) const {
    if (inputs_.detour_share > 0) sources = Detour(sources, to, shares);
    const Destination destination = DestinationAt(to);
    std::vector<std::vector<Front>> by_distance(1);
    for (const Front& source : sources) {
      const size_t distance = Distance(source.at, destination);
      if (distance >= by_distance.size()) by_distance.resize(distance + 1);
      by_distance[distance].push_back(source);
    }
    for (size_t distance = by_distance.size() - 1; distance > 0; --distance) {
      MergeFronts(by_distance[distance]);
      for (const Front& front : by_distance[distance]) {
        const Arcs arcs = NextArcs(front.at, destination);
        double bytes_per_s = 0;
        for (const int32_t arc : arcs) bytes_per_s += BundleOf(arc).bytes_per_s;
        for (const int32_t arc : arcs) {
          const Bundle& bundle = BundleOf(arc);
          const double weight = front.weight * (bundle.bytes_per_s / bytes_per_s);
          shares.push_back({inputs_.LinkOf(arc / 2, arc % 2 == 1), weight});
          by_distance[distance - 1].push_back(
              {arc % 2 == 1 ? bundle.a : bundle.b, weight,
               front.latency + bundle.latency + inputs_.hop_latency});
        }
      }
    }
    return std::ranges::max(by_distance[0], {}, &Front::latency).latency + inputs_.hop_latency;
  }

  RouterInputs inputs_;
  const Wiring& wiring_;
  SwitchGraph graph_;
  mutable std::vector<Table> tables_;            // By destination.
  std::vector<std::array<int, 3>> coordinates_;  // By switch.
};

}  // namespace

bool NeedsSearch(const Wiring& wiring) {
  return wiring.clos.empty() && (wiring.torus.empty() || HasRemovedCables(wiring));
}

std::unique_ptr<Router> MakeGraphRouter(const RouterInputs& inputs) {
  return std::make_unique<GraphRouter>(inputs);
}

}  // namespace goodputsim::topology
