// Parses a command line, runs the command and reports its error.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.h"
#include "tools/terminal/console.h"

namespace goodputsim::tools {

// `words` come after the program's name. Returns the exit code.
int Dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words,
             Console& console);

}  // namespace goodputsim::tools
