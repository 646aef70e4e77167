// Tells the story of a run as lines of text.
#pragma once

#include <ostream>
#include <span>

#include "scenarios/schema/run_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// With `paced`, pauses before each fault, for half a minute in all at most.
void Watch(std::span<const schema::RunEvent> events, bool paced, const Style& style,
           std::ostream& out);

}  // namespace goodputsim::tools
