// The command `sweep`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> SweepCommands();

}  // namespace goodputsim::tools
