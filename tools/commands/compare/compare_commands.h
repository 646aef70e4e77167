// The command `compare`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> CompareCommands();

}  // namespace goodputsim::tools
