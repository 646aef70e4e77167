// Says when groups that talk in every layer are placed across scale-up domains.
#pragma once

#include "sim/base/status.h"
#include "workloads/step/prepared_step.h"

namespace goodputsim::scenarios {

// Of tensor groups that leave a scale-up domain, and of expert groups that need not have.
void WarnOfCrossingGroups(const workloads::PreparedStep& step, Warnings& warnings);

}  // namespace goodputsim::scenarios
