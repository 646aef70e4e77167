// The command that turns launch flags into a scenario.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> ImportCommands();

}  // namespace goodputsim::tools
