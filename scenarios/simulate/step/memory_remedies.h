// What would make a job fit in memory.
#pragma once

#include <string>
#include <vector>

#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

// Each is a change that was tried and fits, as arguments for --set with the peak that it gives:
// "job.recompute=full (61.2 GiB)". Single changes if any is enough, the least disruptive first;
// otherwise one combination. Empty if nothing was found.
std::vector<std::string> FindMemoryRemedies(const schema::Scenario& resolved);

}  // namespace goodputsim::scenarios
