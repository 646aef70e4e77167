#include "topology/cluster/cluster.h"

#include <string>
#include <utility>
#include <vector>

#include "topology/cluster/parts.h"
#include "topology/cluster/passage.h"

namespace goodputsim::topology {

Cluster::Cluster(std::shared_ptr<const ClusterParts> parts)
    : parts_(std::move(parts)),
      domains_(parts_->scale_up.domains),
      first_nic_link_(MakeId<LinkId>(parts_->first_nic_link)),
      first_fabric_link_(MakeId<LinkId>(parts_->first_fabric_link)),
      has_host_links_(parts_->host_pairs > 0) {}

int Cluster::accelerators() const { return parts_->spec.accelerators(); }
int Cluster::nodes() const { return parts_->spec.nodes; }
int Cluster::accelerators_per_node() const { return parts_->spec.accelerators_per_node; }
int Cluster::nics_per_node() const { return parts_->spec.nics_per_node(); }

Bandwidth Cluster::scale_up_bandwidth() const { return parts_->spec.scale_up.bandwidth; }
Duration Cluster::scale_up_latency() const { return parts_->spec.scale_up.latency; }
Bandwidth Cluster::nic_bandwidth() const {
  return parts_->spec.nic.bandwidth.Scaled(parts_->spec.nic.efficiency);
}
Bandwidth Cluster::WindowRate(bool between_sites, Duration latency) const {
  const double window = between_sites ? spec().sites.window_bytes : spec().nic.window_bytes;
  return Bandwidth(parts_->lanes * window / (2 * latency.seconds()));
}
bool Cluster::changes_rail() const { return ChangesRail(*parts_); }
int Cluster::SiteOf(AcceleratorId accelerator) const {
  return parts_->SiteOf(static_cast<int>(accelerator));
}
Duration Cluster::nic_gap() const { return parts_->spec.nic.gap; }
bool Cluster::scale_up_reduces() const { return parts_->spec.scale_up.reduces; }
bool Cluster::fabric_reduces() const { return parts_->spec.fabric.reduces; }

absl::StatusOr<int> Cluster::FindNode(absl::string_view name) const {
  return parts_->names().FindNode(name);
}
std::string Cluster::NameOfNode(int node) const { return NodeName(spec(), node); }

bool Cluster::has_faults() const { return parts_->intact != nullptr; }
Cluster Cluster::Intact() const { return Cluster(has_faults() ? parts_->intact : parts_); }
const ClusterSpec& Cluster::spec() const { return parts_->spec; }
const std::vector<std::string>& Cluster::warnings() const { return parts_->wiring.warnings; }

std::span<const sim::Link> Cluster::links() const { return parts_->links; }
const std::vector<std::string>& Cluster::tier_names() const { return parts_->tier_names; }

}  // namespace goodputsim::topology
