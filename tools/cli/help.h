// The commands described: as --help, as a manual page and as shell completion.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

inline constexpr char kTagline[] = "simulate ML training clusters, from a link to a month";

// "goodputsim collective SCENARIO --op OP [OPTIONS]"
std::string Synopsis(const Command& command);
// "--size SIZE", and its help with its choices.
std::string FlagLabel(const Flag& flag);
std::string FlagHelp(const Flag& flag);

std::string ProgramHelp(const std::vector<Command>& commands, const Style& style);
std::string CommandHelp(const Command& command, const Style& style);

// In roff, for section 1.
std::string ManualPage(const std::vector<Command>& commands);

std::string BashCompletion(const std::vector<Command>& commands);
std::string ZshCompletion(const std::vector<Command>& commands);

}  // namespace goodputsim::tools
