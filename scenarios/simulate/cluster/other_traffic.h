// The streams that share the fabric with a job: conditions.traffic, and those of its storage.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "topology/cluster/cluster.h"
#include "workloads/execution/background.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<workloads::BackgroundFlow>> OtherTrafficOf(
    const schema::Scenario& scenario, const topology::Cluster& cluster);

// Empty if storage has a network of its own.
absl::StatusOr<std::vector<int>> StorageNodesOf(const schema::Scenario& scenario,
                                                const topology::Cluster& cluster);

// Deals the longer list of nodes to the shorter in turn. Each pair has a flow like `like` on each
// NIC, and all of them together at most its rate. A node sends nothing to its own domain.
std::vector<workloads::BackgroundFlow> FlowsBetween(const topology::Cluster& cluster,
                                                    std::span<const int> from,
                                                    std::span<const int> to,
                                                    workloads::BackgroundFlow like);

}  // namespace goodputsim::scenarios
