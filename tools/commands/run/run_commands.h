// The commands `run` and `check`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> RunCommands();

}  // namespace goodputsim::tools
