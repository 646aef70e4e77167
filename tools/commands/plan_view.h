// A plan, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/study_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The winner, the leaders with why each loses, and the sizes that were tried.
std::string PlanView(const schema::PlanResult& plan, const Style& style);

}  // namespace goodputsim::tools
