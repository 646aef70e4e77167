// The `topology` command: what network a scenario builds.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> TopologyCommands();

}  // namespace goodputsim::tools
