// The run section of a result, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The answer in a line: "71.3 days, goodput 88.1%, 553 interruptions".
std::string RunHeadline(const schema::Result& result);

// Where the time went, the closed forms beside the simulation, causes, spares, trace and policies.
// Empty if the result has no run.
std::string RunView(const schema::Result& result, const Style& style);

}  // namespace goodputsim::tools
