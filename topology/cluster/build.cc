#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/cluster/cluster.h"
#include "topology/cluster/parts.h"
#include "topology/fabrics/fabrics.h"
#include "topology/routing/clos_router.h"
#include "topology/routing/graph_router.h"

namespace goodputsim::topology {
namespace {

absl::Status CheckSize(const ClusterSpec& spec) {
  if (spec.nodes < 1 || spec.accelerators_per_node < 1) {
    return BadInput("cluster.nodes", "a cluster needs at least one node with one accelerator.");
  }
  const int per_node = std::max(spec.accelerators_per_node, spec.nics_per_node());
  if (int64_t{spec.nodes} * per_node <= kMaxAccelerators) return absl::OkStatus();
  return BadInput("cluster.nodes", FormatCount(spec.nodes), " nodes have more than ",
                  FormatCount(kMaxAccelerators),
                  " accelerators or NICs, which is the limit. Use at most ",
                  FormatCount(kMaxAccelerators / per_node), " nodes.");
}

absl::Status AddRouter(ClusterParts& parts) {
  const Wiring& wiring = parts.wiring;
  if (NeedsSearch(wiring) && std::ssize(wiring.switches) > kMaxSearchedSwitches) {
    return BadInput("cluster.fabric", "this fabric has ", FormatCount(std::ssize(wiring.switches)),
                    " switches, but only trees and intact tori may have more than ",
                    FormatCount(kMaxSearchedSwitches), ". Use fewer nodes, or a larger radix.");
  }
  const RouterInputs inputs{&wiring, parts.spec.fabric.hop_latency, parts.first_fabric_link};
  parts.router = wiring.clos.empty() ? MakeGraphRouter(inputs) : MakeClosRouter(inputs);
  if (!parts.hashes()) parts.trunks = parts.router->Trunks();

  parts.switch_islands = FindIslands(wiring);
  parts.nic_islands.reserve(wiring.nic_cables.size());
  for (const NicCable& cable : wiring.nic_cables) {
    parts.nic_islands.push_back(cable.bytes_per_s > 0 ? parts.switch_islands[cable.leaf] : -1);
  }
  return absl::OkStatus();
}

void AddLinks(ClusterParts& parts) {
  const Wiring& wiring = parts.wiring;
  const size_t fabric_pairs = parts.hashes() ? wiring.cables.size() : parts.trunks.size();
  parts.links.reserve(parts.first_fabric_link + 2 * fabric_pairs);
  const auto add_pair = [&](double bytes_per_s, bool can_bind = true) {
    const sim::Link link{Bandwidth(bytes_per_s), can_bind && bytes_per_s > 0};
    parts.links.push_back(link);
    parts.links.push_back(link);
  };
  const double efficiency = parts.spec.nic.efficiency;
  for (const double bytes_per_s : parts.scale_up.bytes_per_s) add_pair(bytes_per_s);
  // A slowed NIC loses the same share under a host's limit as without it.
  const double nominal = parts.spec.nic.bandwidth.bytes_per_s();
  const double limited = parts.spec.NicPayloadRate(nominal) / (nominal * efficiency);
  for (const NicCable& cable : wiring.nic_cables) {
    add_pair(cable.bytes_per_s * efficiency * limited);
  }
  if (parts.hashes()) {
    for (const Cable& cable : wiring.cables) add_pair(cable.bytes_per_s * efficiency);
  }
  for (const Trunk& trunk : parts.trunks) add_pair(trunk.bytes_per_s * efficiency, trunk.can_bind);

  parts.tier_names = {"scale-up", "nic"};
  parts.tier_names.insert(parts.tier_names.end(), wiring.cable_tiers.begin(),
                          wiring.cable_tiers.end());
}

void AddLanes(ClusterParts& parts) {
  const int nics = parts.spec.nics_per_node();
  const int node_lanes = std::lcm(parts.spec.accelerators_per_node, nics);
  parts.lanes = node_lanes / parts.spec.accelerators_per_node;
  for (int lane = 0; lane < node_lanes; ++lane)
    parts.lane_nics.push_back(lane / (node_lanes / nics));
}

// Adds all that follows from the spec and the cables.
absl::StatusOr<Cluster> Complete(std::shared_ptr<ClusterParts> parts) {
  const ClusterSpec& spec = parts->spec;
  parts->first_nic_link = 2 * spec.accelerators();
  parts->first_fabric_link = parts->first_nic_link + 2 * spec.nics();
  parts->nic_latency = spec.nic.latency + spec.nic.overhead.Times(2);
  RETURN_IF_ERROR(AddRouter(*parts));
  AddLinks(*parts);
  AddLanes(*parts);
  return Cluster(std::move(parts));
}

}  // namespace

absl::StatusOr<Cluster> BuildCluster(const ClusterSpec& spec) {
  RETURN_IF_ERROR(CheckSize(spec));
  auto parts = std::make_shared<ClusterParts>();
  parts->spec = spec;
  ASSIGN_OR_RETURN(parts->scale_up, BuildScaleUp(spec));
  ASSIGN_OR_RETURN(parts->wiring, WireFabric(spec));
  if (!parts->hashes() && spec.fabric.connections_per_peer > 1) {
    parts->wiring.warnings.emplace_back(
        "cluster.fabric.connections_per_peer has no effect under adaptive routing.");
  }
  ASSIGN_OR_RETURN(Cluster intact, Complete(parts));
  if (spec.link_faults.empty() && spec.switch_faults.empty()) return intact;
  ASSIGN_OR_RETURN(std::vector<Fault> faults, FindFaults(spec, parts->names(), parts->scale_up));
  return intact.WithFaults(std::move(faults));
}

absl::StatusOr<Cluster> Cluster::WithFaults(std::vector<Fault> faults) const {
  auto parts = std::make_shared<ClusterParts>();
  parts->spec = parts_->spec;
  parts->scale_up = parts_->scale_up;
  parts->wiring = parts_->wiring;
  parts->removals = parts_->removals;
  parts->intact = Intact().parts_;
  for (Fault& removal : ApplyFaults(std::move(faults), parts->wiring, parts->scale_up)) {
    parts->removals.push_back(std::move(removal));
  }
  return Complete(std::move(parts));
}

}  // namespace goodputsim::topology
