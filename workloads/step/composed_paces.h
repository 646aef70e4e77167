// The step time under any number of faults, composed from a few simulated states.
//
// A step ends when its slowest path does, so faults that lie on different paths do not add, and
// those on one path are simulated together:
//
//   1. Slow devices delay their own replica. The three worst of each replica are simulated
//      together, and the slowest replica counts.
//   2. Faults on the links of one node or switch are one fault. Each of the two worst such faults
//      is simulated with up to two more of its replica, beside the slowest replica's devices and
//      beside its own replica's. The worst outcome counts. One that costs under 0.3% alone is just
//      added.
//   3. A flapping link runs at the mean of the rates with and without it.
//   4. A shrunken job is simulated at its size, since a slow rank costs it another share.
//
// Where gradients and exposed pipeline traffic compete for a NIC, one more slow rank can even
// shorten the step by a percent, which no composition follows. bench/composition measures the
// error.
#pragma once

#include <memory>

#include "sim/run/run_model.h"
#include "workloads/step/degraded_steps.h"

namespace goodputsim::workloads {

// `steps` must outlive the model.
std::shared_ptr<const sim::PaceModel> MakeComposedPaces(
    DegradedSteps& steps, std::shared_ptr<const sim::FailureModel> failures);

}  // namespace goodputsim::workloads
