// Completes and checks the job and the conditions of a scenario.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/job_kind.h"

namespace goodputsim::scenarios {

// Call after ResolveCluster. Fills the defaults that depend on other keys, so that resolving again
// changes nothing. A layout that cannot exist is refused with the nearest values that work.
absl::StatusOr<JobMaker> ResolveJob(schema::Scenario& scenario, Warnings& warnings);

}  // namespace goodputsim::scenarios
