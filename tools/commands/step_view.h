// The step and memory sections of a result, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// The answers in a line each: "6.42 s, 41.3% MFU, 2.61M tokens/s, bound by compute" and
// "77.7 GiB of 80.0 GiB: fits". The second is empty without a model.
std::string StepHeadline(const schema::Result& result);
std::string MemoryHeadline(const schema::Result& result);

// The layout, where the time went, and the Fleet Law beside the simulation. Empty for a
// step_time that nothing changes.
std::string StepView(const schema::Result& result, const Style& style);

// Empty if the job has neither a model nor microbatches.
std::string MemoryView(const schema::Result& result, const Style& style);

}  // namespace goodputsim::tools
