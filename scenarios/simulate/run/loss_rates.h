// How often a job loses the copies of its state that are quicker than storage. Checkpoints behind
// them are planned for that rate. Both run the faults themselves, under a fixed seed.
#pragma once

#include "scenarios/simulate/run/fault_setup.h"
#include "sim/run/run_model.h"

namespace goodputsim::scenarios {

// The mean time between outages that checkpoints in memory do not survive.
double MemoryLossMtbfSeconds(const FaultSetup& faults, int nodes, const sim::TierPolicy& memory,
                             double outage_s);

// The same for the state in the accelerators of live replicas. The model has a map of them.
double StateLossMtbfSeconds(const FaultSetup& faults, const sim::RunModel& model);

}  // namespace goodputsim::scenarios
