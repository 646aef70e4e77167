// The error for two accelerators that cannot reach each other.
#include "topology/cluster/parts.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::topology {
namespace {

// All that one node's NICs still reach.
struct Side {
  int node = 0;
  std::vector<bool> islands = {};
  std::vector<int> nodes = {};
};

Side SideOf(const ClusterParts& parts, int accelerator) {
  const int nics = parts.spec.nics_per_node();
  Side side{accelerator / parts.spec.accelerators_per_node};
  side.islands.resize(parts.wiring.switches.size());
  for (int nic = side.node * nics; nic < (side.node + 1) * nics; ++nic) {
    if (parts.nic_islands[nic] >= 0) side.islands[parts.nic_islands[nic]] = true;
  }
  for (int nic = 0; nic < parts.spec.nics(); ++nic) {
    const int island = parts.nic_islands[nic];
    const bool is_in = nic / nics == side.node || (island >= 0 && side.islands[island]);
    if (is_in && (side.nodes.empty() || side.nodes.back() != nic / nics)) {
      side.nodes.push_back(nic / nics);
    }
  }
  return side;
}

// Nodes without a live NIC are each alone, but are worth naming together.
std::vector<std::string> IsolatedNodeNames(const ClusterParts& parts, const Side& side) {
  const int nics = parts.spec.nics_per_node();
  const auto is_dark = [&](int node) {
    return std::ranges::max(std::span(parts.nic_islands).subspan(Index(node) * nics, nics)) < 0;
  };
  std::vector<std::string> names;
  for (int node = 0; node < parts.spec.nodes; ++node) {
    if (is_dark(side.node) ? is_dark(node) : std::ranges::binary_search(side.nodes, node)) {
      names.push_back(NodeName(parts.spec, node));
    }
  }
  return names;
}

// Whether the removal parts the side from the rest or, if `or_within`, its islands from each other.
bool Borders(const ClusterParts& parts, const Fault& removal, const Side& side, bool or_within) {
  const auto parts_islands = [&](int index) {
    const int a = parts.switch_islands[parts.wiring.cables[index].a];
    const int b = parts.switch_islands[parts.wiring.cables[index].b];
    return side.islands[a] != side.islands[b] || (or_within && a != b && side.islands[a]);
  };
  const auto is_own_nic = [&](int nic) { return nic / parts.spec.nics_per_node() == side.node; };
  const auto is_own_accelerator = [&](int accelerator) {
    return accelerator / parts.spec.accelerators_per_node == side.node;
  };
  return std::ranges::any_of(removal.cables, parts_islands) ||
         std::ranges::any_of(removal.nics, is_own_nic) ||
         std::ranges::any_of(removal.accelerators, is_own_accelerator);
}

// "a, b, c and 12 more"
std::string FirstFew(std::vector<std::string> names) {
  constexpr int kShown = 8;
  const int64_t more = std::ssize(names) - kShown;
  if (more <= 0) return absl::StrJoin(names, ", ");
  names.resize(kShown);
  return absl::StrCat(absl::StrJoin(names, ", "), " and ", FormatCount(more), " more");
}

}  // namespace

absl::Status PartitionError(const ClusterParts& parts, int from, int to) {
  Side small = SideOf(parts, from);
  Side large = SideOf(parts, to);
  if (large.nodes.size() < small.nodes.size()) std::swap(small, large);
  std::string key;
  std::vector<std::string> cut;
  // Sides that overlap are parted by faults near either end.
  const bool overlap = std::ranges::binary_search(small.nodes, large.node);
  for (const Fault& removal : parts.removals) {
    if (!Borders(parts, removal, small, overlap) &&
        !(overlap && Borders(parts, removal, large, true)))
      continue;
    if (cut.empty()) key = removal.key;
    cut.push_back(removal.name);
  }
  const std::string problem = absl::StrCat("the network is partitioned: no route leads from ",
                                           AcceleratorName(parts.spec, from), " to ",
                                           AcceleratorName(parts.spec, to), ". ");
  const std::vector<std::string> nodes = IsolatedNodeNames(parts, small);
  if (cut.empty()) {
    return BadInput(
        "cluster.fabric", problem,
        overlap ? "Their NICs are on separate networks. Join them, or set cluster.fabric.pxn."
                : absl::StrCat("No link joins ", FirstFew(nodes),
                               " to the rest. Add one, or keep the job on one side with "
                               "cluster.placement.nodes."));
  }
  return BadInput(key, problem, "The cut is ", FirstFew(cut),
                  overlap ? "" : absl::StrCat(", which isolates ", FirstFew(nodes)), ". ",
                  cut.size() == 1 ? "Restore it" : "Restore one of them",
                  parts.spec.fabric.pxn ? "" : ", set cluster.fabric.pxn",
                  ", or keep the job off those nodes with cluster.placement.nodes.");
}

}  // namespace goodputsim::topology
