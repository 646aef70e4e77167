// From a scenario to the network that its workloads run on: the cluster and the collective library.
#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "workloads/collectives/library.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

// Fills the library's unset costs from the preset for the accelerator's architecture.
absl::Status ResolveLibrary(schema::Cluster& cluster);

// Unset costs cost nothing.
workloads::CollectiveLibrary ToLibrary(const schema::CollectiveLibrary& library);

// Call after ResolveCluster.
absl::StatusOr<workloads::Network> BuildNetwork(const schema::Scenario& scenario);

}  // namespace goodputsim::scenarios
