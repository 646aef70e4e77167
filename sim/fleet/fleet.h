// One replication of a shared cluster, from time 0 until its last job has ended.
//
// The cluster owns the clock, the nodes, the faults and the spares. At each instant, repairs end
// and jobs finish first, then faults strike, then jobs arrive, and then the scheduler runs. A job
// costs time only when something happens to it.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/fleet/fleet_model.h"
#include "sim/fleet/fleet_outcome.h"

namespace goodputsim::sim {

// It logs the first `most_events` events, which changes nothing else. Errors are the step model's.
absl::StatusOr<FleetOutcome> SimulateFleet(const FleetModel& model, uint64_t replication,
                                           int64_t most_events = 0);

// For each job, what would keep it from starting on the empty cluster.
std::vector<Obstacle> FindObstacles(const FleetModel& model);

}  // namespace goodputsim::sim
