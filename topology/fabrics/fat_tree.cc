// A Clos network whose leaves take consecutive NICs, so that a node's NICs share a leaf.
#include "topology/fabrics/clos.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {

absl::StatusOr<Wiring> WireFatTree(const ClusterSpec& spec) {
  return WireClos(spec, LeafLayout::kByNode);
}

}  // namespace goodputsim::topology
