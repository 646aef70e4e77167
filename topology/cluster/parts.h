// What a Cluster holds. Only the topology layer looks inside.
//
// Solver links come in pairs, outward and then back: first one pair for each accelerator's link to
// its scale-up switch, then one for each NIC, then the router's.
#pragma once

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

  int first_nic_link = 0;
  int first_fabric_link = 0;
  Duration nic_latency;  // With the overhead at both ends.

  bool hashes() const { return spec.fabric.routing == Routing::kEcmp; }
  static LinkId ScaleUpLink(int accelerator, bool inward) {
    return MakeId<LinkId>(2 * accelerator + (inward ? 1 : 0));
  }
  LinkId NicLink(int nic, bool inward) const {
    return MakeId<LinkId>(first_nic_link + 2 * nic + (inward ? 1 : 0));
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
