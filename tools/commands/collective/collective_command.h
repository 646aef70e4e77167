// The command `collective`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> CollectiveCommands();

}  // namespace goodputsim::tools
