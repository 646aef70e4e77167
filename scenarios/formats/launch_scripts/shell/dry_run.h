// Follows a shell script to learn which commands it would run, and runs none of them.
//
// Variables, arrays, arithmetic, functions, `if`, `case`, `eval` and `bash -c` are worked out, and
// a `for` loop takes its first value. The environment is never read. A branch whose condition
// cannot be decided is followed in doubt: its commands count, and what it assigns becomes unknown.
//
// A sourced file is read from its path or from the script's folder. An `exit` that reports an error
// or depends on an unknown is passed over. Any other $(command), ${X%...} or test of a file is
// unknown, and so is all that depends on it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/formats/launch_scripts/shell/unknowns.h"

namespace goodputsim::scenarios {

struct ShellCommand {
  int line = 0;
  std::vector<std::string> words;
  std::map<std::string, std::string> environment = {};  // Variables that did not outlast it.
};

struct DryRun {
  std::vector<ShellCommand> commands;
  std::map<std::string, std::vector<std::string>> variables;  // At the end.
  std::map<std::string, std::string> written_files;           // From here-documents, by path.
  Unknowns unknowns;
  std::vector<std::string> doubts;  // What was not followed, a phrase each.
};

struct ShellSurroundings {
  // These hold whatever the script assigns. "1" is the first argument.
  std::map<std::string, std::string> fixed = {};
  std::map<std::string, std::string> environment = {};
  // The text of a file that the script sources, if it can be found.
  std::function<std::optional<std::string>(const std::string& path)> read_file = {};
};

absl::StatusOr<DryRun> DryRunShell(absl::string_view text, const std::string& name,
                                   const ShellSurroundings& surroundings);

}  // namespace goodputsim::scenarios
