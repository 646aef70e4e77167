// The program's commands. The build defines this function from the files in topics/.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> AllCommands();

}  // namespace goodputsim::tools
