// Tells one replication: as events with captions, and as a CSV file that is also a trace.
#pragma once

#include "scenarios/simulate/run/prepared_run.h"
#include "scenarios/simulate/run/simulate_run.h"

namespace goodputsim::scenarios {

RunStory TellStory(const PreparedRun& run, int replication);

}  // namespace goodputsim::scenarios
