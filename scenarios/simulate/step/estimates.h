// What is known of a step from the inputs alone, without programs or routes: for searches that
// must judge many layouts and simulate few.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

// The same as Step::memory, but for the remedies. With mixed nodes it takes the least capacity.
absl::StatusOr<schema::MemoryResult> EstimateMemory(const schema::Scenario& resolved);

// No network makes the step shorter than this.
absl::StatusOr<double> StepLowerBoundSeconds(const schema::Scenario& resolved);

// The Fleet Law: usually within a few percent of the simulation, on either side.
absl::StatusOr<schema::StepResult::FleetLaw> EstimateFleetLaw(const schema::Scenario& resolved,
                                                              const workloads::Network& network);

}  // namespace goodputsim::scenarios
