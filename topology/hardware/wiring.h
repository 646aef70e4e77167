// The switches and cables of a fabric, in flat arrays. Builders make a Wiring; faults scale its
// cables; routers and the graph read it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/units.h"

namespace goodputsim::topology {

struct Switch {
  std::string name;
  int32_t tier = 0;   // In Wiring::switch_tiers.
  int32_t rail = -1;  // -1 where it serves several.
};

// Bandwidths are per direction, at wire speed, and 0 once removed.
struct NicCable {
  int32_t leaf = 0;  // The switch at the other end.
  double bytes_per_s = 0;
};

struct Cable {
  int32_t a = 0;  // The lower switch, where one is lower.
  int32_t b = 0;
  int32_t tier = 0;  // In Wiring::cable_tiers.
  double bytes_per_s = 0;
};

// One tier of a regular tree of switches. A group is the top of a subtree: one leaf, the spines of
// a pod, and so on. Uplink q of a group leaves its switch q / uplinks and reaches switch
// q % width of the parent group.
struct ClosTier {
  int32_t groups = 0;
  int32_t width = 1;    // Switches in a group.
  int32_t uplinks = 0;  // Per switch.
  int32_t first_switch = 0;
  int32_t first_cable = 0;
  std::vector<int32_t> parents = {};  // By group. Empty at the top.

  int32_t group_uplinks() const { return width * uplinks; }
};

struct Wiring {
  std::vector<Switch> switches;
  std::vector<std::string> switch_tiers;  // "leaf", "spine", ...
  std::vector<NicCable> nic_cables;       // NIC i of node n is at n * nics_per_node + i.
  std::vector<Cable> cables;              // Between switches. Those with the same `a` are adjacent.
  std::vector<std::string> cable_tiers;   // "leaf-spine", ...
  std::vector<Duration> cable_latencies;  // By cable, or empty if none adds any.

  // Whether traffic gains by changing to the receiver's NIC index before it enters the fabric.
  bool has_rails = false;
  // NICs whose switch is part of their node, and which so need no optics.
  int64_t internal_nic_cables = 0;
  // Structure that lets routes come from arithmetic. Either is empty where it does not apply.
  std::vector<ClosTier> clos;
  std::vector<int> torus;  // Switches along each axis, the first axis fastest.
  int group_size = 0;      // A dragonfly's groups are runs of so many switches.

  std::vector<std::string> warnings;
};

bool HasRemovedCables(const Wiring& wiring);

// For each switch, the lowest-numbered of those that it reaches over live cables.
std::vector<int32_t> FindIslands(const Wiring& wiring);

}  // namespace goodputsim::topology
