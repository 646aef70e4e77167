#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "scenarios/schema/version.h"
#include "tools/cli/help.h"

namespace goodputsim::tools {
namespace {

// A line of text. "\&" keeps a leading full stop or apostrophe from being a request.
std::string Roff(absl::string_view text) {
  return absl::StrCat(
      "\\&",
      absl::StrReplaceAll(
          text,
          {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n", "\n.br\n\\&"}}),
      "\n");
}

std::string RoffItem(absl::string_view label, absl::string_view text) {
  return absl::StrCat(".TP\n.B\n", Roff(label), Roff(text));
}

}  // namespace

std::string ManualPage(const std::vector<Command>& commands) {
  std::string page = absl::StrCat(
      R"(.TH GOODPUTSIM 1 "" "goodputsim )", scenarios::kVersion, "\"\n.nh\n.ad l\n",
      ".SH NAME\ngoodputsim \\- ", kTagline, "\n.SH SYNOPSIS\n.B goodputsim\n.I COMMAND\n",
      "[\\fIARGUMENTS\\fR]\n.SH DESCRIPTION\n",
      Roff("goodputsim is a discrete-event simulator of training clusters. From one scenario it "
           "gives the step time, the memory and the finish date under failures. Results go to "
           "standard output; progress, warnings and errors to standard error."),
      ".SH COMMANDS\n");
  for (const Command& command : commands) {
    if (command.hidden) continue;
    absl::StrAppend(&page, ".SS\n", Roff(Synopsis(command)),
                    Roff(command.summary + ". " + command.description));
    for (const Positional& each : command.positionals) page += RoffItem(each.name, each.help);
    for (const Flag& flag : AllFlags(command)) page += RoffItem(FlagLabel(flag), FlagHelp(flag));
    for (const std::string& example : command.examples) {
      absl::StrAppend(&page, ".PP\n.EX\n", Roff(example), ".EE\n");
    }
  }
  absl::StrAppend(&page, ".SH EXIT STATUS\n", RoffItem("0", "Success."),
                  RoffItem("1", "Any other failure."),
                  RoffItem("2", "Bad input, or an impossible scenario."), ".SH ENVIRONMENT\n",
                  RoffItem("NO_COLOR", "Turns colour off."), ".SH SEE ALSO\n",
                  Roff("The manual in /usr/share/doc/goodputsim/docs."));
  return page;
}

}  // namespace goodputsim::tools
