// The cost of a run or of a step, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// A heading and a few lines, with the prices that were assumed.
std::string CostView(const schema::Result& result, const Style& style);

}  // namespace goodputsim::tools
