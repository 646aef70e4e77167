#include "scenarios/calibrate/calibrate.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "scenarios/calibrate/calibrate_collectives.h"
#include "scenarios/calibrate/calibrate_steps.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/cluster/cluster.h"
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

// The job stays out, but for its fitted framework, so that any job can extend the file.
std::string CalibrationFile(const schema::Scenario& written, const schema::Calibration& report) {
  schema::Scenario kept;
  kept.set_format(kFormatVersion);
  *kept.mutable_cluster() = written.cluster();
  if (!report.steps().empty()) {
    schema::Framework& framework = *kept.mutable_job()->mutable_framework() =
        written.job().framework();
    *framework.mutable_calibrated_on() = report.steps();
    kept.set_calibrated(true);
  }
  std::string text = absl::StrCat(kCalibrationHeading,
                                  " Begin a scenario with `extends:` and this file's name.\n");
  for (const schema::Calibration::Part& part : report.parts()) {
    absl::StrAppend(&text, "# Median error on ", part.after().points_size(), " measured ",
                    part.name(), ": ", FormatPercent(part.after().slices(0).median_error()), ".\n");
  }
  return text + ToYaml(kept);
}

}  // namespace

absl::StatusOr<Calibrated> Calibrate(ScenarioDocument base, const std::vector<std::string>& paths,
                                     NcclLogHints hints, const Options& options) {
  Warnings warnings;
  ASSIGN_OR_RETURN(LoadedScenario loaded, base.With());
  RETURN_IF_ERROR(ResolveCluster(loaded.value, warnings).status());
  hints.likely_ranks = AcceleratorCount(loaded.value.cluster());
  std::vector<NamedNcclRun> runs;
  std::vector<Table> step_tables;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
    absl::StatusOr<Table> table = Table::Parse(text, NameOfFile(path), StepTimeColumns());
    if (table.ok() && (table->Find("step_time_s") || table->Find("step_time"))) {
      step_tables.push_back(*std::move(table));
      continue;
    }
    ASSIGN_OR_RETURN(std::vector<NcclRun> found, ParseNcclLog(text, NameOfFile(path), hints));
    for (NcclRun& run : found) {
      if (!run.could_also_be.empty()) {
        warnings.push_back(absl::StrCat(
            NameOfFile(path), ":", run.line, " is taken as ", run.op, ", but ", run.could_also_be,
            " prints the same columns. If it is that, give --op ", run.could_also_be, "."));
      }
      runs.push_back({NameOfFile(path), std::move(run)});
    }
  }

  schema::Calibration report;
  report.set_format(kFormatVersion);
  report.set_version(kVersion);
  if (!runs.empty()) {
    ASSIGN_OR_RETURN(const CollectiveCalibration fit,
                     CalibrateCollectives(loaded.value, runs, warnings));
    *report.add_parts() = fit.errors;
    AddChanges("cluster.collective_library", fit.before, fit.after, report);
    RETURN_IF_ERROR(ApplyChanges(report, base));
  }
  report.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  if (!step_tables.empty()) {
    std::vector<MeasuredStep> steps;
    for (const Table& table : step_tables) {
      ASSIGN_OR_RETURN(const std::vector<MeasuredStep> more, ReadMeasuredSteps(table, base));
      steps.insert(steps.end(), more.begin(), more.end());
    }
    ASSIGN_OR_RETURN(const schema::Calibration fit, CalibrateMeasuredSteps(steps, options));
    report.MergeFrom(fit);
    RETURN_IF_ERROR(AdoptSetUp(steps, base, report));
    RETURN_IF_ERROR(ApplyChanges(report, base));
  }
  return Calibrated{report, CalibrationFile(base.written(), report)};
}

}  // namespace goodputsim::scenarios
