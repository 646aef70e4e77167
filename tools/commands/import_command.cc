#include "tools/commands/commands.h"

#include <filesystem>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/serving_commands/import_serving.h"
#include "scenarios/schema/import_result.pb.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {
namespace {

// A DeepSpeed file is known by its contents, so it may also stand beside the script.
absl::Status ReadImportFiles(const Invocation& call, scenarios::ImportRequest& request) {
  std::vector<std::string> paths = call.Values("FILE");
  if (call.Has("deepspeed")) paths.push_back(call.Value("deepspeed"));
  if (paths.empty()) return BadInput("", "give a launch script, as in: goodputsim import train.sh");
  for (const std::string& path : paths) {
    // A log may be long. Every other kind of file is held to its own limit once it is known.
    ASSIGN_OR_RETURN(std::string text, scenarios::ReadTextFile(path));
    if (std::error_code error; std::filesystem::equivalent(path, call.Value("out"), error)) {
      return BadInput("--out", "it would overwrite ", path, ". Choose another name.");
    }
    const bool is_json = scenarios::IsDeepSpeedFile(text) || path == call.Value("deepspeed");
    scenarios::NamedText& file = is_json ? request.deepspeed : request.script;
    if (!file.name.empty()) {
      return BadInput("", file.name, " and ", path, " are both ",
                      is_json ? "DeepSpeed files" : "scripts", ". Give one.");
    }
    file = {scenarios::NameOfFile(path), std::move(text)};
  }
  request.find_file = [script = request.script.name](const std::string& path) {
    return scenarios::FindFileNear(script, path);
  };
  return absl::OkStatus();
}

absl::StatusOr<scenarios::ImportRequest> ImportRequestOf(const Invocation& call) {
  scenarios::ImportRequest request;
  RETURN_IF_ERROR(ReadImportFiles(call, request));
  for (const std::string& variable : call.Values("var")) {
    const size_t equals = variable.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return BadInput("--var", scenarios::Excerpt(variable), " needs the form NAME=VALUE.");
    }
    const std::string name(absl::StripPrefix(variable.substr(0, equals), "$"));
    request.variables[name] = variable.substr(equals + 1);
  }
  ASSIGN_OR_RETURN(request.nodes, call.Integer("nodes", 1, scenarios::kMaxRanks));
  if (call.Has("accelerator")) {
    request.settings = {{"cluster.accelerator", call.Value("accelerator"), "--accelerator"}};
  }
  request.settings.insert(request.settings.end(), call.settings().begin(), call.settings().end());
  return request;
}

std::string HeadedList(absl::string_view heading, const std::vector<std::string>& items) {
  std::string text(heading);
  for (const std::string& item : items) absl::StrAppend(&text, "\n", Wrap(item, 4).erase(0, 2));
  return text;
}

schema::ImportResult ResultOfImport(const scenarios::Imported& imported) {
  const scenarios::ImportNotes& notes = imported.notes;
  schema::ImportResult result;
  result.set_scenario(imported.yaml);
  for (const auto& [list, items] :
       {std::pair(result.mutable_to_fill_in(), &notes.to_fill_in),
        std::pair(result.mutable_assumed(), &notes.assumed),
        std::pair(result.mutable_unresolved(), &notes.unresolved),
        std::pair(result.mutable_not_modelled(), &notes.not_modelled),
        std::pair(result.mutable_unrecognised(), &notes.unrecognised)}) {
    list->Add(items->begin(), items->end());
  }
  result.mutable_records()->Add(imported.records.begin(), imported.records.end());
  return result;
}

absl::Status RunImport(Invocation& call) {
  ASSIGN_OR_RETURN(const scenarios::ImportRequest request, ImportRequestOf(call));
  ASSIGN_OR_RETURN(const scenarios::Imported imported, scenarios::ImportTrainingOrServing(request));
  schema::ImportResult result = ResultOfImport(imported);
  if (imported.notes.to_fill_in.empty()) {
    const absl::Status check = scenarios::CheckImported(imported, call.Value("out", "scenario"));
    if (!check.ok())
      result.add_warnings(absl::StrCat("The scenario does not run yet. ", check.message()));
  }
  if (call.Has("out")) RETURN_IF_ERROR(call.WriteOutput("out", imported.yaml));
  if (!call.PrintData(result) && !call.Has("out")) call.out() << imported.yaml;
  for (const schema::RecordCounts& counts : imported.records) {
    call.Note(absl::StrCat(counts.file(), ": ", scenarios::DescribeRecords(counts)));
  }
  // What needs the user most comes last, where the terminal leaves it in view.
  const scenarios::ImportNotes& notes = imported.notes;
  for (const auto& [heading, items] :
       {std::pair("Not recognised, and left out:", &notes.unrecognised),
        std::pair("These change performance, but are not modelled:", &notes.not_modelled),
        std::pair("Not resolved:", &notes.unresolved),
        std::pair("Assumed, so please check:", &notes.assumed)}) {
    if (!items->empty()) call.Note(HeadedList(heading, *items));
  }
  if (!notes.to_fill_in.empty()) {
    call.Warn(
        HeadedList("Replace each FILL_IN before running, or import again with --var or --set:",
                   notes.to_fill_in));
  }
  call.WarnAll(result.warnings());
  return absl::OkStatus();
}

}  // namespace

Command ImportCommand() {
  return {
      .name = "import",
      .summary = "Write a scenario from a launch script, a log or a settings file",
      .description =
          "Reads the settings of Megatron-LM, DeepSpeed, the Transformers Trainer or torchtitan, "
          "or the commands that start vLLM, SGLang or TensorRT-LLM and a benchmark, and never "
          "executes anything. Each key of the "
          "scenario says which flag it came from. Standard error lists what could not be resolved, "
          "what was assumed, and the flags that change performance but are not modelled.",
      .positionals = {{.name = "FILE",
                       .help = "A script, Megatron log, YAML, TOML or -, and any DeepSpeed JSON",
                       .required = false,
                       .many = true}},
      .flags = {{.name = "deepspeed",
                 .value = "FILE",
                 .help = "The DeepSpeed JSON. Default: the one that the script names or writes"},
                {.name = "accelerator", .value = "NAME", .help = "A preset, such as a100-80gb"},
                {.name = "nodes",
                 .value = "N",
                 .help = "The number of nodes, in place of the script's"},
                {.name = "var",
                 .value = "NAME=VALUE",
                 .help = "Fix a shell variable; 1=70B gives the script's first argument",
                 .many = true},
                {.name = "out",
                 .value = "FILE",
                 .help = "Write the scenario here. Default: standard output",
                 .output = true}},
      .common = {Common::kSet, Common::kJson},
      .examples = {"goodputsim import pretrain.sh --accelerator h100-sxm --out job.yaml",
                   "goodputsim import pretrain.sh ds_config.json --nodes 64 --var TP=4",
                   "goodputsim import serve.sh --accelerator h200 --out service.yaml"},
      .run = RunImport,
  };
}

}  // namespace goodputsim::tools
