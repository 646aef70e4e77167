// The fabric of a Slurm topology.conf. The tree form says only what is below each switch, so the
// cables are inferred: a node deals its NICs to its leaves in turn, and a switch has enough uplinks
// for its tier's ratio, shared equally among its parents. The block form describes scale-up domains
// and no switches; its blocks are joined by a rail-optimized fabric.
#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/base/status.h"
#include "topology/fabrics/assembly.h"
#include "topology/fabrics/fabrics.h"
#include "topology/hardware/names.h"

namespace goodputsim::topology {
namespace {

absl::Status AttachNodesToLeaves(const ClusterSpec& spec, Wiring& wiring) {
  std::vector<std::vector<int>> leaves(spec.nodes);
  for (int leaf = 0; leaf < std::ssize(spec.fabric.tree); ++leaf) {
    for (const int node : spec.fabric.tree[leaf].nodes) leaves[node].push_back(leaf);
  }
  for (int node = 0; node < spec.nodes; ++node) {
    const std::vector<int>& own = leaves[node];
    GOODPUT_CHECK(!own.empty());
    if (std::ssize(own) > spec.nics_per_node()) {
      return BadInput("cluster.nic.count", NodeName(spec, node), " is under ", own.size(),
                      " switches, and needs a NIC for each. Use ", own.size(), " or more.");
    }
    wiring.has_rails |= own.size() > 1;
    for (int nic = 0; nic < spec.nics_per_node(); ++nic) {
      wiring.nic_cables.push_back({own[nic % own.size()], spec.nic.bandwidth.bytes_per_s()});
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Wiring> WireSlurm(const ClusterSpec& spec) {
  const std::vector<TreeSwitchSpec>& tree = spec.fabric.tree;
  if (tree.empty()) return WireRailOptimized(spec);

  Wiring wiring;
  std::vector<std::vector<int>> parents(tree.size());
  int tiers = 1;
  for (int i = 0; i < std::ssize(tree); ++i) {
    int tier = 0;
    for (const int child : tree[i].switches) {
      tier = std::max(tier, wiring.switches[child].tier + 1);
      parents[child].push_back(i);
    }
    wiring.switches.push_back({tree[i].name, tier});
    tiers = std::max(tiers, tier + 1);
  }
  NameTreeTiers(tiers, wiring);
  RETURN_IF_ERROR(AttachNodesToLeaves(spec, wiring));

  std::vector<double> cables_down(tree.size());
  for (const NicCable& cable : wiring.nic_cables) ++cables_down[cable.leaf];
  for (int i = 0; i < std::ssize(tree); ++i) {
    const int tier = wiring.switches[i].tier;
    const double uplinks = cables_down[i] / RatioAt(spec.fabric, tier);
    for (const int parent : parents[i]) {
      const auto count = static_cast<int64_t>(
          std::ceil(uplinks / static_cast<double>(parents[i].size()) * (1 - 1e-12)));
      RETURN_IF_ERROR(CheckCableCount(std::ssize(wiring.cables) + count));
      wiring.cables.insert(wiring.cables.end(), count,
                           {i, parent, tier, spec.nic.bandwidth.bytes_per_s()});
      cables_down[parent] += static_cast<double>(count);
    }
  }
  WarnOfUnusedRatios(spec.fabric, wiring);
  if (spec.fabric.tiers > 0 || !spec.fabric.down_ports.empty()) {
    wiring.warnings.emplace_back(
        "cluster.fabric.tiers and down_ports have no effect: the Slurm file gives the switches.");
  }
  return wiring;
}

}  // namespace goodputsim::topology
