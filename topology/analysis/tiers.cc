#include <algorithm>
#include <vector>

#include "topology/analysis/analysis.h"
#include "topology/cluster/parts.h"
#include "topology/hardware/names.h"

namespace goodputsim::topology {

std::vector<SwitchTierCount> CountSwitchTiers(const Cluster& cluster) {
  const Wiring& wiring = cluster.parts().wiring;
  std::vector<int64_t> ports(wiring.switches.size());
  for (const NicCable& cable : wiring.nic_cables) ++ports[cable.leaf];
  for (const Cable& cable : wiring.cables) {
    ++ports[cable.a];
    ++ports[cable.b];
  }
  std::vector<SwitchTierCount> tiers;
  tiers.reserve(wiring.switch_tiers.size());
  for (const std::string& name : wiring.switch_tiers) tiers.push_back({name});
  for (size_t i = 0; i < ports.size(); ++i) {
    SwitchTierCount& tier = tiers[wiring.switches[i].tier];
    tier.last = wiring.switches[i].name;
    if (tier.switches++ == 0) tier.first = tier.last;
    tier.used_ports = std::max(tier.used_ports, ports[i]);
  }
  return tiers;
}

std::vector<CableTierCount> CountCableTiers(const Cluster& cluster) {
  const ClusterSpec& spec = cluster.spec();
  const Wiring& wiring = cluster.parts().wiring;
  std::vector<CableTierCount> tiers = {
      {"nic", spec.nics(), 0, NicName(spec, 0), NicName(spec, spec.nics() - 1)}};
  for (const NicCable& cable : wiring.nic_cables) tiers[0].bytes_per_s += cable.bytes_per_s;
  for (int t = 0; t < std::ssize(wiring.cable_tiers); ++t) {
    CableTierCount tier{wiring.cable_tiers[t]};
    int last = 0;
    for (int i = 0; i < std::ssize(wiring.cables); ++i) {
      if (wiring.cables[i].tier != t) continue;
      if (tier.cables++ == 0) tier.first = CableName(wiring, i);
      tier.bytes_per_s += wiring.cables[i].bytes_per_s;
      last = i;
    }
    if (tier.cables == 0) continue;
    tier.last = CableName(wiring, last);
    tiers.push_back(tier);
  }
  return tiers;
}

}  // namespace goodputsim::topology
