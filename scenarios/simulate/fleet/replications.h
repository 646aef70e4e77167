// The replications of a shared cluster, added up. They differ only in their failures.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "scenarios/simulate/fleet/resolved_fleet.h"

namespace goodputsim::scenarios {

// Sums over the replications in which the job started.
struct JobSums {
  double started = 0;
  double wait_s = 0;
  double finish_s = 0;
  double requeued_s = 0;
  double goodput = 0;
  double held = 0;  // In accelerator-seconds, as is the next.
  double useful = 0;
  double preemptions = 0;
  double failures = 0;
  double resizes = 0;
  // The first that is not kFinished.
  sim::JobOutcome::Ending ending = sim::JobOutcome::Ending::kFinished;
  sim::Obstacle obstacle = sim::Obstacle::kNone;
};

struct StepSums {
  double steps = 0;
  double step_s = 0;
  double alone_s = 0;
};

struct FleetSums {
  int64_t replications = 0;
  sim::FleetOutcome first = {};
  std::vector<JobSums> jobs = {};
  std::map<int32_t, StepSums> steps = {};  // By job.
  std::vector<double> waits_s = {};        // By replication and job. Negative if it never started.
  std::vector<double> useful_shares = {};  // By replication.
  double makespan_s = 0;
  sim::FleetTime time = {};
  std::vector<sim::FleetCause> causes = {};
  sim::PoolUsage pool = {};
  double peak_nodes_down = 0;
  std::vector<double> seconds_by_nodes_down = {};
  double uncovered_s = 0;
  double worst_slowdown = 1;
};

// The first logs up to `most_events`.
absl::StatusOr<FleetSums> Replicate(ResolvedFleet& fleet, int64_t most_events);

}  // namespace goodputsim::scenarios
