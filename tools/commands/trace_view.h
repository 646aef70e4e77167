// What became of a trace's records, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/run_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The counts, the map from records to effects, and how nodes were mapped.
std::string TraceView(const schema::TraceSummary& trace, const Style& style);

}  // namespace goodputsim::tools
