#include "tools/cli/parse.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "absl/strings/match.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"
#include "tools/cli/help.h"

namespace goodputsim::tools {
namespace {

using scenarios::Excerpt;

absl::Status CheckFlagValues(const Flag& flag, Arguments& given) {
  const std::string label = "--" + flag.name;
  if (!given.contains(flag.name)) {
    return flag.required ? BadInput("", FlagLabel(flag), " is required. ", FlagHelp(flag), ".")
                         : absl::OkStatus();
  }
  if (flag.value.empty()) return absl::OkStatus();
  if (!flag.many && given[flag.name].size() > 1) {
    return BadInput("", label, " is given more than once. Keep one.");
  }
  for (std::string& value : given[flag.name]) {
    if (flag.output && absl::StartsWith(value, "--")) {
      return BadInput("", label, " needs a file's name, but ", Excerpt(value), " follows it.");
    }
    if (flag.choices.empty()) continue;
    const auto choice =
        std::ranges::find(flag.choices, scenarios::NormaliseName(value), scenarios::NormaliseName);
    if (choice == flag.choices.end()) {
      return BadInput("", label, ": unknown value ", Excerpt(value), ".",
                      scenarios::SuggestOrList(value, flag.choices));
    }
    value = *choice;
  }
  return absl::OkStatus();
}

// CLI11 reads the flags. What it leaves are the positionals and any unknown flags.
absl::StatusOr<std::vector<std::string>> TakeFlags(const std::vector<Flag>& flags,
                                                   const std::vector<std::string>& words,
                                                   Arguments& given) {
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  for (const Flag& flag : flags) {
    const std::string label = "--" + flag.name;
    if (flag.value.empty()) {
      parser.add_flag(label)->disable_flag_override();
    } else {
      parser.add_option(label)->take_all();
    }
  }
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    for (const Flag& flag : flags) {
      if (flag.value.empty() || words.back() != "--" + flag.name) continue;
      return BadInput("", "--", flag.name, " needs a value: ", FlagLabel(flag), ".");
    }
    return BadInput("", error.what(), ".");
  }
  for (const Flag& flag : flags) {
    const CLI::Option& option = *parser.get_option("--" + flag.name);
    if (option.count() > 0) given[flag.name] = option.results();
  }
  return parser.remaining();
}

}  // namespace

absl::StatusOr<Arguments> ParseWords(const Command& command,
                                     const std::vector<std::string>& words) {
  const std::vector<Flag> flags = AllFlags(command);
  const auto dashes = std::ranges::find(words, "--");
  Arguments given;
  ASSIGN_OR_RETURN(std::vector<std::string> rest, TakeFlags(flags, {words.begin(), dashes}, given));
  for (const std::string& word : rest) {
    if (word.size() < 2 || word[0] != '-') continue;
    std::vector<std::string> labels = {"--help"};
    for (const Flag& flag : flags) labels.push_back("--" + flag.name);
    const std::string label = word.substr(0, word.find('='));
    return BadInput("", "unknown option ", Excerpt(label), ".",
                    scenarios::DidYouMean(label, labels));
  }
  if (dashes != words.end()) rest.insert(rest.end(), dashes + 1, words.end());
  auto next = rest.begin();
  for (const Positional& positional : command.positionals) {
    if (next == rest.end()) {
      if (!positional.required) break;
      return BadInput("", positional.name, " is missing: ", positional.help, ".");
    }
    const auto end = positional.many ? rest.end() : next + 1;
    given[positional.name].assign(next, end);
    next = end;
  }
  if (next != rest.end()) {
    return BadInput("", "unexpected argument ", Excerpt(*next),
                    ". Put quotes around a value that holds a space.");
  }
  for (const Flag& flag : flags) RETURN_IF_ERROR(CheckFlagValues(flag, given));
  return given;
}

}  // namespace goodputsim::tools
