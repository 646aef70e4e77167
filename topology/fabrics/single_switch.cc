// Every NIC on one switch with as many ports as that takes: the network of the textbooks.
#include "topology/fabrics/assembly.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {

absl::StatusOr<Wiring> WireSingleSwitch(const ClusterSpec& spec) {
  Wiring wiring;
  wiring.switch_tiers = {"switch"};
  AddSwitches("switch", 0, 1, wiring);
  wiring.nic_cables.assign(spec.nics(), {0, spec.nic.bandwidth.bytes_per_s()});
  wiring.clos = {{.groups = 1}};
  return wiring;
}

}  // namespace goodputsim::topology
