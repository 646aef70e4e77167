#include "scenarios/calibrate/measurement_files.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/files/text/text_file.h"

namespace goodputsim::scenarios {
namespace {

absl::Status AddTrainingLog(absl::string_view text, const std::string& name,
                            MeasurementFiles& files) {
  ASSIGN_OR_RETURN(files.training_logs.emplace_back(), ParseTrainingLog(text, name));
  files.records.push_back(files.training_logs.back().records);
  return absl::OkStatus();
}

// For a file without steps.
absl::Status RefuseOneNodesLog(absl::string_view text, const std::string& name) {
  if (!absl::StrContains(text, "iterations) memory (MB) |")) return absl::OkStatus();
  return BadInput("", name, ": it reports memory but no step, which only Megatron's last rank ",
                  "prints. Join the logs of all nodes in their order, as in: <(cat node*.log)");
}

// A scenario with a slip in it is still a scenario, and gets a scenario's error.
bool IsMeantAsScenario(absl::string_view text, const std::string& name) {
  const auto is_section = [](absl::string_view key) {
    return absl::EqualsIgnoreCase(key, "cluster") || absl::EqualsIgnoreCase(key, "extends") ||
           absl::EqualsIgnoreCase(key, "job") || absl::EqualsIgnoreCase(key, "serving");
  };
  const absl::StatusOr<Node> tree = ParseYaml(text, name);
  if (tree.ok() && tree->is_map())
    return std::ranges::any_of(tree->children, is_section, &Node::key);
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StrContains(line, ':') && is_section(line.substr(0, line.find(':')))) return true;
  }
  return name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json") ||
         absl::StripAsciiWhitespace(text).empty();
}

schema::RecordCounts CountTableLines(absl::string_view text, const Table& table) {
  RecordCounter records(table.name(), "line");
  const auto rows = static_cast<int64_t>(table.rows());
  records.Read(rows);
  records.Skip("of headings, remarks or nothing",
               std::ranges::count(absl::StripSuffix(text, "\n"), '\n') + 1 - rows);
  return records.counts();
}

absl::Status RefuseBenchmarkWithoutService(const std::string& name) {
  return BadInput("", name, ": it is a benchmark of a service. Give a scenario with `serving` ",
                  "first, as in: goodputsim calibrate service.yaml ", name,
                  ". `goodputsim import` writes one from the server's command.");
}

absl::Status AddNcclLog(absl::string_view text, const std::string& name, const NcclLogHints& hints,
                        MeasurementFiles& files) {
  ASSIGN_OR_RETURN(NcclLog log, ParseNcclLog(text, name, hints));
  for (NcclRun& run : log.runs) files.collectives.push_back({name, std::move(run)});
  files.records.push_back(log.records);
  files.warnings.insert(files.warnings.end(), log.warnings.begin(), log.warnings.end());
  return absl::OkStatus();
}

absl::Status AddFileOfService(absl::string_view text, const std::string& name,
                              const NcclLogHints& hints, MeasurementFiles& files) {
  if (!IsServingBenchmark(text)) {
    absl::Status status = AddNcclLog(text, name, hints, files);
    // Without that column it is neither kind, and was more likely meant as a benchmark.
    if (status.ok() || absl::StrContains(text, "busbw")) return status;
  }
  ASSIGN_OR_RETURN(const ServingBenchmarks file, ParseServingBenchmarks(text, name));
  files.benchmarks.insert(files.benchmarks.end(), file.runs.begin(), file.runs.end());
  files.records.push_back(file.records);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadFirstFile(const std::string& path, MeasurementFiles& files) {
  const std::string name = NameOfFile(path);
  const bool once = path == "-" || Files().KindOf(path) == FileKind::kOther;
  if (once || Files().IsFile(path)) {
    ASSIGN_OR_RETURN(std::string text, ReadTextFile(path));
    if (IsTrainingLog(text)) return AddTrainingLog(text, name, files);
    RETURN_IF_ERROR(RefuseOneNodesLog(text, name));
    if (IsServingBenchmark(text) && ParseServingBenchmarks(text, name).ok())
      return RefuseBenchmarkWithoutService(name);
    if (std::ssize(text) > kMaxDocumentBytes) {
      return BadInput("", name, ": no line reports a training step, and the file is too large for ",
                      "a scenario or a launch script. Give one of those first.");
    }
    if (!IsMeantAsScenario(text, name)) {
      files.launch = {name, std::move(text)};
      return absl::OkStatus();
    }
    if (once) {
      ASSIGN_OR_RETURN(files.scenario, ScenarioDocument::FromText(text, name));
      return absl::OkStatus();
    }
  }
  ASSIGN_OR_RETURN(files.scenario, ScenarioDocument::FromFile(path));
  return absl::OkStatus();
}

absl::Status ReadMeasurementFile(const std::string& path, const NcclLogHints& hints,
                                 MeasurementFiles& files) {
  const std::string name = NameOfFile(path);
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  if (files.is_service()) return AddFileOfService(text, name, hints, files);
  // A table's heading may be a Megatron log's own words.
  absl::StatusOr<Table> table = Table::Parse(text, name, StepTimeColumns());
  if (table.ok()) {
    files.records.push_back(CountTableLines(text, *table));
    files.step_tables.push_back(*std::move(table));
    return absl::OkStatus();
  }
  if (IsTrainingLog(text)) return AddTrainingLog(text, name, files);
  RETURN_IF_ERROR(RefuseOneNodesLog(text, name));
  if (IsServingBenchmark(text)) return RefuseBenchmarkWithoutService(name);
  if (!absl::StrContains(table.status().message(), "A table starts with")) return table.status();
  return AddNcclLog(text, name, hints, files);
}

}  // namespace goodputsim::scenarios
