// A comparison, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/study_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The best design, the figures side by side, and each design against the first.
std::string CompareView(const schema::CompareResult& comparison, const Style& style);

}  // namespace goodputsim::tools
