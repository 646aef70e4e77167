// Figures from the graph of a cluster's fabric. The scale-up network plays no part in them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/progress.h"
#include "sim/base/units.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

struct SwitchTierCount {
  std::string name;
  int64_t switches = 0;
  int64_t used_ports = 0;  // On its fullest switch.
  std::string first = {};  // Names.
  std::string last = {};
};

struct CableTierCount {
  std::string name;
  int64_t cables = 0;
  double bytes_per_s = 0;  // Of all of them, after faults.
  std::string first = {};  // Names.
  std::string last = {};
};

std::vector<SwitchTierCount> CountSwitchTiers(const Cluster& cluster);
// Starts with the NICs' cables.
std::vector<CableTierCount> CountCableTiers(const Cluster& cluster);

// The maximum flow, one way and at wire speed, from the first half of the nodes to the rest. On a
// torus it is the least over the axes. Where the halves would split a subtree of a Clos network and
// so hide its uplinks, the cut at that subtree's edge counts too, scaled from its smaller side to
// half of the nodes. So three leaves at 4:1 give a quarter of the full bisection, as four do. With
// sites, it is what joins half of them to the rest.
Bandwidth BisectionBandwidth(const Cluster& cluster);

struct HopCounts {
  // fractions[n]: the share of connected pairs of NICs on different nodes whose shortest path
  // crosses n switches. Empty if there are no such pairs.
  std::vector<double> fractions;
  bool sampled = false;  // From some of the leaves, on a very large fabric.
};

HopCounts CountHops(const Cluster& cluster, const ProgressCallback& progress = {});

// The nodes and switches in Graphviz's language, with parallel cables as one labelled edge.
std::string ToGraphviz(const Cluster& cluster);

}  // namespace goodputsim::topology
