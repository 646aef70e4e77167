#include "sim/fleet/placement.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace goodputsim::sim {
namespace {

// Free nodes that lie together: a run from its first node, or those of a group.
struct Room {
  int32_t where = 0;
  int32_t size = 0;
};

// Empties the rooms that it takes from, and cuts each down to what it takes.
std::vector<Room> ChooseRooms(std::vector<Room>& rooms, int32_t needed) {
  std::vector<Room> chosen;
  while (needed > 0) {
    Room* best = rooms.data();
    for (Room& room : rooms) {
      const bool better = best->size >= needed ? room.size >= needed && room.size < best->size
                                               : room.size > best->size;
      if (better) best = &room;
    }
    chosen.push_back({best->where, std::min(needed, best->size)});
    needed -= std::exchange(best->size, 0);
  }
  return chosen;
}

void PlaceInRuns(const NodeMap& map, int32_t needed, std::vector<int32_t>& nodes) {
  std::vector<Room> runs;
  runs.reserve(64);
  for (int first = map.NextWith(map.per_node(), 0); first < map.nodes();) {
    const int end = map.NextWithout(map.per_node(), first);
    // Once a run holds the job, only a tighter one matters.
    const bool has_fit = !runs.empty() && runs.back().size >= needed;
    if (!has_fit) {
      runs.push_back({first, end - first});
    } else if (end - first >= needed && end - first < runs.back().size) {
      runs.back() = {first, end - first};
    }
    if (end - first == needed) break;
    first = map.NextWith(map.per_node(), end);
  }
  std::vector<Room> chosen = ChooseRooms(runs, needed);
  std::ranges::sort(chosen, {}, &Room::where);
  for (const Room& run : chosen) {
    for (int32_t i = 0; i < run.size; ++i) nodes.push_back(run.where + i);
  }
}

// The group of this level with the fewest free nodes that are enough, or -1.
int32_t FullestWithRoom(const NodeMap& map, size_t level, int32_t needed) {
  const std::span<const int32_t> free = map.WholeIn(level);
  int32_t best = -1;
  for (int32_t group = 0; group < std::ssize(free); ++group) {
    if (free[group] >= needed && (best < 0 || free[group] < free[best])) best = group;
  }
  return best;
}

void PlaceBelow(const PlacementRules& rules, const NodeMap& map, size_t level, Room group,
                std::vector<int32_t>& nodes) {
  const NodeLevel& leaves = rules.levels.front();
  std::vector<Room> rooms;
  for (int32_t leaf = 0; leaf < std::ssize(leaves.nodes); ++leaf) {
    if (rules.levels[level].group_of_node[leaves.nodes[leaf].front()] == group.where)
      rooms.push_back({leaf, map.WholeIn(0)[leaf]});
  }
  for (Room leaf : ChooseRooms(rooms, group.size)) {
    for (const int32_t node : leaves.nodes[leaf.where]) {
      if (map.FreeOn(node) == map.per_node() && leaf.size-- > 0) nodes.push_back(node);
    }
  }
}

void PlaceInTree(const PlacementRules& rules, const NodeMap& map, int32_t needed,
                 std::vector<int32_t>& nodes) {
  size_t level = 0;
  while (FullestWithRoom(map, level, needed) < 0) ++level;
  PlaceBelow(rules, map, level, {FullestWithRoom(map, level, needed), needed}, nodes);
}

int32_t PieceOf(const Demand& demand) {
  return demand.segment > 0 ? std::min(demand.segment, demand.nodes) : demand.nodes;
}

size_t LevelOfBlocks(const PlacementRules& rules, int32_t piece) {
  size_t level = 0;
  const auto holds = [&](const std::vector<int32_t>& block) { return std::ssize(block) >= piece; };
  while (level + 1 < rules.levels.size() && std::ranges::none_of(rules.levels[level].nodes, holds))
    ++level;
  return level;
}

int64_t NodesInWholePieces(const PlacementRules& rules, const NodeMap& map, const Demand& demand) {
  const int32_t piece = PieceOf(demand);
  int64_t nodes = 0;
  for (const int32_t free : map.WholeIn(LevelOfBlocks(rules, piece))) nodes += free / piece * piece;
  return nodes;
}

void PlaceInBlocks(const PlacementRules& rules, NodeMap map, const Demand& demand,
                   std::vector<int32_t>& nodes) {
  const int32_t piece = PieceOf(demand);
  const size_t level = LevelOfBlocks(rules, piece);
  while (std::ssize(nodes) < demand.nodes) {
    Allocation taken = {.each = demand.each};
    PlaceBelow(rules, map, level, {FullestWithRoom(map, level, piece), piece}, taken.nodes);
    map.Take(taken);
    nodes.insert(nodes.end(), taken.nodes.begin(), taken.nodes.end());
  }
}

int64_t FreeHosts(const NodeMap& map, const Demand& demand) {
  return std::ranges::count_if(demand.hosts.first(demand.nodes),
                               [&](int32_t node) { return map.FreeOn(node) >= demand.each; });
}

}  // namespace

bool Fits(const PlacementRules& rules, const NodeMap& map, const Demand& demand) {
  if (demand.accelerators() > map.free_accelerators()) return false;
  if (!demand.hosts.empty()) return FreeHosts(map, demand) == demand.nodes;
  if (demand.nodes == 1) return map.TightestFit(demand.each) > 0;
  return demand.nodes <= map.whole_nodes() &&
         (rules.kind != PlacementRules::Kind::kBlock ||
          demand.nodes <= NodesInWholePieces(rules, map, demand));
}

Allocation Place(const PlacementRules& rules, const NodeMap& map, const Demand& demand) {
  Allocation allocation = {.each = demand.each};
  std::vector<int32_t>& nodes = allocation.nodes;
  nodes.reserve(demand.nodes);
  const int tightest = map.TightestFit(demand.each);
  if (!demand.hosts.empty()) {
    nodes.assign(demand.hosts.begin(), demand.hosts.begin() + demand.nodes);
  } else if (demand.each < map.per_node() &&
             (tightest < map.per_node() || rules.kind == PlacementRules::Kind::kBestFit)) {
    nodes = {map.NextWith(tightest, 0)};
  } else if (rules.kind == PlacementRules::Kind::kBestFit) {
    PlaceInRuns(map, demand.nodes, nodes);
  } else if (rules.kind == PlacementRules::Kind::kTree) {
    PlaceInTree(rules, map, demand.nodes, nodes);
  } else {
    PlaceInBlocks(rules, map, demand, nodes);
  }
  if (!std::ranges::is_sorted(nodes)) std::ranges::sort(nodes);
  return allocation;
}

int64_t UsableAccelerators(const PlacementRules& rules, const NodeMap& map, const Demand& demand) {
  if (!demand.hosts.empty()) return FreeHosts(map, demand) * demand.each;
  // On a single node, what is free will be a part of the job's.
  if (map.nodes() == 1) return map.free_accelerators();
  if (demand.each < map.per_node()) return Fits(rules, map, demand) ? map.free_accelerators() : 0;
  if (rules.kind != PlacementRules::Kind::kBlock) return int64_t{map.whole_nodes()} * demand.each;
  return NodesInWholePieces(rules, map, demand) * demand.each;
}

}  // namespace goodputsim::sim
