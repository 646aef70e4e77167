// A sweep as text for the terminal.
#pragma once

#include "scenarios/studies/sweep/spool.h"
#include "scenarios/studies/sweep/sweep.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The best point, a table of all points, and the reasons of those that are impossible.
void AppendSweepView(const scenarios::Sweep& sweep, const Style& style,
                     scenarios::SpooledText& text);

}  // namespace goodputsim::tools
