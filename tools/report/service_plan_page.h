// The report of `plan` for a service.
#pragma once

#include <string>

#include "scenarios/schema/study_result.pb.h"

namespace goodputsim::tools {

// The plan has a winner.
std::string ServicePlanPage(const schema::ServicePlanResult& result);

}  // namespace goodputsim::tools
