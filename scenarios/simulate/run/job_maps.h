// Which of a job's nodes fail, recover and move together: its replicas, and its blocks in racks.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "scenarios/schema/reliability.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/step.h"
#include "sim/run/rack_spares.h"
#include "sim/run/replica_set.h"
#include "topology/cluster/job_hardware.h"

namespace goodputsim::scenarios {

// Null if any spare can take any position: spares are unlimited, or no block spans nodes. The pool
// stands in further racks, each as large as the cluster's largest.
std::shared_ptr<const sim::RackMap> RackMapOf(const schema::Recovery& recovery,
                                              const SimulatedStep& step,
                                              const topology::JobHardware& hardware);

// A replica here is the fewest data-parallel replicas that hold the whole state between them, or
// one of recovery.replicas equal shares of the job. `racks` may be null.
absl::StatusOr<std::shared_ptr<const sim::ReplicaMap>> ReplicaMapOf(
    const schema::Scenario& resolved, const SimulatedStep& step,
    const topology::JobHardware& hardware, const sim::RackMap* racks);

// Refuses what ReplicaMapOf would, under the scenario's recovery or a policy's, without a step.
absl::Status CheckReplicas(const schema::Scenario& resolved, const workloads::Job& job);

}  // namespace goodputsim::scenarios
