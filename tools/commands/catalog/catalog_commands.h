// The commands that show what is built in: list, show and schema.
#pragma once

#include <vector>

#include "tools/cli/command.h"

namespace goodputsim::tools {

std::vector<Command> CatalogCommands();

}  // namespace goodputsim::tools
