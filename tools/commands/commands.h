// The program's commands. To add one, declare it here and put it in the list of commands.cc.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

// In the order of --help.
std::vector<Command> AllCommands();

Command CalibrateCommand();
Command CheckCommand();
Command CollectiveCommand();
Command CompareCommand();
Command FitCommand();
Command ImportCommand();
Command ListCommand();
Command PlanCommand();
Command ReplayCommand();
Command RunCommand();
Command SchemaCommand();
Command ShowCommand();
Command SweepCommand();
Command TopologyCommand();
Command ValidateCommand();

}  // namespace goodputsim::tools
