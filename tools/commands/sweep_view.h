// A sweep, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/study_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The best point, a table of all points, and the reasons of those that are impossible.
std::string SweepView(const schema::SweepResult& sweep, const Style& style);

}  // namespace goodputsim::tools
