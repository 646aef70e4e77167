// The plan of a service as text for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/study_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The winner, what it takes at the slow end of the error band, and the leaders with why each loses.
std::string ServicePlanView(const schema::ServicePlanResult& plan, const Style& style);

}  // namespace goodputsim::tools
