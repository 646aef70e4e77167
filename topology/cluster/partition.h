// The error for two accelerators that cannot reach each other.
#pragma once

#include "absl/status/status.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {

// Names the removed links and switches on the edge of the smaller side, and the nodes on that side.
absl::Status PartitionError(const ClusterParts& parts, int from, int to);

}  // namespace goodputsim::topology
