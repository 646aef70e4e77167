// A Clos network whose leaves each take one NIC index of many nodes. Traffic that keeps to its rail
// stays on one leaf for as many nodes as the leaf has ports down; the spines join all rails.
#include "topology/fabrics/clos.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {

absl::StatusOr<Wiring> WireRailOptimized(const ClusterSpec& spec) {
  return WireClos(spec, LeafLayout::kByRail);
}

}  // namespace goodputsim::topology
