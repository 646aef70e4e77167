#include "scenarios/formats/launch_scripts/launch.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using LaunchWords = std::vector<std::string>;

void AddLaunchFlags(const LaunchWords& words, bool all_of_launcher,
                    std::vector<LaunchFlag>& flags) {
  const auto program = std::ranges::find_if(
      words, [](const std::string& word) { return absl::EndsWithIgnoreCase(word, ".py"); });
  flags.push_back({"", {}, all_of_launcher || program != words.end()});
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool of_launcher = all_of_launcher || (program != words.end() && word < program);
    const size_t dashes = std::min(word->find_first_not_of('-'), word->size());
    if (word == program) {
      flags.push_back({""});
    } else if (dashes == 0 || dashes > 2 || !absl::ascii_isalpha((*word)[dashes])) {
      // A backslash before a space is a continuation that went wrong.
      if (*word != " " && *word != "\\") flags.back().values.push_back(*word);
    } else {
      // A short flag keeps its case, since -N is not -n, and may run into its number.
      const size_t end = word->find_first_of(dashes == 1 ? "=0123456789" : "=");
      LaunchFlag flag = {word->substr(0, end), {}, of_launcher};
      if (dashes == 2) absl::AsciiStrToLower(&flag.name);
      std::ranges::replace(flag.name, '_', '-');
      if (end != std::string::npos) {
        flag.values.emplace_back(absl::StripPrefix(word->substr(end), "="));
      }
      flags.push_back(std::move(flag));
    }
  }
}

std::vector<LaunchFlag> ReadBatchLines(absl::string_view text) {
  std::vector<LaunchFlag> flags;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::StartsWithIgnoreCase(line, "#SBATCH")) continue;
    line = line.substr(1, line.find(" #") - 1);
    AddLaunchFlags(absl::StrSplit(line, absl::ByAnyChar(" \t\"'"), absl::SkipEmpty()), true, flags);
  }
  return flags;
}

void AddSlurmVariables(const std::vector<LaunchFlag>& flags, ShellSurroundings& surroundings) {
  const auto set = [&](std::initializer_list<const char*> names, const std::string& value) {
    for (const char* name : names) surroundings.environment[name] = value;
  };
  for (const LaunchFlag& flag : flags) {
    if (flag.values.empty()) continue;
    const std::string& value = flag.values.front();
    if (flag.name == "--nodes" || flag.name == "-N") {
      set({"SLURM_NNODES", "SLURM_JOB_NUM_NODES"}, value);
    } else if (flag.name == "--gres" || flag.name == "--gpus-per-node") {
      set({"SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_NODE"}, CountOfResource(value));
    } else if (flag.name == "--ntasks-per-node") {
      set({"SLURM_NTASKS_PER_NODE"}, value);
    } else if (flag.name == "--ntasks" || flag.name == "-n") {
      set({"SLURM_NTASKS"}, value);
    }
  }
}

// How many of the flags that hardly any other program has.
size_t CountTrainingFlags(const LaunchWords& words) {
  constexpr absl::string_view kMarks[] = {"num-layers", "hidden-size", "attention-heads",
                                          "seq-length", "batch-size",  "parallel-size",
                                          "deepspeed"};
  std::vector<LaunchFlag> flags;
  AddLaunchFlags(words, false, flags);
  std::set<absl::string_view> seen;
  for (const LaunchFlag& flag : flags) {
    for (const absl::string_view mark : kMarks) {
      if (absl::StrContains(flag.name, mark)) seen.insert(mark);
    }
  }
  return seen.size();
}

// A list with a flag on each line reads as one command for each, which are put together again.
std::vector<ShellCommand> JoinBareFlags(std::vector<ShellCommand> commands) {
  std::vector<ShellCommand> joined;
  const bool is_list = !commands.empty() && absl::StartsWith(commands[0].words[0], "--");
  for (ShellCommand& command : commands) {
    if (joined.empty() || !(is_list || absl::StartsWith(command.words[0], "--"))) {
      joined.push_back(std::move(command));
    } else {
      LaunchWords& words = joined.back().words;
      words.insert(words.end(), command.words.begin(), command.words.end());
    }
  }
  return joined;
}

LaunchWords WordsOfVariables(const DryRun& run) {
  LaunchWords words;
  for (const auto& [name, values] : run.variables) {
    if (values.empty() || !absl::StartsWith(absl::StripAsciiWhitespace(values[0]), "--")) continue;
    for (const std::string& value : values) {
      for (const auto word : absl::StrSplit(value, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
        words.emplace_back(word);
      }
    }
  }
  return words;
}

LaunchWords ChooseCommand(DryRun& run) {
  ShellCommand best;
  size_t most = 0;
  int rival_line = 0;
  for (ShellCommand& command : JoinBareFlags(std::move(run.commands))) {
    const size_t count = CountTrainingFlags(command.words);
    if (count == most && count > 0 && command.words != best.words) rival_line = command.line;
    if (count <= most) continue;
    most = count;
    rival_line = 0;
    best = std::move(command);
  }
  if (rival_line > 0) {
    run.doubts.push_back(absl::StrCat("line ", rival_line, " launches training too, but only line ",
                                      best.line, " was taken"));
  }
  if (most > 0) return best.words;
  run.doubts.emplace_back("no command launches training, so the flags of all variables were taken");
  return WordsOfVariables(run);
}

}  // namespace

std::string CountOfResource(absl::string_view value) {
  if (const size_t gpu = value.find("gpu"); gpu != value.npos) value.remove_prefix(gpu);
  value = value.substr(0, value.find(','));
  return std::string(value.substr(value.rfind(':') + 1));
}

absl::StatusOr<Launch> ReadLaunch(absl::string_view text, const std::string& name,
                                  ShellSurroundings surroundings) {
  Launch launch;
  launch.flags = ReadBatchLines(text);
  AddSlurmVariables(launch.flags, surroundings);
  ASSIGN_OR_RETURN(launch.run, DryRunShell(text, name, surroundings));
  const LaunchWords words = ChooseCommand(launch.run);
  launch.found = CountTrainingFlags(words) > 0;
  AddLaunchFlags(words, false, launch.flags);
  return launch;
}

}  // namespace goodputsim::scenarios
