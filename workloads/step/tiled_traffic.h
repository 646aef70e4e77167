// Folding by construction. Tiles (workloads/training/tile.h) whose nodes the fabric treats alike
// have the same traffic, so only one of each class is routed. Groups that span the tiles are routed
// in full, and split the classes wherever they load the tiles' own links differently.
//
// The reduced step has one tile of each class, with links of its own. On a link of the fabric, its
// flows weigh as much as the whole class's. Like sim/executor/folding.h, which then folds it
// further, that changes no rate.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "topology/cluster/likeness.h"
#include "workloads/execution/execution.h"
#include "workloads/training/tile.h"

namespace goodputsim::workloads {

struct ReducedStep {
  sim::Workload workload;
  RoutedTraffic routed;  // Without link_bytes and algorithms.
};

class TiledTraffic {
 public:
  // Null if too few tiles are alike, or if they cannot be routed, which RouteTraffic then explains.
  // `ranks` are the job's, or empty if all tiles have the first one's. `before` may be the same job
  // with fewer faults, whose routes serve again where their nodes are unchanged.
  static std::shared_ptr<const TiledTraffic> Of(std::shared_ptr<const Tile> tile,
                                                std::span<const sim::Rank> ranks,
                                                const Network& network,
                                                std::span<const AcceleratorId> placement,
                                                topology::Likeness likeness,
                                                const TiledTraffic* before = nullptr);

  // The step with these `ranks`, whose speeds need not be those that it was routed with.
  ReducedStep Reduce(std::span<const sim::Rank> ranks) const;

  // Payload, by LinkId. Only for tiles on the same switches.
  const std::vector<double>& link_bytes() const { return link_bytes_; }
  const std::vector<sim::AlgorithmUse>& algorithms() const { return algorithms_; }

 private:
  class Router;
  class Reducer;

  // A tile's links are numbered node by node.
  struct TileLink {
    int32_t tile = -1;  // -1 for a link of no tile.
    int32_t position = 0;
  };
  struct TileShare {
    TileLink link;  // Of no tile: the position is the LinkId.
    double weight = 0;
  };
  // A route of a spanning group.
  struct SpanningRoute {
    std::vector<int32_t> like;      // By tile: the first that the route loads in the same way.
    std::vector<TileShare> shares;  // Of those first tiles and of no tile, sorted by tile.
    Bandwidth solo_rate;
  };
  struct SpanningGroup {
    sim::Traffic traffic;  // Without its system.
    std::vector<SpanningRoute> routes;
    uint64_t nodes = 0;             // A hash of its members' nodes.
    std::vector<uint64_t> by_tile;  // A hash of how all its routes load the tile.
  };

  TiledTraffic(std::shared_ptr<const Tile> tile, const topology::Cluster& cluster);
  uint64_t HashRanks(int tile, std::span<const sim::Rank> ranks) const;
  TileLink Locate(LinkId link) const;
  LinkId LinkAt(TileLink link) const;
  int tile_links() const { return tile_nodes_ * node_links_.slots(); }

  std::shared_ptr<const Tile> tile_;
  topology::Cluster cluster_;
  topology::NodeLinks node_links_;
  int tile_nodes_;
  std::vector<int32_t> nodes_;          // Tile by tile.
  std::vector<TileLink> first_links_;   // By node.
  std::vector<uint32_t> routed_as_;     // By tile, in routed_.
  std::vector<uint64_t> surroundings_;  // By tile: a hash of all its traffic.
  std::vector<sim::Traffic> routed_;    // Of the groups that stay within a tile.
  std::vector<std::shared_ptr<const SpanningGroup>> spanning_;
  sim::Usage usage_;
  std::vector<double> link_bytes_;
  std::vector<sim::AlgorithmUse> algorithms_;
};

}  // namespace goodputsim::workloads
