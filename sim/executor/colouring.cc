#include "sim/executor/colouring.h"

#include <bit>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "sim/base/hash.h"

namespace goodputsim::sim {
namespace {

// A colour is a 64-bit hash. A vertex adds up the colours around it, so their order is irrelevant.
using Colours = std::vector<uint64_t>;

// A neighbour's colour as seen along an edge, whose label is a port, a position or a weight.
uint64_t Along(uint64_t label, uint64_t colour) { return Scramble(colour + label * kHashStep + 1); }

uint64_t ColourOf(const Phase& phase) {
  return StableHash(RoundedBits(phase.bytes), phase.latency.ticks(),
                    RoundedBits(phase.max_rate.bytes_per_s()));
}

size_t CountDistinct(const Colours& colours) {
  absl::flat_hash_set<uint64_t> distinct;
  for (size_t i = 0; i < colours.size(); ++i) {
    if (i == 0 || colours[i] != colours[i - 1]) distinct.insert(colours[i]);
  }
  return distinct.size();
}

class Refinement {
 public:
  Refinement(const Workload& workload, const Traffic& traffic)
      : workload_(workload), traffic_(traffic) {
    for (const Rank& rank : workload.ranks) {
      ranks_.push_back(StableHash(rank.program, std::bit_cast<uint64_t>(rank.slowdown),
                                  std::bit_cast<uint64_t>(rank.load)));
    }
  }

  std::optional<Colouring> Run() {
    constexpr int kMostSweeps = 48;
    if (traffic_.connections.empty() && CountDistinct(ranks_) * 2 > ranks_.size())
      return std::nullopt;
    ColourByKind();
    const size_t actors = ranks_.size() + connections_.size();
    size_t classes = 0;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      Sweep();
      const size_t actor_classes = CountDistinct(ranks_) + CountDistinct(connections_);
      if (actor_classes * 2 > actors) break;
      const size_t now =
          actor_classes + CountDistinct(groups_) + CountDistinct(routes_) + CountDistinct(links_);
      if (now == classes) {
        return Colouring{PartitionBy(ranks_), PartitionBy(groups_), PartitionBy(connections_),
                         PartitionBy(routes_), PartitionBy(links_)};
      }
      classes = now;
    }
    return std::nullopt;
  }

 private:
  void ColourByKind() {
    groups_.reserve(traffic_.group_transfers.size());
    for (const Range& transfers : traffic_.group_transfers) {
      uint64_t colour = 0;
      for (const RoutedTransfer& routed : transfers.Of(traffic_.transfers)) {
        colour = StableHash(colour, routed.transfer);
        for (const Phase& phase : routed.phases.Of(traffic_.phases))
          colour = Along(ColourOf(phase), colour);
      }
      groups_.push_back(colour);
    }
    for (const Connection& connection : traffic_.connections) {
      connections_.push_back(Along(connection.messages, ColourOf(connection.message)));
    }
    routes_.reserve(traffic_.system.route_count());
    for (size_t f = 0; f < traffic_.system.route_count(); ++f) {
      routes_.push_back(
          Scramble(RoundedBits(traffic_.system.solo_rate(MakeId<RouteId>(f)).bytes_per_s())));
    }
    for (const Link& link : traffic_.system.links()) {
      links_.push_back(Scramble(RoundedBits(link.capacity.bytes_per_s())));
    }
  }

  // Down from the ranks to the links and back up, so that one sweep carries a difference both ways.
  void Sweep() {
    for (size_t g = 0; g < groups_.size(); ++g) {
      uint64_t sum = Scramble(groups_[g]);
      for (const Member& member : workload_.MembersOf(g))
        sum += Along(member.port, ranks_[Index(member.rank)]);
      groups_[g] = sum;
      ForEachPartOf(
          g, [&](uint64_t label, uint64_t& part) { part = Scramble(part) + Along(label, sum); });
    }
    for (size_t c = 0; c < connections_.size(); ++c)
      RouteOf(c) = Along(connections_[c], RouteOf(c));
    MixLinks();
    MixConnections();
    for (uint64_t& rank : ranks_) rank = Scramble(rank);
    for (size_t g = 0; g < groups_.size(); ++g) {
      uint64_t sum = Scramble(groups_[g]);
      ForEachPartOf(g, [&](uint64_t label, uint64_t& part) { sum += Along(label, part); });
      groups_[g] = sum;
      for (const Member& member : workload_.MembersOf(g))
        ranks_[Index(member.rank)] += Along(member.port, sum);
    }
  }

  // Visits the routes of a group's phases, by position, and its connections, by transfer.
  template <typename Visit>
  void ForEachPartOf(size_t group, Visit visit) {
    uint64_t label = 0;
    for (const RoutedTransfer& routed : traffic_.group_transfers[group].Of(traffic_.transfers)) {
      for (const Phase& phase : routed.phases.Of(traffic_.phases))
        visit(++label, routes_[Index(phase.route)]);
      ++label;
      for (uint32_t c = routed.connections.begin; c < routed.connections.end; ++c)
        visit(label, connections_[c]);
    }
  }

  uint64_t& RouteOf(size_t c) { return routes_[Index(traffic_.connections[c].message.route)]; }

  void MixConnections() {
    Colours before = connections_;
    for (size_t c = 0; c < before.size(); ++c) before[c] = Along(RouteOf(c), before[c]);
    for (size_t c = 0; c < connections_.size(); ++c) {
      connections_[c] = Scramble(before[c]);
      for (const Input& input : traffic_.connections[c].inputs.Of(traffic_.inputs)) {
        connections_[c] += Along(input.lead, before[input.connection]);
      }
    }
  }

  void MixLinks() {
    for (uint64_t& link : links_) link = Scramble(link);
    for (size_t f = 0; f < routes_.size(); ++f) {
      for (const LinkShare& share : traffic_.system.shares(MakeId<RouteId>(f))) {
        links_[Index(share.link)] += Along(RoundedBits(share.weight), routes_[f]);
      }
    }
    for (size_t f = 0; f < routes_.size(); ++f) {
      uint64_t sum = Scramble(routes_[f]);
      for (const LinkShare& share : traffic_.system.shares(MakeId<RouteId>(f))) {
        sum += Along(RoundedBits(share.weight), links_[Index(share.link)]);
      }
      routes_[f] = sum;
    }
  }

  const Workload& workload_;
  const Traffic& traffic_;
  Colours ranks_;
  Colours groups_;
  Colours connections_;
  Colours routes_;
  Colours links_;
};

}  // namespace

Partition PartitionBy(const Colours& colours) {
  Partition partition;
  partition.class_of.reserve(colours.size());
  absl::flat_hash_map<uint64_t, uint32_t> classes;
  uint32_t type = 0;
  for (size_t i = 0; i < colours.size(); ++i) {
    if (i == 0 || colours[i] != colours[i - 1]) {
      type = classes.try_emplace(colours[i], NextIndex(partition.first)).first->second;
    }
    if (type == partition.first.size()) {
      partition.first.push_back(static_cast<uint32_t>(i));
      partition.size.push_back(0);
    }
    partition.class_of.push_back(type);
    ++partition.size[type];
  }
  return partition;
}

std::optional<Colouring> FindClasses(const Workload& workload, const Traffic& traffic) {
  return Refinement(workload, traffic).Run();
}

}  // namespace goodputsim::sim
