#include "tools/cli/command.h"

namespace goodputsim::tools {
namespace {

Flag CommonFlag(Common which) {
  switch (which) {
    case Common::kSet:
      return {.name = "set",
              .value = "PATH=VALUE",
              .help = "Change a key, as in --set cluster.nodes=512",
              .many = true};
    case Common::kJson:
      return {.name = "json", .help = "Print the result as JSON"};
    case Common::kCsv:
      return {.name = "csv", .help = "Print the result as CSV"};
    case Common::kSeed:
      return {.name = "seed", .value = "N", .help = "Decide every random draw"};
    case Common::kReplications:
      return {.name = "replications", .value = "N", .help = "Simulate the run this many times"};
    case Common::kThreads:
      return {.name = "threads", .value = "N", .help = "Use this many threads, not one per core"};
    case Common::kNoFold:
      return {.name = "no-fold", .help = "Simulate every rank and flow exactly, without shortcuts"};
    case Common::kPerMessage:
      return {.name = "per-message", .help = "Simulate every message of a collective"};
    case Common::kReport:
      return {.name = "report", .value = "FILE.html", .help = "Write a report", .output = true};
    case Common::kChromeTrace:
      return {.name = "trace",
              .value = "FILE.json",
              .help = "Write a timeline for Perfetto or chrome://tracing",
              .output = true};
  }
  return {};
}

}  // namespace

Positional ScenarioPositional() {
  return {"SCENARIO", "A YAML or JSON file, - for standard input, or the name of an example"};
}

std::vector<Flag> AllFlags(const Command& command) {
  std::vector<Flag> flags = command.flags;
  for (const Common which : command.common) flags.push_back(CommonFlag(which));
  return flags;
}

}  // namespace goodputsim::tools
