// The command `plan`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> PlanCommands();

}  // namespace goodputsim::tools
