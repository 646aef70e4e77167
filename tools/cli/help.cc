#include "tools/cli/help.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

std::string FlagLabel(const Flag& flag) {
  return absl::StrCat("--", flag.name, flag.value.empty() ? "" : " ", flag.value);
}

std::string FlagHelp(const Flag& flag) {
  return absl::StrCat(absl::StripSuffix(flag.help, "."), flag.choices.empty() ? "" : ": ",
                      absl::StrJoin(flag.choices, ", "), flag.many ? " (repeatable)" : "");
}

std::string Synopsis(const Command& command) {
  std::string synopsis = "goodputsim " + command.name;
  for (const Positional& each : command.positionals) {
    absl::StrAppend(&synopsis, each.required ? " " : " [", each.name, each.many ? "..." : "",
                    each.required ? "" : "]");
  }
  bool optional = false;
  for (const Flag& flag : AllFlags(command)) {
    if (flag.required) absl::StrAppend(&synopsis, " ", FlagLabel(flag));
    optional |= !flag.required;
  }
  return optional ? synopsis + " [OPTIONS]" : synopsis;
}

std::string ProgramHelp(const std::vector<Command>& commands, const Style& style) {
  TextTable table;
  std::string heading;
  for (const Command& command : commands) {
    if (command.hidden) continue;
    if (command.heading != heading) {
      table.Add({});
      table.Add({heading = command.heading}, Tone::kBold);
    }
    table.Add({"  " + command.name, command.summary});
  }
  return absl::StrCat("goodputsim: ", kTagline, "\n\nUsage: goodputsim COMMAND [ARGUMENTS]\n",
                      table.Render(style, 0),
                      "\nStart with:  goodputsim run llama3-405b-16k\n"
                      "More:        goodputsim COMMAND --help, goodputsim --version\n");
}

std::string CommandHelp(const Command& command, const Style& style) {
  std::string help = absl::StrCat(Wrap(command.summary + "."), "\n", style.Bold("Usage: "),
                                  Synopsis(command), "\n\n");
  if (!command.description.empty()) absl::StrAppend(&help, Wrap(command.description), "\n");
  TextTable table;
  for (const Positional& each : command.positionals) table.Add({each.name, each.help});
  for (const Flag& flag : AllFlags(command)) table.Add({FlagLabel(flag), FlagHelp(flag)});
  table.Add({"--help", "Print this help"});
  help += table.Render(style);
  if (!command.examples.empty()) {
    absl::StrAppend(&help, "\n", style.Bold("Examples"), "\n  ",
                    absl::StrJoin(command.examples, "\n  "), "\n");
  }
  return help;
}

}  // namespace goodputsim::tools
