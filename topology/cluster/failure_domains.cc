#include "topology/cluster/failure_domains.h"

#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {

FailureDomains::FailureDomains(Cluster cluster)
    : cluster_(std::move(cluster)), nodes_by_switch_(switches()) {
  const std::vector<NicCable>& cables = cluster_.parts().wiring.nic_cables;
  for (int nic = 0; nic < std::ssize(cables); ++nic) {
    const auto node = MakeId<NodeId>(nic / cluster_.nics_per_node());
    std::vector<NodeId>& nodes = nodes_by_switch_[cables[nic].leaf];
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
  }
}

int FailureDomains::nodes_per_rack() const { return cluster_.spec().nodes_per_rack; }
int FailureDomains::racks() const { return (cluster_.nodes() - 1) / nodes_per_rack() + 1; }

int FailureDomains::switches() const {
  return static_cast<int>(cluster_.parts().wiring.switches.size());
}

int FailureDomains::cables() const {
  return cluster_.spec().nics() + static_cast<int>(cluster_.parts().wiring.cables.size());
}

FabricPart FailureDomains::Switch(int index) const {
  const Wiring& wiring = cluster_.parts().wiring;
  const auto& found = wiring.switches[index];
  return {found.name, wiring.switch_tiers[found.tier], nodes_by_switch_[index]};
}

FabricPart FailureDomains::Cable(int index) const {
  const int nics = cluster_.spec().nics();
  if (index < nics) {
    return {
        NicName(cluster_.spec(), index), "nic", {MakeId<NodeId>(index / cluster_.nics_per_node())}};
  }
  const Wiring& wiring = cluster_.parts().wiring;
  return {
      CableName(wiring, index - nics), wiring.cable_tiers[wiring.cables[index - nics].tier], {}};
}

absl::StatusOr<int> FailureDomains::FindSwitch(absl::string_view name) const {
  return cluster_.parts().names().FindSwitch(name);
}

absl::StatusOr<int> FailureDomains::FindCable(absl::string_view name) const {
  ASSIGN_OR_RETURN(const NamedLinks links, cluster_.parts().names().FindLinks(name));
  if (links.nic) return *links.nic;
  if (links.accelerator) {
    return BadInput("", name, " is on the scale-up network. Name a cable of the fabric, such as ",
                    NicName(cluster_.spec(), 0), ".");
  }
  return cluster_.spec().nics() + links.cables.front();
}

absl::StatusOr<NodeId> FailureDomains::FindNode(absl::string_view name) const {
  ASSIGN_OR_RETURN(const int node, cluster_.parts().names().FindNode(name));
  return MakeId<NodeId>(node);
}

}  // namespace goodputsim::topology
