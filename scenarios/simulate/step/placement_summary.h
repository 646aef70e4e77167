// What a placement did to the job's groups, and which accelerators it left unused.
#pragma once

#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/step.h"

namespace goodputsim::scenarios {

// Fills in the step's `placement` and `block_ranks`, and warns of groups that cross scale-up
// domains and of stranded accelerators. The step must have its model's figures, if it has any.
void DescribePlacement(const schema::Scenario& resolved, SimulatedStep& step);

}  // namespace goodputsim::scenarios
