// The levers of a result, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// A heading, and a line for each lever. Empty without levers.
std::string LeversView(const schema::Result& result, const Style& style);

}  // namespace goodputsim::tools
