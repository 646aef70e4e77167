// The command `validate`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> ValidateCommands();

}  // namespace goodputsim::tools
