#include "sim/fleet/node_map.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/base/status.h"

namespace goodputsim::sim {

NodeLevel NodeLevel::Of(std::vector<int32_t> group_of_node) {
  NodeLevel level = {std::move(group_of_node), {}};
  level.nodes.resize(std::ranges::max(level.group_of_node) + 1);
  for (int32_t node = 0; node < std::ssize(level.group_of_node); ++node)
    level.nodes[level.group_of_node[node]].push_back(node);
  return level;
}

NodeMap::NodeMap(int nodes, int per_node, std::span<const NodeLevel> levels)
    : per_node_(per_node),
      words_((nodes + 63) / 64),
      levels_(levels),
      nodes_(nodes),
      bits_((per_node + 1) * words_),
      counts_(per_node + 1),
      in_groups_(FirstGroupOf(levels.size())) {
  counts_[0] = nodes;
  for (int node = 0; node < nodes; ++node) {
    bits_[node / 64] |= uint64_t{1} << (node % 64);
    Change(node, per_node, 0);
  }
}

size_t NodeMap::FirstGroupOf(size_t level) const {
  size_t first = 0;
  for (const NodeLevel& lower : levels_.first(level)) first += lower.nodes.size();
  return first;
}

void NodeMap::Change(int node, int unheld, int blocks) {
  const int before = FreeOn(node);
  Node& state = nodes_[node];
  state.unheld = static_cast<int16_t>(state.unheld + unheld);
  state.blocks = static_cast<int16_t>(state.blocks + blocks);
  GOODPUT_CHECK(state.unheld >= 0 && state.unheld <= per_node_);
  const int after = FreeOn(node);
  for (const int free : {before, after})
    bits_[free * words_ + node / 64] ^= uint64_t{1} << node % 64;
  --counts_[before];
  ++counts_[after];
  free_ += after - before;
  const int gained = (after == per_node_ ? 1 : 0) - (before == per_node_ ? 1 : 0);
  int32_t* groups = in_groups_.data();
  for (const NodeLevel& level : levels_) {
    groups[level.group_of_node[node]] += gained;
    groups += level.nodes.size();
  }
}

void NodeMap::Take(const Allocation& allocation) {
  for (const int node : allocation.nodes) Change(node, -allocation.each, 0);
}

void NodeMap::Release(const Allocation& allocation) {
  for (const int node : allocation.nodes) Change(node, allocation.each, 0);
}

void NodeMap::Block(int node) { Change(node, 0, 1); }
void NodeMap::Unblock(int node) { Change(node, 0, -1); }

int NodeMap::TightestFit(int accelerators) const {
  for (int free = accelerators; free <= per_node_ && free <= free_; ++free) {
    if (counts_[free] > 0) return free;
  }
  return 0;
}

int NodeMap::Next(int free, int from, uint64_t flip) const {
  uint64_t mask = ~uint64_t{0} << from % 64;
  for (size_t word = from / 64; word < words_; ++word, mask = ~uint64_t{0}) {
    const uint64_t bits = (bits_[free * words_ + word] ^ flip) & mask;
    if (bits != 0) return std::min(nodes(), static_cast<int>(word) * 64 + std::countr_zero(bits));
  }
  return nodes();
}

}  // namespace goodputsim::sim
