#include "tools/commands/all_commands.h"

#include <string>
#include <utility>

#include "tools/commands/commands.h"

namespace goodputsim::tools {

std::vector<Command> AllCommands() {
  const std::vector<std::pair<std::string, std::vector<Command>>> by_heading = {
      {"Simulate",
       {RunCommand(), CheckCommand(), ReplayCommand(), CollectiveCommand(), TopologyCommand(),
        ValidateCommand()}},
      {"Explore designs", {SweepCommand(), PlanCommand(), CompareCommand()}},
      {"Use your own data", {FitCommand(), CalibrateCommand(), ImportCommand()}},
      {"Write scenarios", {ListCommand(), ShowCommand(), SchemaCommand()}}};
  std::vector<Command> all;
  for (const auto& [heading, commands] : by_heading) {
    for (const Command& command : commands) all.emplace_back(command).heading = heading;
  }
  return all;
}

}  // namespace goodputsim::tools
