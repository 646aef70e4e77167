// Runs a command line with both streams captured.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "tools/cli/dispatch.h"

namespace goodputsim::tools {

struct Transcript {
  int exit_code = 0;
  std::string out;
  std::string err;
};

inline Transcript DispatchCaptured(const std::vector<Command>& commands,
                                   const std::vector<std::string>& words) {
  std::ostringstream out;
  std::ostringstream err;
  Console console(out, err, {});
  const int exit_code = Dispatch(commands, words, console);
  return {exit_code, out.str(), err.str()};
}

}  // namespace goodputsim::tools
