// From a scenario with `jobs` or `job_trace` to its result.
//
//   ASSIGN_OR_RETURN(const schema::Result result, SimulateFleet(scenario, options));
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

inline bool IsFleet(const schema::Scenario& scenario) {
  return !scenario.jobs().empty() || scenario.has_job_trace() || scenario.has_scheduler();
}

// Fills in the defaults, reads the files, and finds what is wrong short of simulating a step.
absl::Status CheckFleet(schema::Scenario& scenario, Warnings& warnings);

struct FleetExtras {
  bool story = false;
  bool lists_jobs = true;
};

// Without options.fold, every placement is simulated in full, and all running jobs together.
absl::StatusOr<schema::Result> SimulateFleet(const schema::Scenario& scenario,
                                             const Options& options,
                                             const FleetExtras& extras = {});

}  // namespace goodputsim::scenarios
