#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/formats/slurm/host_list.h"
#include "scenarios/formats/slurm/slurm_topology.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/congestion.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/cluster/placement.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::scenarios {
namespace {

// A link joins each name at one end to each at the other. The same list twice is a full mesh.
absl::Status AddExplicitLinks(const schema::Fabric& fabric,
                              std::vector<topology::LinkSpec>& links) {
  int64_t room = kMaxHostListNames;
  for (int i = 0; i < fabric.links_size(); ++i) {
    const schema::FabricLink& link = fabric.links(i);
    topology::LinkSpec spec{.count = static_cast<int>(link.count()),
                            .latency = Duration::Seconds(link.latency()),
                            .key = absl::StrCat("cluster.fabric.links[", i, "]")};
    if (link.has_bandwidth()) spec.bandwidth = Bandwidth(link.bandwidth());
    ASSIGN_OR_RETURN(const auto from, ExpandKey(spec.key + ".from", link.from(), room));
    ASSIGN_OR_RETURN(const auto to, ExpandKey(spec.key + ".to", link.to(), room));
    if (std::ssize(links) + std::ssize(from) * std::ssize(to) > kMaxHostListNames) {
      return BadInput(spec.key, "the list expands to more than ", FormatCount(kMaxHostListNames),
                      " links, which is the limit. Each name in from is joined to each in to.");
    }
    const bool is_mesh = from.size() > 1 && from == to;
    for (size_t a = 0; a < from.size(); ++a) {
      for (size_t b = is_mesh ? a + 1 : 0; b < to.size(); ++b) {
        spec.from = from[a];
        spec.to = to[b];
        links.push_back(spec);
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<topology::FabricSpec> FabricSpecOf(const schema::Fabric& fabric) {
  topology::FabricSpec spec{
      .kind = topology::FindFabricKind(fabric.kind()),
      .radix = static_cast<int>(fabric.radix()),
      .oversubscription = {fabric.oversubscription().begin(), fabric.oversubscription().end()},
      .tiers = static_cast<int>(fabric.tiers()),
      .down_ports = {fabric.down_ports().begin(), fabric.down_ports().end()},
      .hop_latency = Duration::Seconds(fabric.hop_latency()),
      .routing = ChoiceOf<topology::Routing>(fabric.routing()),
      .connections_per_peer = static_cast<int>(fabric.connections_per_peer()),
      .pxn = fabric.pxn(),
      .reduces = fabric.in_network_reduction(),
      .dimensions = {fabric.dimensions().begin(), fabric.dimensions().end()},
      .nics_per_switch = static_cast<int>(fabric.nics_per_switch()),
      .switches_per_group = static_cast<int>(fabric.switches_per_group())};
  if (fabric.has_link_bandwidth()) spec.link_bandwidth = Bandwidth(fabric.link_bandwidth());
  if (fabric.has_spray_efficiency()) spec.spray_efficiency = fabric.spray_efficiency();
  if (fabric.has_detour_share()) spec.detour_share = fabric.detour_share();
  RETURN_IF_ERROR(AddExplicitLinks(fabric, spec.links));
  return spec;
}

int MeshLinksOf(const schema::Accelerator& accelerator) {
  if (!accelerator.scale_up_mesh()) return 0;
  const int64_t usual = accelerator.has_scale_up_domain() ? accelerator.scale_up_domain()
                        : accelerator.has_per_node()      ? accelerator.per_node()
                                                          : kUsualAcceleratorsPerNode;
  return std::max(1, static_cast<int>(usual) - 1);
}

topology::SitesSpec SitesSpecOf(const schema::Cluster& cluster, double window_bytes) {
  const schema::Sites& sites = cluster.sites();
  if (sites.count() < 2) return {};
  const schema::Transport& transport =
      sites.has_transport() ? sites.transport() : cluster.nic().transport();
  topology::SitesSpec spec = {.count = static_cast<int>(sites.count()),
                              .bandwidth = Bandwidth(sites.bandwidth()),
                              .latency = Duration::Seconds(sites.latency()),
                              .window_bytes = static_cast<double>(sites.streams()) *
                                              (sites.has_window() ? sites.window() : window_bytes),
                              .efficiency = transport.efficiency()};
  if (transport.has_host_limit()) spec.host_limit = Bandwidth(transport.host_limit());
  return spec;
}

// `Condition` is a LinkCondition or a SwitchCondition.
template <typename Condition>
absl::Status AddFaults(const Condition& condition, const std::string& names, const std::string& key,
                       int64_t& room, std::vector<topology::NamedFault>& faults) {
  if (condition.removed() ? condition.has_slowdown()
                          : !condition.has_slowdown() && !condition.has_removed()) {
    return BadInput(key, "needs either slowdown: 2 or removed: true, and not both.");
  }
  const double slowdown = condition.has_slowdown() ? condition.slowdown() : 1;
  ASSIGN_OR_RETURN(std::vector<std::string> expanded, ExpandKey(key, names, room));
  for (std::string& name : expanded)
    faults.push_back({std::move(name), condition.removed() ? 0 : 1 / slowdown, key});
  return absl::OkStatus();
}

absl::Status AddConditions(const schema::Conditions& conditions, topology::ClusterSpec& spec) {
  int64_t room = kMaxHostListNames;
  for (int i = 0; i < conditions.links_size(); ++i) {
    RETURN_IF_ERROR(AddFaults(conditions.links(i), conditions.links(i).link(),
                              absl::StrCat("conditions.links[", i, "]"), room, spec.link_faults));
  }
  for (int i = 0; i < conditions.switches_size(); ++i) {
    RETURN_IF_ERROR(AddFaults(conditions.switches(i), conditions.switches(i).switch_(),
                              absl::StrCat("conditions.switches[", i, "]"), room,
                              spec.switch_faults));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandKey(const std::string& key, const std::string& list,
                                                   int64_t& room) {
  absl::StatusOr<std::vector<std::string>> names = ExpandHostList(list, room);
  return names.ok() ? names : BadInput(key, names.status().message());
}

absl::StatusOr<std::vector<int>> FindListedNodes(const topology::Cluster& cluster,
                                                 const std::string& key, const std::string& list,
                                                 int64_t& room) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandKey(key, list, room));
  std::vector<int> nodes;
  for (const std::string& name : names) {
    const absl::StatusOr<int> node = cluster.FindNode(name);
    if (!node.ok()) return BadInput(key, node.status().message());
    nodes.push_back(*node);
  }
  return nodes;
}

absl::StatusOr<topology::Cluster> BuildCluster(const schema::Scenario& scenario,
                                               SlurmTopology slurm) {
  const schema::Cluster& cluster = scenario.cluster();
  const schema::ScaleUp& scale_up = cluster.scale_up();
  const schema::Nic& nic = cluster.nic();
  topology::ClusterSpec spec{
      .nodes = static_cast<int>(cluster.nodes()),
      .accelerators_per_node = static_cast<int>(cluster.accelerators_per_node()),
      .nodes_per_rack = static_cast<int>(cluster.nodes_per_rack()),
      .scale_up = {.bandwidth = Bandwidth(scale_up.bandwidth()),
                   .latency = Duration::Seconds(scale_up.latency()),
                   .domain = static_cast<int>(scale_up.domain()),
                   .reduces = scale_up.in_network_reduction(),
                   .mesh_links = MeshLinksOf(cluster.accelerator())},
      .nic = {.count = static_cast<int>(nic.count()),
              .bandwidth = Bandwidth(nic.bandwidth()),
              .latency = Duration::Seconds(nic.latency()),
              .efficiency = nic.transport().efficiency(),
              .overhead = Duration::Seconds(nic.overhead()),
              .gap = Duration::Seconds(nic.gap())},
      .seed = static_cast<uint64_t>(scenario.seed())};
  if (nic.transport().has_host_limit()) {
    spec.nic.host_limit = Bandwidth(nic.transport().host_limit());
  }
  if (nic.has_window()) spec.nic.window_bytes = nic.window();
  spec.sites = SitesSpecOf(cluster, spec.nic.window_bytes);
  ASSIGN_OR_RETURN(spec.fabric, FabricSpecOf(cluster.fabric()));
  ASSIGN_OR_RETURN(spec.fabric.congestion, CongestionOf(cluster));
  RETURN_IF_ERROR(ApplySlurmTopology(std::move(slurm), spec));
  RETURN_IF_ERROR(AddConditions(scenario.conditions(), spec));
  return topology::BuildCluster(spec);
}

absl::StatusOr<std::vector<AcceleratorId>> PlaceRanks(const schema::Scenario& scenario,
                                                      const topology::Cluster& cluster,
                                                      int64_t ranks) {
  const schema::Placement& placement = scenario.cluster().placement();
  topology::PlacementSpec spec{ChoiceOf<PlacementKind>(placement.kind()),
                               static_cast<uint64_t>(scenario.seed())};
  if (placement.has_group()) spec.group = static_cast<int>(placement.group());
  spec.in_every_site = scenario.job().has_local_steps() && cluster.spec().sites.count > 1;
  int64_t room = kMaxHostListNames;
  for (const std::string& list : placement.nodes()) {
    ASSIGN_OR_RETURN(const auto names, ExpandKey("cluster.placement.nodes", list, room));
    spec.nodes.insert(spec.nodes.end(), names.begin(), names.end());
  }
  return topology::PlaceRanks(cluster, spec, ranks);
}

}  // namespace goodputsim::scenarios
