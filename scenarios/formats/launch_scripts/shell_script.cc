// Finds the training command in a script, and the settings files that it names.
#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/flag_table.h"
#include "scenarios/formats/launch_scripts/job_size.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// How many signs of a training command it has that hardly any other command has.
size_t CountTrainingMarks(const std::vector<std::string>& words) {
  constexpr absl::string_view kMarks[] = {"num-layers",      "hidden-size", "attention-heads",
                                          "seq-length",      "batch-size",  "parallel-size",
                                          "deepspeed",       "yaml-cfg",    "model-name-or-path",
                                          "job.config-file", "model.flavor"};
  std::set<absl::string_view> seen;
  for (const std::string& word : words) {
    if (absl::EndsWith(word, "run_train.sh") || word == "torchtitan.train") seen.insert("titan");
    if (!absl::StartsWith(word, "--")) continue;
    const std::string name = FlagNameOfWord(word);
    for (const absl::string_view mark : kMarks) {
      if (absl::StrContains(name, mark)) seen.insert(mark);
    }
  }
  return seen.size();
}

ShellCommand FlagsOfVariables(const DryRun& run) {
  ShellCommand command;
  for (const auto& [name, values] : run.variables) {
    if (values.empty() || !absl::StartsWith(absl::StripAsciiWhitespace(values[0]), "--")) continue;
    for (const std::string& value : values) {
      for (const auto word : absl::StrSplit(value, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
        command.words.emplace_back(word);
      }
    }
  }
  return command;
}

ShellCommand ChooseCommand(DryRun& run) {
  ShellCommand best;
  size_t most = 0;
  int rival_line = 0;
  const auto trains = [](const ShellCommand& one) { return CountTrainingMarks(one.words) > 0; };
  for (ShellCommand& command : JoinBareFlags(run, trains)) {
    const size_t count = CountTrainingMarks(command.words);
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
  for (const auto& [name, value] : best.environment) run.variables[name] = {value};
  if (most > 0) return best;
  run.doubts.emplace_back("no command launches training, so the flags of all variables were taken");
  return FlagsOfVariables(run);
}

std::optional<std::string> LastValue(const Launch& launch, FlagOwner owner, const char* name) {
  std::optional<std::string> value;
  for (const LaunchFlag& flag : launch.flags) {
    if (flag.owner == owner && flag.name == name && !flag.values.empty()) value = flag.values[0];
  }
  return value;
}

// torchtitan's run_train.sh starts torchrun on one node, as two variables say.
void FollowRunTrain(Launch& launch) {
  const auto variable = [&](const char* name, const char* fallback) {
    const auto found = launch.run.variables.find(name);
    return found == launch.run.variables.end() || found->second.empty() ? fallback
                                                                        : found->second[0];
  };
  launch.launchers.push_back(FlagOwner::kTorchrun);
  launch.flags.push_back({"--nproc-per-node", {variable("NGPU", "8")}, FlagOwner::kTorchrun});
  if (const std::string path = variable("CONFIG_FILE", ""); !path.empty()) {
    launch.flags.insert(launch.flags.begin(), {"--job.config-file", {path}});
  }
}

// "--compile.no-enable" is "--compile.enable false", and the Trainer takes abbreviations.
void SpellOut(Launch& launch) {
  for (LaunchFlag& flag : launch.flags) {
    if (flag.owner != FlagOwner::kProgram) continue;
    if (launch.tool == TrainingTool::kTrainer) flag.name = TrainerFlagTable().Complete(flag.name);
    const size_t no = flag.name.rfind(".no-");
    if (launch.tool != TrainingTool::kTorchtitan || no == std::string::npos) continue;
    flag.name.erase(no + 1, 3);
    flag.values.insert(flag.values.begin(), "false");
  }
}

absl::Status ReadNamedFiles(const ImportRequest& request, Launch& launch) {
  const auto missing = [&](const std::string& path) {
    return BadInput("", request.script.name, ": its settings are in ",
                    Excerpt(Unknowns::Shown(path)),
                    ", which was not found. Put that file beside the script, or import it itself.");
  };
  if (const auto path = LastValue(launch, FlagOwner::kAccelerate, "--config-file")) {
    if (const std::optional<NamedText> file = FindNamedFile(request, launch, *path)) {
      RETURN_IF_ERROR(ReadAccelerateYaml(*file, launch));
    } else {
      launch.run.doubts.push_back(absl::StrCat("accelerate's ", Excerpt(Unknowns::Shown(*path)),
                                               " was not found, and may ask for sharding"));
    }
  }
  if (const auto path = LastValue(launch, FlagOwner::kProgram, "--job.config-file")) {
    const std::optional<NamedText> file = FindNamedFile(request, launch, *path);
    return file ? ReadTorchtitanToml(*file, launch) : missing(*path);
  }
  if (const auto path = LastValue(launch, FlagOwner::kProgram, "--yaml-cfg")) {
    for (LaunchFlag& flag : launch.flags) {
      if (flag.owner == FlagOwner::kProgram) flag.skipped = "replaced by --yaml-cfg";
    }
    const std::optional<NamedText> file = FindNamedFile(request, launch, *path);
    return file ? ReadMegatronYaml(*file, request, launch) : missing(*path);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<ShellCommand> JoinBareFlags(DryRun& run, bool (*is_launch)(const ShellCommand&)) {
  std::vector<ShellCommand> joined;
  const bool is_list = !run.commands.empty() && absl::StartsWith(run.commands[0].words[0], "--");
  bool launches = false;
  for (const ShellCommand& command : run.commands) {
    const bool is_bare = absl::StartsWith(command.words[0], "--");
    launches |= !is_bare && is_launch(command);
    // After a program without any settings, they can only be meant as a list.
    if ((is_list || (is_bare && !launches)) && !joined.empty()) {
      std::vector<std::string>& words = joined.back().words;
      words.insert(words.end(), command.words.begin(), command.words.end());
    } else if (!is_list && is_bare) {
      run.doubts.push_back(absl::StrCat(
          "the flags from ", Excerpt(Unknowns::Shown(command.words[0])), " on line ", command.line,
          " never reach the program, since the line before does not end in a backslash or is a "
          "comment, and were left out"));
    } else {
      joined.push_back(command);
    }
  }
  return joined;
}

std::optional<NamedText> FindNamedFile(const ImportRequest& request, const Launch& launch,
                                       const std::string& path) {
  const std::string shown = Unknowns::Shown(path);
  const auto written = launch.run.written_files.find(path);
  if (written != launch.run.written_files.end()) {
    return NamedText{absl::StrCat(Excerpt(shown), " (as the script writes it)"), written->second};
  }
  return request.find_file ? request.find_file(shown) : std::nullopt;
}

absl::StatusOr<Launch> FollowShellScript(const ImportRequest& request) {
  Launch launch;
  launch.AddSource(request.script.name, "flag");
  ReadBatchLines(request.script.text, launch);
  const ShellSurroundings surroundings = {
      .fixed =
          [&] {
            std::map<std::string, std::string> fixed = request.variables;
            for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"}) {
              if (request.nodes) fixed.try_emplace(name, absl::StrCat(*request.nodes));
            }
            return fixed;
          }(),
      .environment = SlurmVariables(launch, request.nodes),
      .read_file = [&](const std::string& path) -> std::optional<std::string> {
        std::optional<NamedText> file = FindNamedFile(request, launch, path);
        return file ? std::optional(std::move(file->text)) : std::nullopt;
      }};
  ASSIGN_OR_RETURN(DryRun run, DryRunShell(request.script.text, request.script.name, surroundings));
  run.doubts.insert(run.doubts.end(), launch.run.doubts.begin(), launch.run.doubts.end());
  launch.run = std::move(run);
  return launch;
}

absl::StatusOr<Launch> ReadShellScript(const ImportRequest& request) {
  ASSIGN_OR_RETURN(Launch launch, FollowShellScript(request));
  ReadCommandLine(ChooseCommand(launch.run), launch);
  const bool run_train = absl::EndsWith(launch.program, "run_train.sh");
  if (run_train) FollowRunTrain(launch);
  launch.tool = ToolOf(launch.flags);
  if (launch.tool == TrainingTool::kOther && (run_train || launch.program == "torchtitan.train")) {
    return BadInput("", request.script.name,
                    ": it starts torchtitan without a TOML file. Name one ",
                    "with --var CONFIG_FILE=FILE, or import that file itself. The Python settings ",
                    "of releases after 0.2.2 (--module, --config) cannot be read.");
  }
  SpellOut(launch);
  RETURN_IF_ERROR(ReadNamedFiles(request, launch));
  return launch;
}

}  // namespace goodputsim::scenarios
