// The command `calibrate`.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> CalibrateCommands();

}  // namespace goodputsim::tools
