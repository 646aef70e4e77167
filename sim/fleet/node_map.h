// Which accelerators are free. It is cheap to copy, so that a scheduler can plan on paper.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/fleet/scheduler_rules.h"

namespace goodputsim::sim {

// Whole nodes, or a part of one.
struct Allocation {
  int64_t accelerators() const { return std::ssize(nodes) * each; }
  friend bool operator==(const Allocation&, const Allocation&) = default;

  std::vector<int32_t> nodes = {};  // Ascending.
  int32_t each = 0;
};

class NodeMap {
 public:
  // The levels must outlive it.
  NodeMap(int nodes, int per_node, std::span<const NodeLevel> levels);

  void Take(const Allocation& allocation);
  void Release(const Allocation& allocation);
  // Nothing more can be placed on a node until each Block has had its Unblock.
  void Block(int node);
  void Unblock(int node);

  int nodes() const { return static_cast<int>(nodes_.size()); }
  int per_node() const { return per_node_; }
  // All that follows leaves out blocked nodes.
  int FreeOn(int node) const { return nodes_[node].blocks > 0 ? 0 : nodes_[node].unheld; }
  int64_t free_accelerators() const { return free_; }
  int whole_nodes() const { return counts_[per_node_]; }
  // Whole nodes, by group.
  std::span<const int32_t> WholeIn(size_t level) const {
    return std::span(in_groups_).subspan(FirstGroupOf(level), levels_[level].nodes.size());
  }
  // The fewest free accelerators of a node that has at least so many, or 0.
  int TightestFit(int accelerators) const;
  // From `from` on, the first node that has exactly so many free, or that has not. Else nodes().
  int NextWith(int free, int from) const { return Next(free, from, 0); }
  int NextWithout(int free, int from) const { return Next(free, from, ~uint64_t{0}); }

 private:
  struct Node {
    int16_t unheld = 0;
    int16_t blocks = 0;
  };

  size_t FirstGroupOf(size_t level) const;
  int Next(int free, int from, uint64_t flip) const;
  void Change(int node, int unheld, int blocks);

  int per_node_;
  size_t words_;
  std::span<const NodeLevel> levels_;
  std::vector<Node> nodes_;
  // Both by the number of free accelerators: a bit for each node, and how many are set.
  std::vector<uint64_t> bits_;
  std::vector<int32_t> counts_;
  std::vector<int32_t> in_groups_;  // Level after level.
  int64_t free_ = 0;
};

}  // namespace goodputsim::sim
