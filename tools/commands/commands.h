// The program's commands. To add one, declare it here and put it in the list of all_commands.cc.
#pragma once

#include "tools/cli/command.h"

namespace goodputsim::tools {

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
