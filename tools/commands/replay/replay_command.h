// The `replay` command.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> ReplayCommands();

}  // namespace goodputsim::tools
