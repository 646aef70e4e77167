#include "scenarios/formats/launch_scripts/import.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "scenarios/formats/launch_scripts/translations.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

bool IsJsonObject(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (!absl::ConsumePrefix(&text, "{")) return false;
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::StartsWith(text, "\"") || absl::StartsWith(text, "}");
}

// The Trainer's --deepspeed takes the file, and Megatron's is a switch.
bool NamesDeepSpeedFile(const LaunchFlag& flag) {
  return flag.skipped.empty() && (flag.name == "--deepspeed" || flag.name == "--deepspeed-config" ||
                                  flag.name == "--deepspeed-config-file");
}

bool UsesDeepSpeed(const Launch& launch) {
  return std::ranges::any_of(launch.flags, NamesDeepSpeedFile);
}

// The first line that is neither empty nor a comment.
absl::string_view FirstStatement(absl::string_view text) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = Trim(line);
    if (!line.empty() && line[0] != '#') return line;
  }
  return "";
}

bool IsToml(const NamedText& file) {
  const absl::string_view line = FirstStatement(file.text);
  const bool opens_table = line.size() > 2 && line[0] == '[' && absl::ascii_isalpha(line[1]);
  return absl::EndsWithIgnoreCase(file.name, ".toml") ||
         (opens_table && Trim(line.substr(0, line.find('#'))).back() == ']');
}

bool IsYaml(const NamedText& file) {
  const absl::string_view line = FirstStatement(file.text);
  const absl::string_view word = line.substr(0, line.find(' '));
  return absl::EndsWithIgnoreCase(file.name, ".yaml") ||
         absl::EndsWithIgnoreCase(file.name, ".yml") || line == "---" || IsJsonObject(file.text) ||
         (word.size() > 1 && word.back() == ':' && !absl::StrContains(word, '='));
}

absl::StatusOr<Launch> LaunchOf(const ImportRequest& request) {
  const NamedText& file = request.script;
  ASSIGN_OR_RETURN(std::optional<Launch> printed, ReadPrintedArguments(file));
  if (printed) return *std::move(printed);
  if (std::ssize(file.text) > kMaxDocumentBytes) {
    return BadInput("", file.name, ": it has no arguments printed by Megatron, and any other file ",
                    "may have only ", FormatBinaryBytes(kMaxDocumentBytes),
                    ". Give the start of the log, or the launch script.");
  }
  Launch launch;
  if (IsToml(file)) {
    RETURN_IF_ERROR(ReadTorchtitanToml(file, launch));
  } else if (IsYaml(file)) {
    RETURN_IF_ERROR(ReadMegatronYaml(file, request, launch));
  } else if (absl::StatusOr<Launch> script = ReadShellScript(request); script.ok()) {
    launch = *std::move(script);
  } else if (!absl::EndsWith(file.name, ".log") && !absl::EndsWith(file.name, ".out")) {
    return script.status();  // Of a log, advice on the shell's quotes would mislead.
  }
  if (launch.flags.size() > kMaxLaunchFlags) {
    return BadInput("", file.name, ": it has more than ", FormatCount(kMaxLaunchFlags),
                    " settings. Keep only those of one run.");
  }
  if (launch.tool != TrainingTool::kOther || UsesDeepSpeed(launch)) return launch;
  return BadInput("", file.name,
                  ": it passes no flags of Megatron-LM, the Transformers Trainer or ",
                  "torchtitan, such as --num-layers, prints no arguments, and starts no server of ",
                  "vLLM, SGLang or TensorRT-LLM. Give the script that does, a file with just the ",
                  "arguments, or the start of Megatron's log.");
}

// What is not known in a here-document is left to the flags, as "auto" is.
std::string WithAutoForUnknowns(absl::string_view json, const std::string& name, Draft& draft) {
  std::string text;
  bool in_string = false;
  bool in_mark = false;
  for (const char letter : json) {
    if (letter == '"') in_string = !in_string;
    if (letter == Unknowns::kOpen) text += in_string ? "auto" : "\"auto\"";
    in_mark |= letter == Unknowns::kOpen;
    if (!in_mark) text.push_back(letter);
    in_mark &= letter != Unknowns::kClose;
  }
  if (text != json) draft.Unresolved(name + " has values that are not known, taken as \"auto\"");
  return text;
}

NamedText FindDeepSpeedFile(const ImportRequest& request, FlagReader& flags, Draft& draft) {
  std::string path;
  for (const LaunchFlag& flag : flags.launch().flags) {
    if (!NamesDeepSpeedFile(flag)) continue;
    flags.For(flag.owner).Find({flag.name}, 1);
    if (!flag.values.empty()) path = flag.values[0];
  }
  if (!request.deepspeed.name.empty() || path.empty()) return request.deepspeed;
  std::optional<NamedText> file = IsJsonObject(path) ? NamedText{"the value of --deepspeed", path}
                                                     : FindNamedFile(request, flags.launch(), path);
  if (file) return {file->name, WithAutoForUnknowns(file->text, file->name, draft)};
  draft.Unresolved(
      absl::StrCat("the DeepSpeed file ", Excerpt(Unknowns::Shown(path)),
                   " was not found; put it beside this one, or use import --deepspeed FILE"));
  return {};
}

ClusterSize Translate(FlagReader& flags, const ImportRequest& request, bool deepspeed,
                      Draft& draft) {
  const TrainingTool tool = flags.launch().tool;
  const RankNeeds needs = tool == TrainingTool::kMegatron     ? MegatronNeeds(flags)
                          : tool == TrainingTool::kTorchtitan ? TorchtitanNeeds(flags)
                                                              : RankNeeds();
  const ClusterSize size = ClusterFlags(flags, request, needs, draft);
  PowerCommands(flags.launch(), draft);
  if (tool == TrainingTool::kMegatron) {
    ModelFlags(flags, deepspeed, draft);
    LayoutFlags(flags, size, deepspeed, draft);
    TrainingFlags(flags, deepspeed, draft);
    KernelFlags(flags, deepspeed, draft);
    OptimizerFlags(flags, draft);
  } else if (tool == TrainingTool::kTorchtitan) {
    TorchtitanModel(flags, draft);
    TorchtitanKeys(flags, size, draft);
  } else {
    TrainerFlags(flags, size, deepspeed, draft);
  }
  RecoveryFlags(flags, size, draft);
  return size;
}

}  // namespace

void NameDraft(const std::string& file, const std::string& other_file, Draft& draft) {
  draft.Set("format", kFormatVersion);
  draft.Set("name", QuoteForYaml(std::filesystem::path(file).stem().string()));
  draft.Set("description",
            QuoteForYaml(absl::StrCat("Imported from ", file, other_file.empty() ? "" : " and ",
                                      other_file, ".")));
}

absl::Status ApplySettings(const ImportRequest& request, Draft& draft) {
  for (const Setting& setting : request.settings) {
    RETURN_IF_ERROR(draft.Apply(setting));
    ScenarioDocument trial;
    RETURN_IF_ERROR(trial.Apply({setting}));
  }
  return absl::OkStatus();
}

bool IsDeepSpeedFile(absl::string_view text) {
  return IsJsonObject(text) && !absl::StrContains(text, "\"num_layers\"");
}

absl::StatusOr<Imported> ImportLaunch(const ImportRequest& request) {
  const bool has_script = !request.script.name.empty() && !IsDeepSpeedFile(request.script.text);
  ASSIGN_OR_RETURN(const Launch launch, has_script ? LaunchOf(request) : Launch());
  Draft draft;
  for (const std::string& doubt : launch.run.doubts) draft.Unresolved(doubt);
  FlagReader flags(launch, draft);
  NamedText deepspeed = FindDeepSpeedFile(request, flags, draft);
  if (!has_script && deepspeed.name.empty()) deepspeed = request.script;
  const std::string& main_name = has_script ? request.script.name : deepspeed.name;
  if (main_name.empty()) return BadInput("", "give a launch script, or a DeepSpeed file.");
  NameDraft(main_name, has_script ? deepspeed.name : "", draft);

  const bool with_deepspeed = UsesDeepSpeed(launch) || !deepspeed.name.empty();
  const ClusterSize size = Translate(flags, request, with_deepspeed, draft);
  std::vector<schema::RecordCounts> records = OtherFlags(flags, FlagTableOf(launch.tool), draft);
  if (!deepspeed.name.empty()) {
    ASSIGN_OR_RETURN(records.emplace_back(),
                     DeepSpeedKeys(deepspeed, size, launch.tool != TrainingTool::kOther, draft));
    if (!has_script && records.back().read() == 0) {
      return BadInput("", main_name,
                      ": it has no DeepSpeed key that gives a batch, a precision or ",
                      "a ZeRO stage. Give the launch script; for a model's config.json, use ",
                      "--set job.model=FILE.");
    }
  }
  if (with_deepspeed) FollowBf16Optimizer(flags, draft);

  RETURN_IF_ERROR(ApplySettings(request, draft));
  draft.AddCaveats("job.model");
  return Imported{draft.ToYaml(), draft.Notes(), std::move(records)};
}

std::optional<NamedText> FindFileNear(const std::string& script_path, const std::string& path) {
  const std::filesystem::path given(path);
  const std::filesystem::path folder = std::filesystem::path(script_path).parent_path();
  // What is not known at the start of a path is most often the script's own folder.
  const std::filesystem::path rest = path.substr(path.rfind('?') + 1);
  for (const std::filesystem::path& candidate :
       {given, folder / rest.relative_path(), folder / given.filename()}) {
    if (!Files().IsFile(candidate.string())) continue;
    absl::StatusOr<std::string> text = ReadTextFile(candidate.string(), kMaxDocumentBytes);
    if (text.ok()) return NamedText{candidate.string(), *std::move(text)};
  }
  return std::nullopt;
}

absl::Status CheckImported(const Imported& imported, const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path().string();
  ASSIGN_OR_RETURN(const auto document, ScenarioDocument::FromText(imported.yaml, path, folder));
  ASSIGN_OR_RETURN(LoadedScenario loaded, document.With());
  Warnings left_to_the_run;
  return loaded.places.Locate(loaded.value.has_serving() ? Check(loaded.value, left_to_the_run)
                                                         : Resolve(loaded.value).status());
}

}  // namespace goodputsim::scenarios
