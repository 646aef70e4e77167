// A separate Clos network for each NIC index. Traffic changes rail in the scale-up network alone.
#include "sim/base/status.h"
#include "topology/fabrics/clos.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {

absl::StatusOr<Wiring> WireRailOnly(const ClusterSpec& spec) {
  const int domain = spec.scale_up.domain;
  if (spec.nics_per_node() > 1 && domain > 0 && domain < spec.accelerators_per_node) {
    return BadInput("cluster.scale_up.domain", "a rail_only fabric needs the scale-up network to ",
                    "join all rails, but a domain of ", domain, " is less than a node. Use ",
                    spec.accelerators_per_node, ", or the kind rail_optimized.");
  }
  if (!spec.fabric.pxn) {
    return BadInput("cluster.fabric.pxn",
                    "on a rail_only fabric, traffic can change rail only through the scale-up "
                    "network. Set pxn to true, or use the kind rail_optimized.");
  }
  return WireClos(spec, LeafLayout::kTreePerRail);
}

}  // namespace goodputsim::topology
