#include "scenarios/calibrate/calibrate.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include "scenarios/calibrate/calibrate_collectives.h"
#include "scenarios/calibrate/calibrate_memory.h"
#include "scenarios/calibrate/calibrate_steps.h"
#include "scenarios/calibrate/imported_job.h"
#include "scenarios/calibrate/logged_steps.h"
#include "scenarios/calibrate/measurement_files.h"
#include "scenarios/calibrate/serving/calibrate_serving.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/file_source.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/fleet/fleet.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Lists the numbers that differ between two sections of the same type.
void AddChanges(const std::string& path, const google::protobuf::Message& before,
                const google::protobuf::Message& after, schema::Calibration& report) {
  const google::protobuf::Reflection& reflection = *after.GetReflection();
  for (int f = 0; f < after.GetDescriptor()->field_count(); ++f) {
    const google::protobuf::FieldDescriptor* field = after.GetDescriptor()->field(f);
    const std::string key = absl::StrCat(path, ".", field->name());
    if (field->message_type() != nullptr)
      AddChanges(key, reflection.GetMessage(before, field), reflection.GetMessage(after, field),
                 report);
    if (field->type() != google::protobuf::FieldDescriptor::TYPE_DOUBLE ||
        reflection.GetDouble(before, field) == reflection.GetDouble(after, field))
      continue;
    const schema::Unit unit = field->options().GetExtension(schema::key).unit();
    schema::Calibration::Change& change = *report.add_changes();
    change.set_key(key);
    change.set_before(WriteQuantity(reflection.GetDouble(before, field), unit));
    change.set_after(WriteQuantity(reflection.GetDouble(after, field), unit));
  }
}

absl::Status ApplyChanges(const schema::Calibration& report, ScenarioDocument& document) {
  for (const schema::Calibration::Change& change : report.changes())
    RETURN_IF_ERROR(document.Apply({{change.key(), change.after(), "calibrate"}}));
  return absl::OkStatus();
}

// The constants were fitted to the table's settings, so the file takes those that all rows share.
absl::Status AdoptSetUp(const std::vector<MeasuredStep>& steps, ScenarioDocument& base,
                        schema::Calibration& report) {
  using Section = const google::protobuf::Message& (*)(const schema::Scenario&);
  using Scenario = const schema::Scenario&;
  using Message = const google::protobuf::Message&;
  const std::pair<const char*, Section> sections[] = {
      {"job.framework", [](Scenario s) -> Message { return s.job().framework(); }},
      {"cluster.accelerator", [](Scenario s) -> Message { return s.cluster().accelerator(); }},
      {"cluster.nic.transport",
       [](Scenario s) -> Message { return s.cluster().nic().transport(); }}};
  ASSIGN_OR_RETURN(const LoadedScenario loaded, base.With());
  for (const auto& [key, section_of] : sections) {
    Node shared = ToNode(section_of(steps[0].resolved));
    const auto drop_unless = [&](const schema::Scenario& scenario, bool same) {
      const Node other = ToNode(section_of(scenario));
      std::erase_if(shared.children, [&](const Node& member) {
        const Node* counterpart = other.Find(member.key);
        return (counterpart != nullptr && ToJson(*counterpart) == ToJson(member)) != same;
      });
    };
    for (const MeasuredStep& step : steps) drop_unless(step.resolved, /*same=*/true);
    const Node* name = shared.Find("name");
    if (name == nullptr) continue;
    const std::string preset = name->text;
    const Node own = ToNode(section_of(loaded.value));
    const bool other_preset = own.Find("name") == nullptr || own.Find("name")->text != preset;
    if (other_preset && FindInCatalog(std::strrchr(key, '.') + 1, preset) != nullptr) {
      RETURN_IF_ERROR(base.Apply({{key, preset, "calibrate"}}));
    }
    drop_unless(loaded.value, /*same=*/false);
    if (shared.children.empty()) continue;
    RETURN_IF_ERROR(base.Apply({{key, ToJson(shared, JsonStyle::kOneLine), "calibrate"}}));
    report.add_warnings(absl::StrCat("The file takes ", key, " as the table has it",
                                     other_preset ? ": " + preset : "",
                                     ", not as the scenario does."));
  }
  return absl::OkStatus();
}

// Without `whole`, the job stays out but for its fitted framework, so that any job can extend it.
std::string CalibrationFile(const schema::Scenario& written, const schema::Calibration& report,
                            bool whole) {
  schema::Scenario kept = whole ? written : schema::Scenario();
  kept.set_format(kFormatVersion);
  *kept.mutable_cluster() = written.cluster();
  if (!report.steps().empty()) {
    schema::Framework& framework = *kept.mutable_job()->mutable_framework() =
        written.job().framework();
    *framework.mutable_calibrated_on() = report.steps();
    kept.set_calibrated(true);
  }
  std::string text = absl::StrCat(kCalibrationHeading, whole ? " Run it, or begin" : " Begin",
                                  " a scenario with `extends:` and this file's name.\n");
  for (const schema::Calibration::Part& part : report.parts()) {
    const int points = part.after().points_size();
    absl::StrAppend(&text, "# Median error on ", points > 0 ? absl::StrCat(points, " ") : "",
                    "measured ", part.name() == "memory" ? "peaks of memory" : part.name(), ": ",
                    FormatPercent(part.after().slices(0).median_error()), ".\n");
  }
  return text + ToYaml(kept);
}

// Gives the scenario of each logged run: the user's own if it has a job, and else an import.
class ScenarioSource {
 public:
  ScenarioSource(MeasurementFiles& files, const std::vector<Setting>& settings)
      : files_(files), settings_(settings) {}

  absl::StatusOr<ScenarioDocument> For(const std::string& log, const LoggedRun& run) {
    JobImport job = {.source = {log, run.arguments}, .ranks = run.job.ranks, .settings = settings_};
    if (files_.scenario) {
      ScenarioDocument document = *files_.scenario;
      RETURN_IF_ERROR(document.Apply(settings_));
      const bool has_job = document.written().job().kind_case() != schema::Job::KIND_NOT_SET;
      if (has_job || run.arguments.empty()) return document;
      job.site = files_.scenario;
    }
    if (files_.launch) {
      job.source = *files_.launch;
    } else if (run.arguments.empty()) {
      return BadInput("", log, ":", run.line, ": no block of Megatron's arguments comes before ",
                      "these steps. Give the run's scenario, launch script or TOML first, as in: ",
                      "goodputsim calibrate job.yaml ", log);
    } else {
      job.printed = true;
      // A ramp-up or a curriculum may not have reached the sizes in the arguments.
      for (const auto& [key, size] : {std::pair("job.global_batch", run.job.global_batch),
                                      std::pair("job.sequence_length", run.job.sequence_length)}) {
        if (size > 0) job.settings.insert(job.settings.begin(), {key, absl::StrCat(size), log});
      }
    }
    const std::tuple key(job.source.text, run.job.ranks, run.job.global_batch,
                         run.job.sequence_length);
    if (!imported_.contains(key)) {
      ASSIGN_OR_RETURN(imported_[key], ImportJob(job, files_.warnings));
    }
    return imported_[key];
  }

 private:
  MeasurementFiles& files_;
  const std::vector<Setting>& settings_;
  std::map<std::tuple<std::string, int64_t, int64_t, int64_t>, ScenarioDocument> imported_;
};

absl::StatusOr<schema::Scenario> WithResolvedCluster(const ScenarioDocument& document,
                                                     Warnings& warnings) {
  ASSIGN_OR_RETURN(LoadedScenario loaded, document.With());
  RETURN_IF_ERROR(loaded.places.Locate(ResolveCluster(loaded.value, warnings).status()));
  return std::move(loaded.value);
}

// The user's own scenario, or else that of the first logged run.
absl::StatusOr<ScenarioDocument> FirstScenario(const MeasurementFiles& files,
                                               ScenarioSource& source) {
  if (files.scenario || files.training_logs.empty()) return source.For("", LoggedRun());
  const TrainingLog& log = files.training_logs[0];
  return source.For(log.records.file(), log.runs[0]);
}

absl::Status ReadCalibrationFiles(const CalibrationRequest& request, ScenarioSource& source,
                                  MeasurementFiles& files) {
  if (request.paths.empty()) return BadInput("", "give a scenario and measurements.");
  RETURN_IF_ERROR(ReadFirstFile(request.paths[0], files));
  if (files.is_service()) {
    if (request.paths.size() == 1) {
      return BadInput("", NameOfFile(request.paths[0]), ": give benchmarks of the service after ",
                      "it, as in: goodputsim calibrate service.yaml result.json");
    }
    // The benchmarks bring their own loads.
    if (!files.scenario->written().serving().has_load())
      RETURN_IF_ERROR(files.scenario->Apply({{"serving.load", "{}", "calibrate"}}));
  }
  if (request.paths.size() == 1 && files.training_logs.empty()) {
    return BadInput(
        "", NameOfFile(request.paths[0]), ": no line reports a training step. Give a ",
        "scenario and then measurements, as in: goodputsim calibrate job.yaml train.log");
  }
  NcclLogHints hints = request.hints;
  // A launch file may not know its nodes until a log is read.
  if (!files.launch) {
    Warnings later;
    ASSIGN_OR_RETURN(const ScenarioDocument first, FirstScenario(files, source));
    ASSIGN_OR_RETURN(const schema::Scenario scenario, WithResolvedCluster(first, later));
    hints.likely_ranks = AcceleratorCount(scenario.cluster());
  }
  for (size_t i = 1; i < request.paths.size(); ++i) {
    RETURN_IF_ERROR(ReadMeasurementFile(request.paths[i], hints, files));
  }
  if (files.scenario && IsFleet(files.scenario->written()) &&
      !(files.training_logs.empty() && files.step_tables.empty())) {
    return BadInput("", NameOfFile(request.paths[0]), ": steps are fitted for one job, and this ",
                    "is a shared cluster. Calibrate that job in a scenario of its own, and give ",
                    "it the fitted keys here.");
  }
  return absl::OkStatus();
}

absl::Status FitCollectives(const ScenarioDocument& document, MeasurementFiles& files,
                            schema::Calibration& report) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, WithResolvedCluster(document, files.warnings));
  if (files.collectives.empty()) return absl::OkStatus();
  const absl::StatusOr<CollectiveCalibration> fit =
      CalibrateCollectives(scenario, files.collectives, files.warnings);
  RETURN_IF_ERROR(document.places().Locate(fit.status()));
  *report.add_parts() = fit->errors;
  AddChanges("cluster.collective_library", fit->before, fit->after, report);
  if (fit->after.measured_on().empty()) return absl::OkStatus();
  schema::Calibration::Change& part = *report.add_changes();
  part.set_key("cluster.collective_library.measured_on");
  part.set_before(fit->before.measured_on());
  part.set_after(fit->after.measured_on());
  return absl::OkStatus();
}

absl::Status AddTabledSteps(const Table& table, const ScenarioDocument& base,
                            Measurements& measurements) {
  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> steps, ReadMeasuredSteps(table, base));
  for (const MeasuredStep& step : steps) {
    measurements.steps.push_back(step);
    if (step.allocated_bytes == 0 && step.reserved_bytes == 0) continue;
    measurements.memory.push_back({.id = step.id,
                                   .place = step.place,
                                   .resolved = step.resolved,
                                   .allocated_bytes = step.allocated_bytes,
                                   .reserved_bytes = step.reserved_bytes});
  }
  return absl::OkStatus();
}

absl::StatusOr<Calibrated> FitBenchmarks(const ScenarioDocument& base,
                                         const MeasurementFiles& files, schema::Calibration report,
                                         const Options& options) {
  ASSIGN_OR_RETURN(const ServingCalibration fit, CalibrateServing(base, files.benchmarks, options));
  // Resolving the service has repeated what was said of the cluster.
  for (const std::string& warning : files.warnings) {
    if (std::ranges::count(fit.report.warnings(), warning) == 0) report.add_warnings(warning);
  }
  report.MergeFrom(fit.report);
  return Calibrated{report, CalibrationFile(fit.scenario, report, /*whole=*/true), true};
}

}  // namespace

absl::StatusOr<Calibrated> Calibrate(const CalibrationRequest& request, const Options& options) {
  MeasurementFiles files;
  ScenarioSource source(files, request.settings);
  RETURN_IF_ERROR(ReadCalibrationFiles(request, source, files));
  schema::Calibration report;
  report.set_format(kFormatVersion);
  report.set_version(kVersion);
  report.mutable_records()->Assign(files.records.begin(), files.records.end());
  ASSIGN_OR_RETURN(ScenarioDocument base, FirstScenario(files, source));
  RETURN_IF_ERROR(FitCollectives(base, files, report));
  RETURN_IF_ERROR(ApplyChanges(report, base));
  if (!files.benchmarks.empty()) return FitBenchmarks(base, files, report, options);

  Measurements measurements;
  for (const TrainingLog& log : files.training_logs) {
    std::vector<ScenarioDocument> documents;
    for (const LoggedRun& run : log.runs) {
      ASSIGN_OR_RETURN(documents.emplace_back(), source.For(log.records.file(), run));
      RETURN_IF_ERROR(ApplyChanges(report, documents.back()));
    }
    if (measurements.steps.empty()) base = documents[0];
    RETURN_IF_ERROR(AddLoggedSteps(log, documents, measurements, files.warnings));
  }
  for (const Table& table : files.step_tables) {
    RETURN_IF_ERROR(AddTabledSteps(table, base, measurements));
  }
  report.mutable_warnings()->Assign(files.warnings.begin(), files.warnings.end());
  if (!measurements.steps.empty()) {
    ASSIGN_OR_RETURN(const schema::Calibration steps,
                     CalibrateMeasuredSteps(measurements.steps, options));
    ASSIGN_OR_RETURN(const schema::Calibration memory, CalibrateMemory(measurements.memory));
    report.MergeFrom(steps);
    report.MergeFrom(memory);
    if (!files.step_tables.empty()) RETURN_IF_ERROR(AdoptSetUp(measurements.steps, base, report));
    RETURN_IF_ERROR(ApplyChanges(report, base));
  }
  const bool whole = files.launch || !files.training_logs.empty();
  return Calibrated{report, CalibrationFile(base.written(), report, whole), whole};
}

}  // namespace goodputsim::scenarios
