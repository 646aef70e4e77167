#include "topology/cluster/likeness.h"

#include <bit>

#include "sim/base/hash.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {
namespace {

// A route crosses a trunk of a tree if just one of its ends lies below it.
uint64_t HashBottlenecksAbove(const ClusterParts& parts, int32_t leaf) {
  uint64_t hash = StableHash(parts.switch_islands[leaf]);
  int32_t first_trunk = 0;
  int32_t group = leaf;
  for (const ClosTier& tier : parts.wiring.clos) {
    if (tier.parents.empty()) break;
    const Trunk& trunk = parts.trunks[first_trunk + group];
    if (trunk.can_bind)
      hash = StableHash(hash, first_trunk + group, RoundedBits(trunk.bytes_per_s));
    first_trunk += tier.groups;
    group = tier.parents[group];
  }
  return hash;
}

}  // namespace

NodeLinks::NodeLinks(const Cluster& cluster)
    : scale_up_slots_(cluster.parts().scale_up_slots * cluster.accelerators_per_node()),
      nic_slots_(2 * (cluster.nics_per_node() + cluster.parts().host_pairs)),
      first_nic_link_(cluster.parts().first_nic_link),
      end_(cluster.parts().first_fabric_link) {}

bool IsTree(const Cluster& cluster) { return !cluster.parts().wiring.clos.empty(); }

std::vector<uint64_t> HashNodes(const Cluster& cluster, Likeness likeness) {
  const ClusterParts& parts = cluster.parts();
  const Wiring& wiring = parts.wiring;
  const bool by_bottlenecks = likeness == Likeness::kSameBottlenecks && IsTree(cluster);
  std::vector<uint64_t> leaves(by_bottlenecks ? wiring.clos.front().groups : 0);
  for (int32_t leaf = 0; leaf < std::ssize(leaves); ++leaf)
    leaves[leaf] = HashBottlenecksAbove(parts, leaf);

  const int accelerators = cluster.accelerators_per_node();
  const int nics = cluster.nics_per_node();
  const double nic_bytes_per_s = parts.spec.nic.bandwidth.bytes_per_s();
  std::vector<uint64_t> nodes(cluster.nodes());
  for (int node = 0; node < cluster.nodes(); ++node) {
    uint64_t slot = 0;
    const auto add = [&](uint64_t value) { nodes[node] += Scramble(value + ++slot * kHashStep); };
    for (int nic = node * nics; nic < (node + 1) * nics; ++nic) {
      const NicCable& cable = wiring.nic_cables[nic];
      add(by_bottlenecks ? leaves[cable.leaf] : cable.leaf);
      if (cable.bytes_per_s != nic_bytes_per_s)
        nodes[node] += StableHash(slot, std::bit_cast<uint64_t>(cable.bytes_per_s));
    }
    for (int one = 0; cluster.has_faults() && one < accelerators; ++one) {
      const double bytes_per_s = parts.scale_up.bytes_per_s[node * accelerators + one];
      if (bytes_per_s != parts.spec.scale_up.bandwidth.bytes_per_s())
        nodes[node] += StableHash(~one, std::bit_cast<uint64_t>(bytes_per_s));
    }
  }
  return nodes;
}

}  // namespace goodputsim::topology
