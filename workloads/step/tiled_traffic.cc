// Sorts tiles into classes, and routes them. reduce_tiles.cc makes a step of them.
#include "workloads/step/tiled_traffic.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/base/hash.h"
#include "workloads/execution/traffic_builder.h"

namespace goodputsim::workloads {
namespace {

// For each hash, the first place that has the same.
std::vector<int32_t> FirstWithSame(std::span<const uint64_t> hashes) {
  absl::flat_hash_map<uint64_t, int32_t> firsts;
  std::vector<int32_t> first(hashes.size());
  for (int32_t i = 0; i < std::ssize(hashes); ++i) {
    const bool repeats = i > 0 && hashes[i] == hashes[i - 1];
    first[i] = repeats ? first[i - 1] : firsts.try_emplace(hashes[i], i).first->second;
  }
  return first;
}

}  // namespace

class TiledTraffic::Router {
 public:
  Router(TiledTraffic& tiled, std::span<const sim::Rank> ranks,
         std::span<const AcceleratorId> placement)
      : tiled_(tiled),
        tile_(*tiled.tile_),
        ranks_(ranks),
        placement_(placement),
        links_(tiled.cluster_.links()) {}

  bool Route(const Network& network, topology::Likeness likeness, const TiledTraffic* before) {
    if (!ListNodes()) return false;
    HashTiles(likeness);
    const std::vector<int32_t> first = FirstWithSame(tiled_.surroundings_);
    std::vector<int> copies(tile_.count);
    for (const int32_t tile : first) ++copies[tile];
    if (2 * std::ranges::count(copies, 0) < tile_.count) return false;

    TrafficBuilder builder(network.cluster, network.library);
    tiled_.routed_as_.resize(tile_.count);
    for (int tile = 0; tile < tile_.count; ++tile) {
      if (first[tile] == tile && !RouteTile(tile, copies[tile], builder)) return false;
      tiled_.surroundings_[tile] = tiled_.routed_as_[tile] = tiled_.routed_as_[first[tile]];
    }
    const bool counts_bytes = likeness == topology::Likeness::kSameSwitches;
    if (counts_bytes) ShareOutBytes(first, copies, builder.link_bytes());
    for (size_t group = 0; group < tile_.spans.size(); ++group) {
      if (!tile_.spans[group]) continue;
      std::shared_ptr<const SpanningGroup> spanning;
      if (before != nullptr && !counts_bytes) spanning = before->spanning_[tiled_.spanning_.size()];
      if (spanning == nullptr || spanning->nodes != HashNodesOf(group))
        spanning = RouteSpanning(group, builder);
      if (spanning == nullptr) return false;
      for (int tile = 0; tile < tile_.count; ++tile)
        tiled_.surroundings_[tile] =
            Scramble(tiled_.surroundings_[tile] * kHashStep + spanning->by_tile[tile]);
      tiled_.spanning_.push_back(std::move(spanning));
    }
    if (builder.wants_messages()) return false;
    if (counts_bytes) tiled_.link_bytes_ = std::move(builder.link_bytes());
    tiled_.algorithms_ = builder.algorithms();
    return true;
  }

 private:
  // False unless the ranks fill nodes in order.
  bool ListNodes() {
    const int per_node = tiled_.cluster_.accelerators_per_node();
    for (int tile = 0; tile < tile_.count; ++tile) {
      for (int node = 0; node < tiled_.tile_nodes_; ++node) {
        const auto places = placement_.subspan(tile_.RankOf(tile, node * per_node), per_node);
        const int id = static_cast<int>(places.front()) / per_node;
        for (int i = 0; i < per_node; ++i) {
          if (static_cast<int>(places[i]) != id * per_node + i) return false;
        }
        tiled_.nodes_.push_back(id);
        tiled_.first_links_[id] = {tile, node * tiled_.node_links_.slots()};
      }
    }
    return true;
  }

  void HashTiles(topology::Likeness likeness) {
    const topology::Cluster& cluster = tiled_.cluster_;
    const std::vector<uint64_t> by_node = HashNodes(cluster, likeness);
    const int per_node = cluster.accelerators_per_node();
    // Where each domain was first met, which shows which of a tile's ranks share one.
    std::vector<TileLink> domains;
    for (int tile = 0; tile < tile_.count; ++tile) {
      uint64_t hash = tiled_.HashRanks(tile, ranks_);
      for (int node = 0; node < tiled_.tile_nodes_; ++node) {
        const int id = tiled_.nodes_[tile * tiled_.tile_nodes_ + node];
        uint64_t pattern = by_node[id];
        for (int i = 0; i < per_node; ++i) {
          const size_t domain = cluster.ScaleUpDomain(MakeId<AcceleratorId>(id * per_node + i));
          if (domain >= domains.size()) domains.resize(2 * domain + 1);
          if (domains[domain].tile != tile) domains[domain] = {tile, node * per_node + i};
          pattern = pattern * kHashStep + domains[domain].position;
        }
        hash = StableHash(hash, pattern);
        node_hashes_.push_back(pattern);
      }
      tiled_.surroundings_.push_back(hash);
    }
  }

  void AddMember(int rank, int in_tile) {
    accelerators_.push_back(placement_[rank]);
    loads_.push_back((ranks_.empty() ? tile_.workload.ranks[in_tile] : ranks_[rank]).load);
  }

  bool AddGroup(size_t group, int copies, TrafficBuilder& builder) {
    const sim::Workload& workload = tile_.workload;
    const absl::Status added = builder.AddGroup({accelerators_, loads_, workload.transfers,
                                                 PostsOf(workload, tiled_.usage_, group), copies});
    accelerators_.clear();
    loads_.clear();
    return added.ok();
  }

  // False also if a detour leads over another tile's links.
  bool RouteTile(int tile, int copies, TrafficBuilder& builder) {
    for (size_t group = 0; group < tile_.spans.size(); ++group) {
      if (tile_.spans[group]) continue;
      for (const sim::Member& member : tile_.workload.MembersOf(group)) {
        const auto rank = static_cast<int>(member.rank);
        AddMember(tile_.RankOf(tile, rank), rank);
      }
      if (!AddGroup(group, copies, builder)) return false;
    }
    sim::Traffic traffic = builder.TakeTraffic();
    // Tiles on other switches still have the same traffic, if none of the links between can fill.
    uint64_t hash = 0;
    for (const sim::Phase& phase : traffic.phases) {
      hash = StableHash(hash, phase.route, RoundedBits(phase.bytes), phase.latency.ticks(),
                        RoundedBits(phase.max_rate.bytes_per_s()));
    }
    for (const sim::RoutedTransfer& routed : traffic.transfers)
      hash = hash * kHashStep + routed.phases.end;
    for (size_t route = 0; route < traffic.system.route_count(); ++route) {
      for (const sim::LinkShare& share : traffic.system.shares(MakeId<sim::RouteId>(route))) {
        const TileLink link = tiled_.Locate(share.link);
        if (tiled_.node_links_.Holds(share.link) && link.tile != tile) return false;
        if (links_[Index(share.link)].can_bind) hash += HashOf(share, link);
      }
      hash = Scramble(hash);
    }
    const auto [entry, added] = routed_.try_emplace(hash, sim::NextIndex(tiled_.routed_));
    if (added) tiled_.routed_.push_back(std::move(traffic));
    tiled_.routed_as_[tile] = entry->second;
    return true;
  }

  uint64_t HashOf(const sim::LinkShare& share, TileLink link) const {
    const uint64_t place = link.tile < 0 ? ~link.position : link.position;
    const uint64_t speed = RoundedBits(links_[Index(share.link)].capacity.bytes_per_s());
    return Scramble(RoundedBits(share.weight) + (speed * kHashStep + place) * kHashStep);
  }

  // The first tile of a class has the bytes of all, and comes before the others.
  void ShareOutBytes(std::span<const int32_t> first, std::span<const int> copies,
                     std::vector<double>& link_bytes) const {
    const topology::NodeLinks& links = tiled_.node_links_;
    for (int tile = 0; tile < tile_.count; ++tile) {
      for (int node = 0; node < tiled_.tile_nodes_; ++node) {
        const int from = tiled_.nodes_[first[tile] * tiled_.tile_nodes_ + node];
        const int to = tiled_.nodes_[tile * tiled_.tile_nodes_ + node];
        for (int slot = 0; slot < links.slots(); ++slot) {
          const double bytes = link_bytes[Index(links.At({from, slot}))];
          link_bytes[Index(links.At({to, slot}))] = from == to ? bytes / copies[tile] : bytes;
        }
      }
    }
  }

  uint64_t HashNodesOf(size_t group) const {
    uint64_t hash = 0;
    for (const sim::Member& member : tile_.workload.MembersOf(group)) {
      const size_t node = Index(member.rank) / tiled_.cluster_.accelerators_per_node();
      for (size_t at = node; at < node_hashes_.size(); at += tiled_.tile_nodes_)
        hash = hash * kHashStep + node_hashes_[at];
    }
    return hash;
  }

  std::shared_ptr<const SpanningGroup> RouteSpanning(size_t group, TrafficBuilder& builder) {
    const std::span<const sim::Member> members = tile_.workload.MembersOf(group);
    // A stage's ranks all lie in one run.
    const int offset = tile_.RankOf(0, static_cast<int>(members.front().rank)) -
                       static_cast<int>(members.front().rank);
    for (int tile = 0; tile < tile_.count; ++tile) {
      for (const sim::Member& member : members) {
        const auto rank = static_cast<int>(member.rank);
        AddMember(offset + tile * tile_.run + rank, rank);
      }
    }
    if (!AddGroup(group, 1, builder)) return nullptr;
    SpanningGroup spanning = {
        builder.TakeTraffic(), {}, HashNodesOf(group), std::vector<uint64_t>(tile_.count)};
    const sim::FlowSystem system = std::exchange(spanning.traffic.system, {});
    for (size_t route = 0; route < system.route_count(); ++route)
      spanning.routes.push_back(Condense(system, MakeId<sim::RouteId>(route), spanning.by_tile));
    return std::make_shared<const SpanningGroup>(std::move(spanning));
  }

  SpanningRoute Condense(const sim::FlowSystem& system, sim::RouteId id,
                         std::vector<uint64_t>& by_tile) {
    std::vector<uint64_t> hashes(tile_.count);
    shares_.clear();
    for (const sim::LinkShare& share : system.shares(id)) {
      const TileLink link = tiled_.Locate(share.link);
      if (link.tile < 0 && !links_[Index(share.link)].can_bind) continue;
      shares_.push_back({link, share.weight});
      if (link.tile >= 0) hashes[link.tile] += HashOf(share, link);
    }
    SpanningRoute route = {FirstWithSame(hashes), {}, system.solo_rate(id)};
    for (const TileShare& share : shares_) {
      if (share.link.tile < 0 || route.like[share.link.tile] == share.link.tile)
        route.shares.push_back(share);
    }
    std::ranges::stable_sort(route.shares, {}, [](const TileShare& one) { return one.link.tile; });
    for (int tile = 0; tile < tile_.count; ++tile)
      by_tile[tile] = by_tile[tile] * kHashStep + hashes[tile];
    return route;
  }

  TiledTraffic& tiled_;
  const Tile& tile_;
  std::span<const sim::Rank> ranks_;
  std::span<const AcceleratorId> placement_;
  std::span<const sim::Link> links_;
  absl::flat_hash_map<uint64_t, uint32_t> routed_;  // By a hash of the traffic.
  std::vector<AcceleratorId> accelerators_;
  std::vector<double> loads_;
  std::vector<uint64_t> node_hashes_;  // Tile by tile.
  std::vector<TileShare> shares_;
};

TiledTraffic::TiledTraffic(std::shared_ptr<const Tile> tile, const topology::Cluster& cluster)
    : tile_(std::move(tile)),
      cluster_(cluster),
      node_links_(cluster),
      tile_nodes_(tile_->ranks() / cluster.accelerators_per_node()),
      first_links_(cluster.nodes()) {}

std::shared_ptr<const TiledTraffic> TiledTraffic::Of(std::shared_ptr<const Tile> tile,
                                                     std::span<const sim::Rank> ranks,
                                                     const Network& network,
                                                     std::span<const AcceleratorId> placement,
                                                     topology::Likeness likeness,
                                                     const TiledTraffic* before) {
  absl::StatusOr<sim::Usage> usage = sim::CountUsage(tile->workload);
  if (!usage.ok()) return nullptr;
  TiledTraffic tiled(std::move(tile), network.cluster);
  tiled.usage_ = *std::move(usage);
  if (!Router(tiled, ranks, placement).Route(network, likeness, before)) return nullptr;
  return std::make_shared<const TiledTraffic>(std::move(tiled));
}

uint64_t TiledTraffic::HashRanks(int tile, std::span<const sim::Rank> ranks) const {
  uint64_t hash = 0;
  for (int first = 0; !ranks.empty() && first < tile_->ranks(); first += tile_->run) {
    const sim::Rank* rank = &ranks[tile_->RankOf(tile, first)];
    for (int i = first; i < first + tile_->run; ++i, ++rank) {
      if (rank->slowdown == 1 && rank->load == tile_->workload.ranks[i].load) continue;
      hash += StableHash(i, std::bit_cast<uint64_t>(rank->slowdown),
                         std::bit_cast<uint64_t>(rank->load));
    }
  }
  return hash;
}

TiledTraffic::TileLink TiledTraffic::Locate(LinkId link) const {
  if (node_links_.Holds(link)) {
    const auto [node, slot] = node_links_.PlaceOf(link);
    const auto [tile, first] = first_links_[node];
    if (tile >= 0) return {tile, first + slot};
  }
  return {-1, static_cast<int32_t>(link)};
}

LinkId TiledTraffic::LinkAt(TileLink link) const {
  const int slots = node_links_.slots();
  return node_links_.At(
      {nodes_[link.tile * tile_nodes_ + link.position / slots], link.position % slots});
}

}  // namespace goodputsim::workloads
