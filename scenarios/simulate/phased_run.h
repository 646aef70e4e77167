// A run in phases. Each is simulated as a run of its own, from where the last one ended on average.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::scenarios {

// `main` is the main phase's step. Fills in the simulation's run and activity, and its result's
// phases, mean step and memory. `warnings` gets those of all steps and runs.
absl::Status SimulatePhases(const Resolved& resolved, const SimulatedStep& main,
                            const Options& options, Simulation& simulation, Warnings& warnings);

}  // namespace goodputsim::scenarios
