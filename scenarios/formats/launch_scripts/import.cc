#include "scenarios/formats/launch_scripts/import.h"

#include <filesystem>
#include <utility>

#include "scenarios/files/load.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/launch_scripts/translations.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<Launch> LaunchOf(const ImportRequest& request) {
  if (request.script.name.empty()) return Launch();
  ShellSurroundings surroundings = {.fixed = request.variables};
  if (request.nodes) {
    for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"}) {
      surroundings.fixed.try_emplace(name, absl::StrCat(*request.nodes));
    }
  }
  surroundings.read_file = [&](const std::string& path) -> std::optional<std::string> {
    std::optional<NamedText> file =
        request.find_file ? request.find_file(Unknowns::Shown(path)) : std::nullopt;
    return file ? std::optional(std::move(file->text)) : std::nullopt;
  };
  ASSIGN_OR_RETURN(Launch launch,
                   ReadLaunch(request.script.text, request.script.name, surroundings));
  if (launch.found) return launch;
  return BadInput("", request.script.name, ": it passes no flags of Megatron-LM, such as ",
                  "--num-layers. Give the script that does, or a file with just the arguments.");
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

NamedText FindDeepSpeedFile(const ImportRequest& request, const Launch& launch, Draft& draft) {
  if (!request.deepspeed.name.empty()) return request.deepspeed;
  std::string path;
  for (const LaunchFlag& flag : launch.flags) {
    // The Hugging Face trainer's --deepspeed takes the file, and Megatron's is a switch.
    const bool names_file = flag.name == "--deepspeed-config" || flag.name == "--deepspeed";
    if (names_file && !flag.values.empty()) path = flag.values[0];
  }
  if (path.empty()) return {};
  const std::string shown = Unknowns::Shown(path);
  if (const auto written = launch.run.written_files.find(path);
      written != launch.run.written_files.end()) {
    const std::string name = absl::StrCat(Excerpt(shown), " (as the script writes it)");
    return {name, WithAutoForUnknowns(written->second, name, draft)};
  }
  if (auto file = request.find_file ? request.find_file(shown) : std::nullopt) return *file;
  draft.Unresolved(
      absl::StrCat("the DeepSpeed file ", Excerpt(shown), " was not found; use --deepspeed FILE"));
  return {};
}

}  // namespace

absl::StatusOr<Imported> ImportLaunch(const ImportRequest& request) {
  ASSIGN_OR_RETURN(const Launch launch, LaunchOf(request));
  Draft draft;
  for (const std::string& doubt : launch.run.doubts) draft.Unresolved(doubt);
  const NamedText deepspeed = FindDeepSpeedFile(request, launch, draft);
  const std::string& main_name = request.script.name.empty() ? deepspeed.name : request.script.name;
  draft.Set("format", kFormatVersion);
  draft.Set("name", QuoteForYaml(std::filesystem::path(main_name).stem().string()));
  const bool both = !deepspeed.name.empty() && !request.script.name.empty();
  draft.Set("description", QuoteForYaml(absl::StrCat("Imported from ", main_name,
                                                     both ? " and " + deepspeed.name : "", ".")));

  FlagReader flags(launch, draft);
  const std::optional<int64_t> ranks = ClusterFlags(flags, request.nodes, draft);
  ModelFlags(flags, draft);
  LayoutFlags(flags, ranks, draft);
  TrainingFlags(flags, flags.Text({"--deepspeed"}).given() || !deepspeed.name.empty(), draft);
  OtherFlags(flags, draft);
  if (!deepspeed.name.empty())
    RETURN_IF_ERROR(DeepSpeedKeys(deepspeed.text, deepspeed.name, draft));

  for (const Setting& setting : request.settings) {
    RETURN_IF_ERROR(draft.Apply(setting));
    ScenarioDocument trial;
    RETURN_IF_ERROR(trial.Apply({setting}));
  }
  return Imported{draft.ToYaml(), draft.Notes()};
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
  ASSIGN_OR_RETURN(const LoadedScenario loaded, document.With());
  return loaded.places.Locate(Resolve(loaded.value).status());
}

}  // namespace goodputsim::scenarios
