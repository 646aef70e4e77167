// From the `recovery` section to what a run does after each cause of failure.
#pragma once

#include "absl/status/status.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// All but what depends on the job or on the causes of its faults.
sim::RecoveryPolicy RecoveryPolicyOf(const schema::Recovery& recovery);

// Fills in the model's recovery, but for the time of a peer's copy, and its maps. The run's faults
// are set up.
absl::Status SetUpRecovery(PreparedRun& run, Warnings& warnings);

}  // namespace goodputsim::scenarios
