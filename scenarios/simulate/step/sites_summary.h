// What a result says of a job that runs in several sites.
#pragma once

#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/step.h"

namespace goodputsim::scenarios {

// Sets step.sites, if the cluster has several.
void DescribeSites(const schema::Scenario& resolved, SimulatedStep& step);

}  // namespace goodputsim::scenarios
