// TiledTraffic::Reduce: puts together one tile of each class.
#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/base/hash.h"
#include "sim/executor/simulate.h"
#include "workloads/step/tiled_traffic.h"

namespace goodputsim::workloads {

class TiledTraffic::Reducer {
 public:
  Reducer(const TiledTraffic& tiled, std::span<const sim::Rank> ranks)
      : tiled_(tiled), tile_(*tiled.tile_), ranks_(ranks) {}

  ReducedStep Reduce() && {
    ListClasses();
    ListLinks();
    step_.workload.programs = tile_.workload.programs;
    step_.workload.transfers = tile_.workload.transfers;
    for (size_t type = 0; type < classes_.size(); ++type) AddTile(type);
    auto spanning = tiled_.spanning_.begin();
    for (size_t group = 0; group < tile_.spans.size(); ++group) {
      if (tile_.spans[group]) AddSpanning(group, **spanning++);
    }
    step_.routed.usage = tiled_.usage_;
    DropUncontendedLinks(step_.routed.traffic);
    return std::move(step_);
  }

 private:
  struct TileClass {
    int32_t tile = 0;
    int32_t count = 0;
  };

  void ListClasses() {
    absl::flat_hash_map<uint64_t, size_t> types;
    for (int tile = 0; tile < tile_.count; ++tile) {
      const uint64_t hash = StableHash(tiled_.surroundings_[tile], tiled_.HashRanks(tile, ranks_));
      const auto [entry, added] = types.try_emplace(hash, classes_.size());
      if (added) classes_.push_back({tile});
      ++classes_[entry->second].count;
    }
  }

  // Each class's own links, and then those that they share and that can fill.
  void ListLinks() {
    const std::span<const sim::Link> all = tiled_.cluster_.links();
    std::vector<sim::Link> links;
    links.reserve(classes_.size() * tiled_.tile_links());
    for (const TileClass& one : classes_) {
      for (int position = 0; position < tiled_.tile_links(); ++position)
        links.push_back(all[Index(tiled_.LinkAt({one.tile, position}))]);
    }
    const auto share = [&](int32_t link) {
      if (all[link].can_bind && shared_.try_emplace(link, MakeId<LinkId>(links.size())).second)
        links.push_back(all[link]);
    };
    for (const sim::Traffic& routed : tiled_.routed_) {
      const sim::FlowSystem& system = routed.system;
      for (size_t route = 0; route < system.route_count(); ++route) {
        for (const sim::LinkShare& one : system.shares(MakeId<sim::RouteId>(route))) {
          if (!tiled_.node_links_.Holds(one.link)) share(static_cast<int32_t>(one.link));
        }
      }
    }
    for (const auto& group : tiled_.spanning_) {
      for (const SpanningRoute& route : group->routes) {
        for (const TileShare& one : SharesOf(route, -1)) share(one.link.position);
      }
    }
    step_.routed.traffic.system = sim::FlowSystem(std::move(links));
  }

  static std::span<const TileShare> SharesOf(const SpanningRoute& route, int32_t tile) {
    const auto found = std::ranges::equal_range(route.shares, tile, {},
                                                [](const TileShare& one) { return one.link.tile; });
    return {found.begin(), found.end()};
  }
  LinkId OwnLink(size_t type, int32_t position) const {
    return MakeId<LinkId>(type * tiled_.tile_links() + position);
  }
  int32_t next_route() const {
    return static_cast<int32_t>(step_.routed.traffic.system.route_count());
  }

  void AddMembers(size_t group, size_t type) {
    for (const auto [rank, port] : tile_.workload.MembersOf(group))
      step_.workload.members.push_back({MakeId<RankId>(type * tile_.ranks() + Index(rank)), port});
  }

  void AddTile(size_t type) {
    const auto [tile, count] = classes_[type];
    for (int rank = 0; rank < tile_.ranks(); ++rank) {
      step_.workload.ranks.push_back(ranks_.empty() ? tile_.workload.ranks[rank]
                                                    : ranks_[tile_.RankOf(tile, rank)]);
      step_.workload.ranks.back().count = count;
    }
    for (size_t group = 0; group < tile_.spans.size(); ++group) {
      if (tile_.spans[group]) continue;
      AddMembers(group, type);
      step_.workload.EndGroup();
    }
    const sim::Traffic& routed = tiled_.routed_[tiled_.routed_as_[tile]];
    const int32_t first_route = next_route();
    for (size_t route = 0; route < routed.system.route_count(); ++route) {
      const auto id = MakeId<sim::RouteId>(route);
      shares_.clear();
      for (const sim::LinkShare& share : routed.system.shares(id)) {
        const TileLink link = tiled_.Locate(share.link);
        if (link.tile >= 0) {
          shares_.push_back({OwnLink(type, link.position), share.weight});
        } else if (const auto shared = shared_.find(link.position); shared != shared_.end()) {
          shares_.push_back({shared->second, share.weight * count});
        }
      }
      step_.routed.traffic.system.Add(shares_, first_route + routed.system.owner(id),
                                      routed.system.solo_rate(id));
    }
    AddTransfers(routed, first_route);
  }

  void AddSpanning(size_t group, const SpanningGroup& spanning) {
    for (size_t type = 0; type < classes_.size(); ++type) AddMembers(group, type);
    step_.workload.EndGroup();
    const int32_t first_route = next_route();
    for (const SpanningRoute& route : spanning.routes) {
      shares_.clear();
      for (const TileShare& share : SharesOf(route, -1))
        shares_.push_back({shared_.at(share.link.position), share.weight});
      for (size_t type = 0; type < classes_.size(); ++type) {
        for (const TileShare& share : SharesOf(route, route.like[classes_[type].tile]))
          shares_.push_back({OwnLink(type, share.link.position), share.weight});
      }
      step_.routed.traffic.system.Add(shares_, first_route, route.solo_rate);
    }
    AddTransfers(spanning.traffic, first_route);
  }

  // Appends the groups of `part`, whose routes have been added.
  void AddTransfers(const sim::Traffic& part, int32_t first_route) {
    sim::Traffic& traffic = step_.routed.traffic;
    for (const sim::Range transfers : part.group_transfers)
      traffic.group_transfers.push_back(transfers.MovedBy(sim::NextIndex(traffic.transfers)));
    for (sim::RoutedTransfer routed : part.transfers) {
      routed.phases = routed.phases.MovedBy(sim::NextIndex(traffic.phases));
      traffic.transfers.push_back(routed);
    }
    for (sim::Phase phase : part.phases) {
      phase.route = MakeId<sim::RouteId>(first_route + Index(phase.route));
      traffic.phases.push_back(phase);
    }
  }

  const TiledTraffic& tiled_;
  const Tile& tile_;
  std::span<const sim::Rank> ranks_;
  std::vector<TileClass> classes_;
  absl::flat_hash_map<int32_t, LinkId> shared_;
  std::vector<sim::LinkShare> shares_;
  ReducedStep step_;
};

ReducedStep TiledTraffic::Reduce(std::span<const sim::Rank> ranks) const {
  return Reducer(*this, ranks).Reduce();
}

}  // namespace goodputsim::workloads
