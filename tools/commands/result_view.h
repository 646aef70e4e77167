// A whole result for the terminal: the answers first, then where the time went.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

std::string ResultView(const schema::Result& result, const Style& style);

}  // namespace goodputsim::tools
