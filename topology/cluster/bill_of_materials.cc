#include "topology/cluster/bill_of_materials.h"

#include "topology/cluster/parts.h"

namespace goodputsim::topology {

BillOfMaterials CountMaterials(const Cluster& cluster) {
  const Wiring& wiring = cluster.parts().wiring;
  const ScaleUpNetwork& scale_up = cluster.parts().scale_up;
  BillOfMaterials bill;
  bill.nics = std::ssize(wiring.nic_cables);
  bill.switches = std::ssize(wiring.switches);
  bill.cables = bill.nics + std::ssize(wiring.cables);
  bill.optics = 2 * (bill.cables - wiring.internal_nic_cables);
  for (int i = 0; i < scale_up.switches(); ++i) {
    if (scale_up.starts[i + 1] - scale_up.starts[i] > 1) ++bill.scale_up_switches;
  }
  return bill;
}

}  // namespace goodputsim::topology
