#include "scenarios/calibrate/measured_steps.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/calibrate/stated_software.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/options.pb.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr char kNodeBandwidthColumn[] = "nic_gbps_per_node";
constexpr char kSettingsColumn[] = "settings";
constexpr char kSoftwareColumn[] = "software";
constexpr char kAllocatedColumn[] = "peak_allocated_bytes";
constexpr char kReservedColumn[] = "peak_reserved_bytes";
constexpr std::array kRemarkColumns = {"id",    "source",  "derived_from", "assumed", "name",
                                       "notes", "comment", "note",         "date",    "remarks"};

struct ColumnKey {
  std::string path;
  const FieldDescriptor* field;
};
using ColumnKeys = std::map<std::string, ColumnKey>;

void AddPaths(const Descriptor& message, const std::string& prefix, ColumnKeys& keys) {
  for (int i = 0; i < message.field_count(); ++i) {
    const FieldDescriptor& field = *message.field(i);
    const std::string path = absl::StrCat(prefix, ".", field.name());
    keys.try_emplace(NormaliseName(path), ColumnKey{path, &field});
    if (field.message_type() != nullptr && !field.is_repeated()) {
      AddPaths(*field.message_type(), path, keys);
    }
  }
}

ColumnKeys KeysByColumn() {
  ColumnKeys keys;
  AddPaths(*schema::Cluster::descriptor(), "cluster", keys);
  AddPaths(*schema::Job::descriptor(), "job", keys);
  // The keys of these sections also go by their own names.
  for (const auto& [message, prefix] :
       {std::pair(schema::Job::descriptor(), "job"),
        std::pair(schema::Parallelism::descriptor(), "job.parallelism"),
        std::pair(schema::Model::descriptor(), "job.model"),
        std::pair(schema::Cluster::descriptor(), "cluster")}) {
    for (int i = 0; i < message->field_count(); ++i) {
      const FieldDescriptor* field = message->field(i);
      keys.try_emplace(field->name(), ColumnKey{absl::StrCat(prefix, ".", field->name()), field});
    }
  }
  for (const char* remark : kRemarkColumns) keys.erase(remark);
  for (const std::string& time : StepTimeColumns()) keys.erase(time);
  return keys;
}

// Empty if the table lacks the column.
absl::string_view CellOf(const Table& table, size_t row, const char* name) {
  const std::optional<size_t> column = table.Find(name);
  return column ? table.cell(row, *column) : "";
}

// The cell as the loader takes it, whatever the table's decimal mark.
absl::StatusOr<std::string> ValueOf(const Table& table, size_t row, size_t column,
                                    const FieldDescriptor& field) {
  const bool numeric = field.cpp_type() == FieldDescriptor::CPPTYPE_INT64 ||
                       field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE;
  if (!numeric || field.is_repeated()) return std::string(table.cell(row, column));
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
    const absl::StatusOr<int64_t> whole = table.Integer(row, column);
    if (whole.ok()) return absl::StrCat(*whole);
  }
  const schema::Unit unit = field.options().GetExtension(schema::key).unit();
  ASSIGN_OR_RETURN(const double value, table.Quantity(row, column, unit));
  return WriteQuantity(value, unit);
}

absl::StatusOr<std::vector<Setting>> SettingsOf(const Table& table, size_t row,
                                                const ColumnKeys& keys, const std::string& place) {
  // Beside a model's sizes, its name is only a label.
  const std::optional<size_t> layers = table.Find("layers");
  const bool has_shape = layers && table.Find("hidden") && !table.cell(row, *layers).empty();
  std::vector<Setting> settings;
  for (size_t column = 0; column < table.columns().size(); ++column) {
    const auto key = keys.find(table.columns()[column]);
    if (key == keys.end() || table.cell(row, column).empty()) continue;
    if (has_shape && key->first == "model") continue;
    ASSIGN_OR_RETURN(std::string value, ValueOf(table, row, column, *key->second.field));
    settings.push_back({key->second.path, std::move(value), place});
  }
  for (const absl::string_view pair :
       absl::StrSplit(CellOf(table, row, kSettingsColumn), ';', absl::SkipWhitespace())) {
    absl::StatusOr<Setting> setting = ParseSetting(std::string(Trim(pair)));
    if (!setting.ok()) {
      return table.Error(row, *table.Find(kSettingsColumn), setting.status().message());
    }
    settings.push_back({setting->path, setting->value, place});
  }
  for (Setting& setting : SettingsForSoftware(CellOf(table, row, kSoftwareColumn), place)) {
    settings.push_back(std::move(setting));
  }
  // A preset replaces its section, so it goes before the keys inside it.
  std::stable_sort(settings.begin(), settings.end(), [](const Setting& a, const Setting& b) {
    return std::ranges::count(a.path, '.') < std::ranges::count(b.path, '.');
  });
  return settings;
}

absl::StatusOr<schema::Scenario> ScenarioOf(const Table& table, size_t row,
                                            const ScenarioDocument& base, const ColumnKeys& keys,
                                            const std::string& place) {
  ASSIGN_OR_RETURN(std::vector<Setting> settings, SettingsOf(table, row, keys, place));
  const auto load = [&]() -> absl::StatusOr<schema::Scenario> {
    ASSIGN_OR_RETURN(LoadedScenario loaded, base.With(settings));
    absl::StatusOr<Resolved> resolved = Resolve(std::move(loaded.value));
    if (resolved.ok()) return std::move(resolved->scenario);
    return BadInput("", place, ": ", KeyOf(resolved.status()), ": ", resolved.status().message());
  };
  const std::optional<size_t> column = table.Find(kNodeBandwidthColumn);
  if (!column || table.cell(row, *column).empty()) return load();
  ASSIGN_OR_RETURN(const double gbps, table.Number(row, *column));
  ASSIGN_OR_RETURN(const schema::Scenario usual, load());
  const double each = gbps / static_cast<double>(usual.cluster().nic().count());
  settings.push_back({"cluster.nic.bandwidth", absl::StrCat(WriteNumber(each), " Gb/s"), place});
  return load();
}

absl::StatusOr<double> MeasurementOf(const Table& table, size_t row) {
  const std::optional<size_t> with_unit = table.Find("step_time");
  ASSIGN_OR_RETURN(const size_t column, with_unit ? *with_unit : table.Require("step_time_s"));
  ASSIGN_OR_RETURN(const double seconds, with_unit ? table.Quantity(row, column, schema::TIME)
                                                   : table.Number(row, column));
  if (seconds <= 0) return table.Error(row, column, "a step takes more than no time. Correct it.");
  return seconds;
}

absl::Status ReadMemoryRun(const Table& table, size_t row, MeasuredStep& step) {
  for (const auto& [name, value] :
       {std::pair("step_time_s", &step.seconds), std::pair(kAllocatedColumn, &step.allocated_bytes),
        std::pair(kReservedColumn, &step.reserved_bytes)}) {
    if (CellOf(table, row, name).empty()) continue;
    ASSIGN_OR_RETURN(*value, table.Number(row, *table.Find(name)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<MeasuredStep>> ReadRows(const Table& table, const ScenarioDocument& base,
                                                   bool of_memory) {
  const ColumnKeys keys = KeysByColumn();
  std::vector<std::string> known = StepTimeColumns();
  known.insert(known.end(), {kNodeBandwidthColumn, kSettingsColumn, kSoftwareColumn});
  if (of_memory) known.insert(known.end(), {kAllocatedColumn, kReservedColumn});
  known.insert(known.end(), kRemarkColumns.begin(), kRemarkColumns.end());
  for (const auto& [column, key] : keys) known.push_back(column);
  RETURN_IF_ERROR(table.RefuseUnknownColumns(known));
  if (table.Find("step_time") && table.Find("step_time_s")) {
    return BadInput("", table.name(), ": it has both step_time and step_time_s. Remove one.");
  }
  if (table.rows() == 0)
    return BadInput("", table.name(), ": it has no rows. Add a measured step.");

  std::vector<MeasuredStep> steps(table.rows());
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto remark = [&](const char* name, const std::string& otherwise) {
      const absl::string_view cell = CellOf(table, row, name);
      return cell.empty() ? otherwise : std::string(cell);
    };
    MeasuredStep& step = steps[row];
    step.place = absl::StrCat(table.name(), ":", table.line(row));
    step.id = remark("id", remark("name", absl::StrCat("row ", row + 1)));
    step.source = remark("source", "measured");
    step.inferred = DescribeSoftware(CellOf(table, row, kSoftwareColumn));
    if (of_memory) {
      RETURN_IF_ERROR(ReadMemoryRun(table, row, step));
    } else {
      ASSIGN_OR_RETURN(step.seconds, MeasurementOf(table, row));
    }
    ASSIGN_OR_RETURN(step.resolved, ScenarioOf(table, row, base, keys, step.place));
  }
  return steps;
}

absl::StatusOr<std::vector<MeasuredStep>> ReadBuiltin(const std::string& name, bool of_memory) {
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(BuiltinFiles().at(name), name, StepTimeColumns()));
  ASSIGN_OR_RETURN(std::vector<MeasuredStep> steps, ReadRows(table, ScenarioDocument(), of_memory));
  // One publisher's tables count as one source: mlperf-v3.1 is mlperf, and nemo-b200-long is nemo.
  for (MeasuredStep& step : steps) {
    for (const char* publisher : {"mlperf", "nemo"}) {
      if (step.source.starts_with(publisher)) step.source = publisher;
    }
  }
  return steps;
}

}  // namespace

std::vector<std::string> StepTimeColumns() { return {"step_time_s", "step_time"}; }

absl::StatusOr<std::vector<MeasuredStep>> ReadMeasuredSteps(const Table& table,
                                                            const ScenarioDocument& base) {
  return ReadRows(table, base, /*of_memory=*/false);
}

absl::StatusOr<std::vector<MeasuredStep>> PublishedSteps() {
  return ReadBuiltin("data/training_runs.csv", /*of_memory=*/false);
}

absl::StatusOr<std::vector<MeasuredStep>> PublishedMemoryRuns() {
  return ReadBuiltin("data/memory_runs.csv", /*of_memory=*/true);
}

std::vector<MeasuredStep> FurtherSteps(const std::vector<MeasuredStep>& published,
                                       std::vector<MeasuredStep> memory_runs) {
  std::erase_if(memory_runs, [&](const MeasuredStep& run) {
    return run.seconds == 0 || std::ranges::count(published, run.source, &MeasuredStep::source) > 0;
  });
  return memory_runs;
}

}  // namespace goodputsim::scenarios
