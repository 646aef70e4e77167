#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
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

// What a sprayed packet finds ahead of it at each switch after the first. With the default
// spray_efficiency, it suits the packet simulations of scenarios/validate/congestion.cc.
constexpr double kSprayQueueBytes = 48e3;

absl::Status CheckSize(const ClusterSpec& spec) {
  if (spec.nodes < 1 || spec.accelerators_per_node < 1) {
    return BadInput("cluster.nodes", "a cluster needs at least one node with one accelerator.");
  }
  if (spec.nodes % spec.sites.count != 0) {
    const int below = spec.nodes / spec.sites.count * spec.sites.count;
    return BadInput("cluster.sites.count", FormatCount(spec.nodes), " nodes do not split evenly ",
                    "among ", spec.sites.count, " sites. Use ",
                    below > 0 ? absl::StrCat(below, " or ") : "", below + spec.sites.count,
                    " nodes, or another count.");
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
  const FabricSpec& fabric = parts.spec.fabric;
  RouterInputs inputs{&wiring, fabric.hop_latency, parts.first_fabric_link,
                      fabric.routing == Routing::kValiant ? fabric.detour_share : 0};
  const bool sprays = fabric.routing == Routing::kSpray;
  if (sprays) {
    // A router counts it at every switch, but a path of one switch has nothing to spray over.
    const Duration queueing =
        Duration::Seconds(kSprayQueueBytes / parts.spec.nic.bandwidth.bytes_per_s());
    inputs.hop_latency += queueing;
    parts.nic_latency -= queueing;
  }
  parts.router = wiring.clos.empty() ? MakeGraphRouter(inputs) : MakeClosRouter(inputs);
  if (!parts.hashes()) parts.trunks = parts.router->Trunks();
  for (Trunk& trunk : std::span(parts.trunks).first(sprays ? parts.trunks.size() : 0)) {
    trunk.bytes_per_s *= fabric.spray_efficiency;
    trunk.can_bind = trunk.can_bind || fabric.spray_efficiency < 1;
  }

  parts.switch_islands = FindIslands(wiring);
  parts.nic_islands.reserve(wiring.nic_cables.size());
  for (const NicCable& cable : wiring.nic_cables) {
    parts.nic_islands.push_back(cable.bytes_per_s > 0 ? parts.switch_islands[cable.leaf] : -1);
  }
  return absl::OkStatus();
}

// Each is as slow as its slower end.
void AddMeshLinks(ClusterParts& parts) {
  const std::vector<double>& rates = parts.scale_up.bytes_per_s;
  for (int link = 0; link < parts.first_nic_link; ++link) {
    const int peer = parts.MeshPeer(MakeId<LinkId>(link));
    const double rate = peer < 0 ? 0 : std::min(rates[link / parts.scale_up_slots], rates[peer]);
    parts.links.push_back({Bandwidth(rate / parts.spec.scale_up.mesh_links), rate > 0});
  }
}

void AddLinks(ClusterParts& parts) {
  const ClusterSpec& spec = parts.spec;
  const Wiring& wiring = parts.wiring;
  const size_t fabric_pairs = parts.hashes() ? wiring.cables.size() : parts.trunks.size();
  parts.links.reserve(parts.first_fabric_link + 2 * fabric_pairs);
  // `outward` starts at a switch if `from_switch`, and ends at one if `to_switch`.
  const auto add_pair = [&](double bytes_per_s, bool from_switch = false, bool to_switch = false,
                            bool can_bind = true, int cables = 1) {
    can_bind = can_bind && bytes_per_s > 0;
    parts.links.push_back({Bandwidth(bytes_per_s), can_bind, from_switch, to_switch, cables});
    parts.links.push_back({Bandwidth(bytes_per_s), can_bind, to_switch, from_switch, cables});
  };
  if (parts.is_mesh()) {
    AddMeshLinks(parts);
  } else {
    for (const double bytes_per_s : parts.scale_up.bytes_per_s) add_pair(bytes_per_s);
  }
  const double efficiency = spec.nic.efficiency;
  for (int nic = 0; nic < spec.nics(); ++nic) {
    add_pair(wiring.nic_cables[nic].bytes_per_s * efficiency, false, true);
    if (parts.host_pairs > 0 && (nic + 1) % spec.nics_per_node() == 0)
      add_pair(parts.host_capacity().bytes_per_s());
  }
  if (parts.hashes()) {
    for (const Cable& cable : wiring.cables) add_pair(cable.bytes_per_s * efficiency, true, true);
  }
  for (const Trunk& trunk : parts.trunks)
    add_pair(trunk.bytes_per_s * efficiency, true, true, trunk.can_bind, trunk.cables);
  parts.first_site_link = static_cast<int>(parts.links.size());
  for (int pair = 0; pair < spec.sites.count * (spec.sites.count - 1) / 2; ++pair)
    add_pair(spec.sites.payload_bytes_per_s());

  parts.tier_names = {"scale-up", "nic"};
  parts.tier_names.insert(parts.tier_names.end(), wiring.cable_tiers.begin(),
                          wiring.cable_tiers.end());
  if (spec.sites.count > 1) parts.tier_names.emplace_back("between sites");
  if (parts.host_pairs > 0) parts.tier_names.emplace_back("host");
}

void AddLanes(ClusterParts& parts) {
  const int nics = parts.spec.nics_per_node();
  const int node_lanes = std::lcm(parts.spec.accelerators_per_node, nics);
  parts.lanes = node_lanes / parts.spec.accelerators_per_node;
  for (int lane = 0; lane < node_lanes; ++lane)
    parts.lane_nics.push_back(lane / (node_lanes / nics));
}

int LargestSwitch(const ScaleUpNetwork& scale_up) {
  int largest = 0;
  for (int s = 0; s < scale_up.switches(); ++s)
    largest = std::max(largest, scale_up.starts[s + 1] - scale_up.starts[s]);
  return largest;
}

// A mesh has a link to each peer, however many the accelerator usually has.
void SizeMesh(ClusterParts& parts) {
  constexpr int64_t kMostMeshLinks = int64_t{1} << 25;
  int& links = parts.spec.scale_up.mesh_links;
  const int domain = LargestSwitch(parts.scale_up);
  links = std::max(links, domain - 1);
  if (int64_t{domain} * parts.spec.accelerators() <= kMostMeshLinks) return;
  links = 0;
  parts.wiring.warnings.push_back(
      absl::StrCat("Scale-up meshes of ", FormatCount(domain), " would have more than ",
                   FormatCount(kMostMeshLinks),
                   " links, so each is simulated as a switch. Small groups are too fast."));
}

// Adds all that follows from the spec and the cables.
absl::StatusOr<Cluster> Complete(std::shared_ptr<ClusterParts> parts) {
  const ClusterSpec& spec = parts->spec;
  if (parts->is_mesh()) parts->scale_up_slots = (LargestSwitch(parts->scale_up) + 1) / 2 * 2;
  parts->host_pairs = parts->host_capacity() == Bandwidth::Unlimited() ? 0 : 1;
  parts->first_nic_link = parts->scale_up_slots * spec.accelerators();
  parts->first_fabric_link =
      parts->first_nic_link + 2 * (spec.nics() + parts->host_pairs * spec.nodes);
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
  if (parts->is_mesh()) SizeMesh(*parts);
  if (!parts->hashes() && spec.fabric.connections_per_peer > 1) {
    parts->wiring.warnings.emplace_back(
        spec.fabric.routing == Routing::kAdaptive
            ? "cluster.fabric.connections_per_peer has no effect under adaptive routing."
            : "cluster.fabric.connections_per_peer has no effect unless routing is ecmp.");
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
