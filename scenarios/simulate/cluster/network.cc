#include "scenarios/simulate/cluster/network.h"

#include <algorithm>
#include <utility>

#include "scenarios/files/load.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/other_traffic.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "sim/base/status.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::scenarios {
namespace {

workloads::ProtocolCosts ToCosts(const schema::ProtocolCosts& costs) {
  return {.setup_s = costs.setup(),
          .network_setup_s = costs.network_setup(),
          .scale_up_hop_s = costs.scale_up_hop(),
          .network_hop_s = costs.network_hop(),
          .scale_up_efficiency = costs.has_scale_up_efficiency() ? costs.scale_up_efficiency() : 1,
          .network_efficiency = costs.has_network_efficiency() ? costs.network_efficiency() : 1,
          .local_copy = costs.local_copy(),
          .per_peer_s = costs.per_peer(),
          .network_round_s = costs.network_round(),
          .chunks_in_flight = std::max(1, static_cast<int>(costs.chunks_in_flight())),
          .largest_round_bytes = costs.largest_round(),
          .network_peer_s = costs.network_peer()};
}

}  // namespace

absl::Status ResolveLibrary(schema::Cluster& cluster) {
  if (!Is(cluster.collective_library().kind(), LibraryKind::kNccl)) return absl::OkStatus();
  ASSIGN_OR_RETURN(schema::CollectiveLibrary library,
                   ParseSection<schema::CollectiveLibrary>(
                       "nccl-" + cluster.accelerator().architecture(), "collective_library"));
  library.MergeFrom(cluster.collective_library());
  *cluster.mutable_collective_library() = std::move(library);
  return absl::OkStatus();
}

workloads::CollectiveLibrary ToLibrary(const schema::CollectiveLibrary& library) {
  return {.tunes = Is(library.kind(), LibraryKind::kNccl),
          .protocols = {ToCosts(library.ll()), ToCosts(library.ll128()), ToCosts(library.simple()),
                        ToCosts(library.in_network()), ToCosts(library.point_to_point()),
                        ToCosts(library.point_to_point_ll())},
          .tree_efficiency = library.has_tree_efficiency() ? library.tree_efficiency() : 1,
          .deep_tree_efficiency =
              library.has_deep_tree_efficiency() ? library.deep_tree_efficiency() : 1,
          .tree_hop_factor = library.has_tree_hop_factor() ? library.tree_hop_factor() : 1,
          .wide_ring_efficiency =
              library.has_wide_ring_efficiency() ? library.wide_ring_efficiency() : 1,
          .protocol = FindChoice<workloads::Protocol>(library.protocol())};
}

absl::StatusOr<workloads::Network> BuildNetwork(schema::Scenario scenario) {
  Warnings unheard;
  return ResolveBareNetwork(scenario, unheard);
}

absl::StatusOr<workloads::Network> ResolveNetwork(schema::Scenario& scenario, Warnings& warnings,
                                                  std::vector<schema::RecordCounts>* inputs) {
  ASSIGN_OR_RETURN(workloads::Network network, ResolveBareNetwork(scenario, warnings, inputs));
  WarnOfUnvalidatedJob(scenario, warnings);
  return network;
}

absl::StatusOr<workloads::Network> ResolveBareNetwork(schema::Scenario& scenario,
                                                      Warnings& warnings,
                                                      std::vector<schema::RecordCounts>* inputs) {
  ASSIGN_OR_RETURN(topology::Cluster cluster, ResolveCluster(scenario, warnings, inputs));
  RETURN_IF_ERROR(ResolveLibrary(*scenario.mutable_cluster()));
  workloads::Network network{std::move(cluster),
                             ToLibrary(scenario.cluster().collective_library())};
  network.library.algorithm = workloads::FindAlgorithm(scenario.job().collective_algorithm());
  ASSIGN_OR_RETURN(network.background, OtherTrafficOf(scenario, network.cluster));
  RETURN_IF_ERROR(StorageNodesOf(scenario, network.cluster).status());
  return network;
}

}  // namespace goodputsim::scenarios
