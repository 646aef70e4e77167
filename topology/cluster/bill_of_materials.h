// What has to be bought for a cluster's networks. Faults do not change it.
#pragma once

#include <cstdint>

#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

struct BillOfMaterials {
  int64_t nics = 0;
  int64_t switches = 0;
  int64_t cables = 0;             // Those of NICs included.
  int64_t optics = 0;             // Two for each cable that leaves a node.
  int64_t scale_up_switches = 0;  // One for each domain of several accelerators.
};

BillOfMaterials CountMaterials(const Cluster& cluster);

}  // namespace goodputsim::topology
