#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/catalog.h"
#include "tools/cli/help.h"

namespace goodputsim::tools {
namespace {

// The built-in names that a positional takes, beside files.
std::string NamesFor(const Positional& positional) {
  std::vector<std::string> names;
  for (const scenarios::CatalogEntry& entry : scenarios::Catalog()) {
    const bool example = entry.kind == scenarios::kExampleKind;
    if (positional.name == "NAME" || (example && absl::StrContains(positional.help, "example"))) {
      names.push_back(entry.name);
    }
  }
  return absl::StrJoin(names, " ");
}

std::string BashCase(const Command& command) {
  std::string flags = "--help";
  std::string values;
  for (const Flag& flag : AllFlags(command)) {
    absl::StrAppend(&flags, " --", flag.name);
    if (flag.value.empty()) continue;
    absl::StrAppend(&values, "        --", flag.name, ") words='", absl::StrJoin(flag.choices, " "),
                    "' ;;\n");
  }
  return absl::StrCat("    ", command.name, ")\n      flags='", flags,
                      "'\n      case $previous in\n", values, "        *) words='",
                      command.positionals.empty() ? "" : NamesFor(command.positionals[0]),
                      "' ;;\n      esac\n      ;;\n");
}

// For use within single quotes, in a specification of _arguments or _describe.
std::string ZshText(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string ZshCase(const Command& command) {
  std::vector<std::string> specifications = {"--help[Print help]"};
  for (const Flag& flag : AllFlags(command)) {
    const std::string action =
        flag.choices.empty() ? "_files" : "(" + absl::StrJoin(flag.choices, " ") + ")";
    specifications.push_back(
        absl::StrCat(flag.many ? "*--" : "--", flag.name, "[", ZshText(flag.help), "]",
                     flag.value.empty() ? "" : ":" + ZshText(flag.value) + ":" + action));
  }
  for (const Positional& each : command.positionals) {
    specifications.push_back(absl::StrCat(each.many ? "*:" : ":", ZshText(each.name),
                                          ":{compadd -- ", NamesFor(each), "; _files}"));
  }
  return absl::StrCat("  ", command.name, ") _arguments \\\n    '",
                      absl::StrJoin(specifications, "' \\\n    '"), "' ;;\n");
}

}  // namespace

std::string BashCompletion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    if (command.hidden) continue;
    absl::StrAppend(&names, command.name, " ");
    cases += BashCase(command);
  }
  return absl::StrCat(R"sh(_goodputsim() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' flags=''
  case ${COMP_WORDS[1]} in
)sh",
                      cases, "  esac\n  if ((COMP_CWORD == 1)); then\n    words='", names, R"sh('
    flags='--help --version'
  fi
  if [[ $current == -* ]]; then words=$flags; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if ((COMP_CWORD > 1 && ${#COMPREPLY[@]} > 0)) && [[ $previous != --* ]]; then
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
  fi
}
complete -o default -o filenames -F _goodputsim goodputsim
)sh");
}

std::string ZshCompletion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    if (command.hidden) continue;
    absl::StrAppend(&names, "    '", command.name, ":", ZshText(command.summary), "'\n");
    cases += ZshCase(command);
  }
  return absl::StrCat("#compdef goodputsim\nif ((CURRENT == 2)); then\n  local -a known=(\n", names,
                      "  )\n  _describe command known\n  return\nfi\n",
                      "shift words\n((CURRENT--))\ncase $words[1] in\n", cases, "esac\n");
}

}  // namespace goodputsim::tools
