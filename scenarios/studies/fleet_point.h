// A shared cluster as one of the many results of a study.
#pragma once

#include <algorithm>

#include "scenarios/simulate/fleet/fleet.h"

namespace goodputsim::scenarios {

// Streams and traces bring too many jobs to keep for each point, so with them none is listed.
inline absl::StatusOr<schema::Result> SimulateFleetPoint(const schema::Scenario& scenario,
                                                         const Options& options) {
  const bool few = !scenario.has_job_trace() &&
                   std::ranges::none_of(scenario.jobs(), &schema::FleetJob::has_arrivals);
  return SimulateFleet(scenario, options, {.lists_jobs = few});
}

}  // namespace goodputsim::scenarios
