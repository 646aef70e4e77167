// What a Cluster holds. Only the topology layer looks inside.
//
// Solver links come in pairs, outward and then back: first one pair for each accelerator's link to
// its scale-up switch, then one for each NIC, then the router's, and then one for each two sites. A
// host that limits its traffic has a pair after its NICs'. On a mesh, an accelerator has in place
// of its pair one outward link for each place in its domain.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "sim/base/units.h"
#include "sim/network/link.h"
#include "topology/hardware/faults.h"
#include "topology/hardware/names.h"
#include "topology/hardware/scale_up.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"
#include "topology/routing/router.h"

namespace goodputsim::topology {

struct ClusterParts {
  ClusterSpec spec;
  ScaleUpNetwork scale_up;
  Wiring wiring;
  std::vector<Fault> removals;
  std::shared_ptr<const ClusterParts> intact;  // The same without faults. Null if it has none.
  std::unique_ptr<Router> router;
  std::vector<Trunk> trunks;  // Under adaptive routing.
  std::vector<sim::Link> links;
  std::vector<std::string> tier_names;

  // NICs reach each other if they are on the same island. -1 for a removed NIC.
  std::vector<int32_t> nic_islands;
  std::vector<int32_t> switch_islands;

  // A node's NICs are shared evenly: each accelerator splits its traffic over `lanes` lanes, and
  // lane k of its accelerator i runs over NIC lane_nics[i * lanes + k].
  int lanes = 1;
  std::vector<int32_t> lane_nics;

  int scale_up_slots = 2;  // The links of an accelerator.
  int host_pairs = 0;      // 1 if hosts have a limit.
  int first_nic_link = 0;
  int first_fabric_link = 0;
  int first_site_link = 0;
  Duration nic_latency;  // With the overhead at both ends.

  bool hashes() const { return spec.fabric.routing == Routing::kEcmp; }
  static LinkId ScaleUpLink(int accelerator, bool inward) {
    return MakeId<LinkId>(2 * accelerator + (inward ? 1 : 0));
  }
  bool is_mesh() const { return spec.scale_up.mesh_links > 0; }
  // For two accelerators of one domain.
  LinkId MeshLink(int from, int to) const {
    return MakeId<LinkId>(from * scale_up_slots + to - scale_up.starts[scale_up.domains[to]]);
  }
  // The accelerator at the far end, or -1 if the slot is not in use.
  int MeshPeer(LinkId link) const;
  LinkId NicLink(int nic, bool inward) const {
    const int hosts_before = host_pairs > 0 ? nic / spec.nics_per_node() : 0;
    return MakeId<LinkId>(first_nic_link + 2 * (nic + hosts_before) + (inward ? 1 : 0));
  }
  LinkId HostLink(int node, bool inward) const {
    return MakeId<LinkId>(Index(NicLink((node + 1) * spec.nics_per_node() - 1, inward)) + 2);
  }
  // A host's link has the capacity of this limit. Traffic under another weighs accordingly.
  Bandwidth host_capacity() const {
    return spec.nic.host_limit.value_or(spec.sites.host_limit.value_or(Bandwidth::Unlimited()));
  }
  // The weight on a host's link of a unit of traffic.
  double HostWeight(bool between_sites) const {
    const auto& limit = between_sites ? spec.sites.host_limit : spec.nic.host_limit;
    return limit ? host_capacity().bytes_per_s() / limit->bytes_per_s() : 0;
  }
  int SiteOf(int accelerator) const {
    return accelerator / (spec.nodes_per_site() * spec.accelerators_per_node);
  }
  LinkId SiteLink(int from, int to) const {
    const auto [low, high] = std::minmax(from, to);
    return MakeId<LinkId>(first_site_link + high * (high - 1) + 2 * low + (from > to ? 1 : 0));
  }
  bool Joined(int nic, int other) const {
    return nic_islands[nic] >= 0 && nic_islands[nic] == nic_islands[other];
  }

  // Made when first needed.
  const NameIndex& names() const {
    std::call_once(names_made_, [&] { names_ = std::make_unique<NameIndex>(spec, wiring); });
    return *names_;
  }

 private:
  mutable std::once_flag names_made_;
  mutable std::unique_ptr<NameIndex> names_;
};

// Names the removed links and switches on the edge of the smaller side, and the nodes on that side.
absl::Status PartitionError(const ClusterParts& parts, int from, int to);

}  // namespace goodputsim::topology
