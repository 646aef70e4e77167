// What a command is. The parser, --help, the manual page and shell completion all read this.
//
//   Command TopologyCommand() {
//     return {.name = "topology",
//             .summary = "Describe the network that a scenario builds",
//             .positionals = {ScenarioPositional()},
//             .flags = {{.name = "dot", .value = "FILE", .help = "...", .output = true}},
//             .common = {Common::kSet, Common::kJson},
//             .run = RunTopology};
//   }
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <map>
#include "absl/status/status.h"

namespace goodputsim::tools {

class Invocation;

struct Positional {
  std::string name;  // "SCENARIO"
  std::string help;
  bool required = true;
  bool many = false;  // Takes all the rest.
};

struct Flag {
  std::string name;        // "size", without the dashes.
  std::string value = "";  // "SIZE". Empty: a switch.
  std::string help;
  bool required = false;
  bool many = false;                      // May be repeated.
  bool output = false;                    // A file to write, checked before the command runs.
  std::vector<std::string> choices = {};  // Taken in any letter case, and given as listed here.
};

// The flags that mean the same everywhere.
enum class Common {
  kSet,
  kJson,
  kCsv,
  kSeed,
  kReplications,
  kThreads,
  kNoFold,
  kPerMessage,
  kReport,
  kChromeTrace,
};

// The values given, by the name of the positional ("SCENARIO") or flag ("size").
using Arguments = std::map<std::string, std::vector<std::string>>;

struct Command {
  std::string name;
  std::string summary;           // One line, without a full stop.
  std::string description = "";  // A paragraph for --help and the manual page.
  std::vector<Positional> positionals = {};
  std::vector<Flag> flags = {};
  std::vector<Common> common = {};
  std::vector<std::string> examples = {};  // Whole command lines.
  bool hidden = false;
  std::string heading = "";  // In --help. Set by the list of commands.
  // InvalidArgument exits with 2, and any other error with 1.
  std::function<absl::Status(Invocation&)> run;
};

// "SCENARIO": a file, "-" or a built-in example.
Positional ScenarioPositional();

// The command's own flags, then its common ones.
std::vector<Flag> AllFlags(const Command& command);

}  // namespace goodputsim::tools
