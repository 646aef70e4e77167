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

struct Transcript {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Dispatch with both streams captured, for tests.
Transcript DispatchCaptured(const std::vector<Command>& commands,
                            const std::vector<std::string>& words);

}  // namespace goodputsim::tools
