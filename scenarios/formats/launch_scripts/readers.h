// From each kind of file to a Launch. Each is in the file of its name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/node.h"
#include "scenarios/formats/launch_scripts/import.h"
#include "scenarios/formats/launch_scripts/launch.h"

namespace goodputsim::scenarios {

// Splits a command into its launchers, its program and the flags of each.
void ReadCommandLine(const ShellCommand& command, Launch& launch);
void ReadBatchLines(absl::string_view script, Launch& launch);

// With the flags of its #SBATCH lines, and no others yet.
absl::StatusOr<Launch> FollowShellScript(const ImportRequest& request);
// A list with a flag on each line reads as one command for each, which are put together again.
// In a script, the shell passes no such line on: a comment or a lost backslash has cut it off.
std::vector<ShellCommand> JoinBareFlags(DryRun& run, bool (*is_launch)(const ShellCommand&));
// With the settings files that the script names.
absl::StatusOr<Launch> ReadShellScript(const ImportRequest& request);
// The file at a path from the script, also if the script itself writes it.
std::optional<NamedText> FindNamedFile(const ImportRequest& request, const Launch& launch,
                                       const std::string& path);

// nullopt if the text holds none.
absl::StatusOr<std::optional<Launch>> ReadPrintedArguments(const NamedText& log);

// One of Megatron's arguments by its name in Python, with a value as Python or YAML writes it.
LaunchFlag FlagOfArgument(absl::string_view name, absl::string_view value);

// A flag for each value, named by its path or, with no `prefix`, by its own key.
void FlattenSettings(const Node& table, const std::optional<std::string>& prefix, FlagOwner owner,
                     std::vector<LaunchFlag>& flags);

// These put the file's settings before any flags of the program, which therefore override them.
absl::Status ReadMegatronYaml(const NamedText& file, const ImportRequest& request, Launch& launch);
absl::Status ReadTorchtitanToml(const NamedText& file, Launch& launch);
absl::Status ReadAccelerateYaml(const NamedText& file, Launch& launch);

}  // namespace goodputsim::scenarios
