// What would help most: the scenario again, with one thing improved at a time.
#pragma once

#include <vector>

#include "scenarios/schema/lever_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::scenarios {

// The lever that saves most comes first. `step` and `simulation` are those of `resolved`.
std::vector<schema::Lever> RankLevers(const Resolved& resolved, const SimulatedStep& step,
                                      const Simulation& simulation, const Options& options);

}  // namespace goodputsim::scenarios
