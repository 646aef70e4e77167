// Turns a command's words into its arguments. The one user of CLI11, which is slow to compile.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/command.h"

namespace goodputsim::tools {

// `words` come after the command's name. Gives the values by the name of the positional or flag.
absl::StatusOr<std::map<std::string, std::vector<std::string>>> ParseWords(
    const Command& command, const std::vector<std::string>& words);

}  // namespace goodputsim::tools
