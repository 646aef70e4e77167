// From the `cluster` and `conditions` sections of a scenario to a built cluster.
//
//   ASSIGN_OR_RETURN(topology::Cluster cluster, ResolveCluster(scenario, warnings));
//   ASSIGN_OR_RETURN(std::vector<AcceleratorId> placement, PlaceRanks(scenario, cluster, ranks));
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scenarios/formats/slurm/slurm_topology.h"
#include "scenarios/schema/network_result.pb.h"
#include "scenarios/schema/records.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"
#include "sim/base/units.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::scenarios {

inline constexpr int64_t kUsualAcceleratorsPerNode = 8;

// Fills the defaults that depend on other keys: nodes, accelerators_per_node, nodes_per_rack, and
// those of scale_up, nic, placement and storage. Then it builds the cluster, with conditions.links
// and conditions.switches. Resolving twice changes nothing. What was made of a Slurm file is added
// to `inputs`.
absl::StatusOr<topology::Cluster> ResolveCluster(
    schema::Scenario& scenario, Warnings& warnings,
    std::vector<schema::RecordCounts>* inputs = nullptr);

// Whether a fabric, as it was written, leaves no choice of the number of nodes.
inline bool FixesNodeCount(const schema::Fabric& fabric) {
  return fabric.has_file() || fabric.links_size() > 0 || fabric.dimensions_size() > 0;
}

// The names in the host list of a key, as by ExpandHostList. An error names the key.
absl::StatusOr<std::vector<std::string>> ExpandKey(const std::string& key, const std::string& list,
                                                   int64_t& room);
// The nodes with those names, in the list's order.
absl::StatusOr<std::vector<int>> FindListedNodes(const topology::Cluster& cluster,
                                                 const std::string& key, const std::string& list,
                                                 int64_t& room);

// The functions below take a resolved scenario.

int64_t AcceleratorCount(const schema::Cluster& cluster);

// `slurm` is what cluster.fabric.file holds.
absl::StatusOr<topology::Cluster> BuildCluster(const schema::Scenario& scenario,
                                               SlurmTopology slurm);

absl::StatusOr<std::vector<AcceleratorId>> PlaceRanks(const schema::Scenario& scenario,
                                                      const topology::Cluster& cluster,
                                                      int64_t ranks);

// Utilisation per tier and the busiest links, from the bytes that each LinkId carried.
schema::NetworkResult SummariseNetwork(const topology::Cluster& cluster,
                                       std::span<const double> link_bytes, double elapsed_s);

}  // namespace goodputsim::scenarios
