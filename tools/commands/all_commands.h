// The commands of the native program. The browser's has fewer: see tools/web/web_main.cc.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

// In the order of --help.
std::vector<Command> AllCommands();

}  // namespace goodputsim::tools
