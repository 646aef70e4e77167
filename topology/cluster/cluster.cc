#include "topology/cluster/cluster.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {

Cluster::Cluster(std::shared_ptr<const ClusterParts> parts)
    : parts_(std::move(parts)),
      domains_(parts_->scale_up.domains),
      first_nic_link_(MakeId<LinkId>(parts_->first_nic_link)),
      first_fabric_link_(MakeId<LinkId>(parts_->first_fabric_link)) {}

int Cluster::accelerators() const { return parts_->spec.accelerators(); }
int Cluster::nodes() const { return parts_->spec.nodes; }
int Cluster::accelerators_per_node() const { return parts_->spec.accelerators_per_node; }
int Cluster::nics_per_node() const { return parts_->spec.nics_per_node(); }

Bandwidth Cluster::scale_up_bandwidth() const { return parts_->spec.scale_up.bandwidth; }
Duration Cluster::scale_up_latency() const { return parts_->spec.scale_up.latency; }
Bandwidth Cluster::nic_bandwidth() const {
  return Bandwidth(parts_->spec.NicPayloadRate(parts_->spec.nic.bandwidth.bytes_per_s()));
}
Duration Cluster::nic_gap() const { return parts_->spec.nic.gap; }
bool Cluster::scale_up_reduces() const { return parts_->spec.scale_up.reduces; }
bool Cluster::fabric_reduces() const { return parts_->spec.fabric.reduces; }

bool Cluster::has_faults() const { return parts_->intact != nullptr; }
Cluster Cluster::Intact() const { return Cluster(has_faults() ? parts_->intact : parts_); }
const ClusterSpec& Cluster::spec() const { return parts_->spec; }
const std::vector<std::string>& Cluster::warnings() const { return parts_->wiring.warnings; }

std::span<const sim::Link> Cluster::links() const { return parts_->links; }
const std::vector<std::string>& Cluster::tier_names() const { return parts_->tier_names; }

LinkPlace Cluster::PlaceOf(LinkId link) const {
  const ClusterParts& parts = *parts_;
  const int id = static_cast<int>(link);
  const bool upward = id % 2 == 0;
  if (id < parts.first_nic_link) return {0, -1, id / 2, upward};
  if (id < parts.first_fabric_link) {
    const int nic = (id - parts.first_nic_link) / 2;
    return {1, nic % nics_per_node(), nic, upward};
  }
  const int index = (id - parts.first_fabric_link) / 2;
  const Cable& cable = parts.wiring.cables[parts.hashes() ? index : parts.trunks[index].cable];
  return {2 + cable.tier, parts.wiring.switches[cable.a].rail, index, upward};
}

std::string Cluster::LinkName(LinkId link) const {
  const LinkPlace place = PlaceOf(link);
  const char* direction = place.upward ? " out" : " in";
  if (place.tier == 0) return absl::StrCat(AcceleratorName(spec(), place.position), direction);
  if (place.tier == 1) return absl::StrCat(NicName(spec(), place.position), direction);
  return parts_->hashes() ? CableName(parts_->wiring, place.position, !place.upward)
                          : parts_->router->TrunkName(place.position, !place.upward);
}

}  // namespace goodputsim::topology
