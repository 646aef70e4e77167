// A fabric as a scheduler sees it: nodes in groups below a leaf, those in groups below a spine, and
// so on. Switches that serve the same nodes, as a leaf for each rail does, make one group. A
// fabric that is no tree has only its switches' groups, a dragonfly's groups, and the whole.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

class SwitchLevels {
 public:
  explicit SwitchLevels(Cluster cluster);

  // From the leaves up, each node's group, numbered from 0. The last level is the whole cluster.
  const std::vector<std::vector<int32_t>>& groups_of_nodes() const { return levels_; }

  // Whether a job on these nodes can have traffic through it. Both count as in FailureDomains.
  bool SwitchCarries(int number, std::span<const int32_t> nodes) const;
  bool CableCarries(int number, std::span<const int32_t> nodes) const;

 private:
  // How many of the nodes are below the switch.
  int64_t CountBelow(int number, std::span<const int32_t> nodes) const;

  Cluster cluster_;
  std::vector<std::vector<int32_t>> levels_;
  std::vector<int32_t> group_of_switch_;  // At the level of its tier, or -1 if it serves no node.
};

}  // namespace goodputsim::topology
