// The `fit` command.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> FitCommands();

}  // namespace goodputsim::tools
