// Turns a command's words into its arguments. The one user of CLI11, which is slow to compile.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/command.h"

namespace goodputsim::tools {

// `words` come after the command's name.
absl::StatusOr<Arguments> ParseWords(const Command& command, const std::vector<std::string>& words);

}  // namespace goodputsim::tools
