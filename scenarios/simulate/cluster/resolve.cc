#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "scenarios/formats/slurm/slurm_topology.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/congestion.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kUsualNodesPerRack = 4;
// A latency at which even eight of NCCL's windows cannot fill a NIC.
constexpr double kLongLinkSeconds = 500e-6;

// Empty unless the fabric's kind is slurm.
absl::StatusOr<SlurmTopology> ReadFabricFile(const schema::Fabric& fabric) {
  if (topology::FindFabricKind(fabric.kind()) != topology::FabricKind::kSlurm) {
    if (!fabric.has_file() && !fabric.has_topology()) return SlurmTopology();
    const std::string key = fabric.has_file() ? "file" : "topology";
    return BadInput("cluster.fabric." + key, "a fabric of kind ", fabric.kind(),
                    " reads no file. Set cluster.fabric.kind to slurm, or remove ", key, ".");
  }
  if (fabric.has_file()) return ReadSlurmTopology(fabric.file(), fabric.topology());
  return BadInput("cluster.fabric.kind", "a slurm fabric needs a file. Add file: topology.conf.");
}

absl::Status ResolveNodes(schema::Cluster& cluster, int64_t hosts) {
  const char* key = cluster.has_accelerators() ? "cluster.accelerators" : "cluster.nodes";
  if (!cluster.has_accelerators_per_node()) {
    const int64_t usual = cluster.accelerator().has_per_node() ? cluster.accelerator().per_node()
                                                               : kUsualAcceleratorsPerNode;
    cluster.set_accelerators_per_node(
        cluster.has_accelerators() ? std::min(cluster.accelerators(), usual) : usual);
  }
  const int64_t per_node = cluster.accelerators_per_node();
  if (cluster.has_accelerators()) {
    const int64_t nodes = cluster.accelerators() / per_node;
    if (nodes * per_node != cluster.accelerators()) {
      return BadInput(key, FormatCount(cluster.accelerators()),
                      " accelerators do not fill nodes of ", per_node, ". Use ",
                      nodes > 0 ? absl::StrCat(nodes * per_node, " or ") : "",
                      (nodes + 1) * per_node, ", or set cluster.accelerators_per_node.");
    }
    cluster.set_nodes(nodes);
  }
  if (!cluster.has_nodes() && hosts == 0) {
    return BadInput("cluster", "has no size",
                    cluster.fabric().has_file() ? ", and Slurm's flat topology lists no nodes" : "",
                    ". Add nodes: 16, or accelerators: 128.");
  }
  if (!cluster.has_nodes()) cluster.set_nodes(hosts);
  if (hosts == 0 || hosts == cluster.nodes()) return absl::OkStatus();
  return BadInput(key, "the cluster has ", FormatCount(cluster.nodes()), " nodes, but ",
                  cluster.fabric().file(), " lists ", FormatCount(hosts), ". Use nodes: ", hosts,
                  ". To run on some of them, list those in cluster.placement.nodes.");
}

// A model's groups come in powers of two. On 128 accelerators in racks of 72, some would straddle
// two racks, so sites give such a job 64 of each.
void AlignDomainToModel(schema::Cluster& cluster, Warnings& warnings) {
  const int64_t usual = cluster.accelerator().scale_up_domain();
  const auto aligned = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(usual)));
  const int64_t accelerators =
      AcceleratorCount(cluster) / std::max<int64_t>(1, cluster.sites().count());
  if (cluster.scale_up().has_domain() || usual == 0 || accelerators <= usual ||
      accelerators % usual == 0 || accelerators % aligned != 0 ||
      aligned % cluster.accelerators_per_node() != 0) {
    return;
  }
  cluster.mutable_scale_up()->set_domain(aligned);
  warnings.push_back(absl::StrCat(FormatCount(accelerators), " accelerators do not fill scale-up ",
                                  "domains of ", usual, ", so each is taken to hold ", aligned,
                                  ". Set cluster.scale_up.domain to choose otherwise."));
}

void ResolveLinks(schema::Cluster& cluster, const SlurmTopology& slurm) {
  const schema::Accelerator& accelerator = cluster.accelerator();
  const int64_t per_node = cluster.accelerators_per_node();
  schema::ScaleUp& scale_up = *cluster.mutable_scale_up();
  if (!scale_up.has_bandwidth()) scale_up.set_bandwidth(accelerator.scale_up_bandwidth());
  // Blocks are the domains, and may differ in size.
  if (!scale_up.has_domain() && slurm.blocks.empty()) {
    scale_up.set_domain(accelerator.has_scale_up_domain() ? accelerator.scale_up_domain()
                                                          : per_node);
  }
  if (!scale_up.has_in_network_reduction())
    scale_up.set_in_network_reduction(accelerator.scale_up_reduces());

  schema::Nic& nic = *cluster.mutable_nic();
  if (!nic.has_count()) nic.set_count(per_node);
  if (!nic.has_bandwidth()) nic.set_bandwidth(accelerator.nic_bandwidth());
  if (!nic.has_latency()) nic.set_latency(nic.transport().latency());

  if (!cluster.has_nodes_per_rack()) {
    const int64_t domain_nodes =
        scale_up.has_domain() ? scale_up.domain() / per_node : std::ranges::max(slurm.blocks);
    cluster.set_nodes_per_rack(domain_nodes > 1 ? domain_nodes : kUsualNodesPerRack);
  }
}

// Some sites use blocks for racks or leaves, which a user should not mistake for NVLink.
void WarnOfLargeBlocks(const schema::Cluster& cluster, const SlurmTopology& slurm,
                       Warnings& warnings) {
  if (slurm.blocks.empty() || cluster.scale_up().has_domain()) return;
  const int64_t per_node = cluster.accelerators_per_node();
  const int64_t block = std::ranges::max(slurm.blocks) * per_node;
  const int64_t usual = std::max(cluster.accelerator().scale_up_domain(), per_node);
  if (block <= usual) return;
  warnings.push_back(absl::StrCat("Each Slurm block is taken as one scale-up domain, of up to ",
                                  FormatCount(block), " accelerators, though ", usual,
                                  " is usual for this accelerator. If that is not so, set "
                                  "cluster.scale_up.domain or cluster.accelerators_per_node."));
}

// Call before ResolveNodes, which fills in the default.
void WarnOfUnusualNodes(const schema::Cluster& cluster, Warnings& warnings) {
  const schema::Accelerator& accelerator = cluster.accelerator();
  if (cluster.has_accelerators_per_node()) return;
  if (accelerator.has_per_node()) {
    // The same nodes hold more accelerators of another kind.
    if (cluster.has_accelerators() || accelerator.per_node() == kUsualAcceleratorsPerNode) return;
    warnings.push_back(absl::StrCat("A node is taken to hold ", accelerator.per_node(),
                                    " accelerators, as is usual for ", accelerator.name(),
                                    ". Set cluster.accelerators_per_node to say which."));
    return;
  }
  const int64_t usual = accelerator.usual_per_node();
  if (usual == 0 || usual == kUsualAcceleratorsPerNode ||
      (cluster.has_accelerators() && cluster.accelerators() <= usual)) {
    return;
  }
  warnings.push_back(absl::StrCat("A node is taken to hold ", kUsualAcceleratorsPerNode,
                                  " accelerators, though one of ", cluster.accelerator().name(),
                                  " usually has ", usual,
                                  ". Set cluster.accelerators_per_node to say which."));
}

void WarnOfWhatIsNotSimulated(const schema::Cluster& cluster, Warnings& warnings) {
  const schema::Accelerator& accelerator = cluster.accelerator();
  const double limit_w = cluster.has_power_limit()
                             ? std::min(cluster.power_limit(), accelerator.rated_power())
                             : accelerator.rated_power();
  if (accelerator.power() < limit_w) {
    warnings.push_back(absl::StrCat(
        "cluster.accelerator.power lowers the draw to ", accelerator.power(),
        " W, but it is not a power_limit, and steps run as at ", limit_w,
        " W. To slow them too, set cluster.power_limit=", accelerator.power(), "W instead."));
  }
}

void WarnOfLongLinks(const schema::Cluster& cluster, double window_bytes, Warnings& warnings) {
  double latency_s = std::max(cluster.nic().latency(), cluster.fabric().hop_latency());
  for (const schema::FabricLink& link : cluster.fabric().links()) {
    latency_s = std::max(latency_s, link.latency());
  }
  if (cluster.nodes() == 1 || latency_s < kLongLinkSeconds) return;
  warnings.push_back(absl::StrCat(
      "Over a link of ", FormatSeconds(latency_s), ", a connection carries at most ",
      FormatBytes(window_bytes / (2 * latency_s)), "/s: its window of ",
      FormatBinaryBytes(window_bytes),
      " in each round trip. Raise cluster.nic.window, or describe the link as cluster.sites, where "
      "collectives cross it less often and on more connections."));
}

absl::Status CheckSites(const schema::Cluster& cluster) {
  const schema::Sites& sites = cluster.sites();
  if (sites.speeds().empty() || sites.speeds_size() == sites.count()) return absl::OkStatus();
  return BadInput("cluster.sites.speeds", "it has ", sites.speeds_size(), " for ", sites.count(),
                  " sites. Give one for each, such as [100%, 80%] for two.");
}

absl::Status ResolvePlacement(schema::Placement& placement) {
  const bool has_list = !placement.nodes().empty();
  if (!placement.has_kind()) {
    placement.set_kind(WordFor(has_list                ? PlacementKind::kExplicit
                               : placement.has_group() ? PlacementKind::kAligned
                                                       : PlacementKind::kPacked));
  }
  if (placement.has_group() && !Is(placement.kind(), PlacementKind::kAligned)) {
    return BadInput("cluster.placement.group",
                    "it needs kind: aligned. Change the kind, or remove the group.");
  }
  if (has_list == (Is(placement.kind(), PlacementKind::kExplicit))) return absl::OkStatus();
  return BadInput(
      "cluster.placement",
      has_list ? "a list of nodes needs kind: explicit. Change the kind, or remove the list."
               : "an explicit placement needs a list, such as nodes: [3, 1, \"node[8-15]\"].");
}

}  // namespace

absl::StatusOr<topology::Cluster> ResolveCluster(schema::Scenario& scenario, Warnings& warnings,
                                                 std::vector<schema::RecordCounts>* inputs) {
  schema::Cluster& cluster = *scenario.mutable_cluster();
  ASSIGN_OR_RETURN(SlurmTopology slurm, ReadFabricFile(cluster.fabric()));
  warnings.insert(warnings.end(), slurm.warnings.begin(), slurm.warnings.end());
  if (inputs != nullptr) inputs->insert(inputs->end(), slurm.inputs.begin(), slurm.inputs.end());
  WarnOfUnusualNodes(cluster, warnings);
  RETURN_IF_ERROR(ResolveNodes(cluster, std::ssize(slurm.hosts)));
  if (scenario.job().has_model() && slurm.blocks.empty()) AlignDomainToModel(cluster, warnings);
  ResolveLinks(cluster, slurm);
  WarnOfLargeBlocks(cluster, slurm, warnings);
  WarnOfWhatIsNotSimulated(cluster, warnings);
  WarnOfIdleFabricKeys(cluster.fabric(), warnings);
  RETURN_IF_ERROR(CheckSites(cluster));
  RETURN_IF_ERROR(CheckPowerLimit(scenario, warnings));
  RETURN_IF_ERROR(ResolvePlacement(*cluster.mutable_placement()));
  schema::Storage& storage = *cluster.mutable_storage();
  if (!storage.has_read_bandwidth()) storage.set_read_bandwidth(storage.write_bandwidth());

  ASSIGN_OR_RETURN(topology::Cluster built, BuildCluster(scenario, std::move(slurm)));
  WarnOfLongLinks(cluster, built.spec().nic.window_bytes, warnings);
  warnings.insert(warnings.end(), built.warnings().begin(), built.warnings().end());
  RETURN_IF_ERROR(PlaceRanks(scenario, built, 1).status());
  return built;
}

int64_t AcceleratorCount(const schema::Cluster& cluster) {
  return cluster.nodes() * cluster.accelerators_per_node();
}

}  // namespace goodputsim::scenarios
