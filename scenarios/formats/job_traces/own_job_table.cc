// The project's own table of jobs.
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/job_traces/job_cells.h"
#include "scenarios/formats/job_traces/job_collector.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kHighestJobPriority = 1'000'000'000'000;  // As for jobs.priority.

struct OwnJobColumns {
  CsvColumn submit, runtime, limit, nodes, accelerators, name, priority, group;
};

absl::StatusOr<OwnJobColumns> FindOwnJobColumns(const Table& table) {
  OwnJobColumns found;
  const std::tuple<CsvColumn*, std::vector<std::string>, bool> wanted[] = {
      {&found.submit, {"submit"}, true},
      {&found.runtime, {"runtime"}, true},
      {&found.nodes, {"nodes"}, false},
      {&found.accelerators, {"accelerators", "gpus"}, false},
      {&found.name, {"name"}, false},
      {&found.limit, {"limit"}, true},
      {&found.priority, {"priority"}, false},
      {&found.group, {"group"}, false}};
  std::vector<std::string> known;
  for (const auto& [column, headings, is_time] : wanted) {
    RETURN_IF_ERROR(BindColumn(table, headings, is_time, *column, known));
  }
  known.insert(known.end(), {"note", "notes", "comment", "remarks"});  // For the reader's eye.
  RETURN_IF_ERROR(table.RefuseUnknownColumns(known));
  if (!found.submit.index) return table.Require("submit").status();
  if (!found.runtime.index) return table.Require("runtime").status();
  if (!found.nodes.index && !found.accelerators.index) {
    return table.Require("nodes or accelerators").status();
  }
  return found;
}

// The first column may be a data frame's index, which has no heading.
void WarnOfUnnamedColumns(const Table& table, JobCollector& collector) {
  for (size_t column = 1; column < table.columns().size(); ++column) {
    for (size_t row = 0; table.columns()[column].empty() && row < table.rows(); ++row) {
      if (table.cell(row, column).empty()) continue;
      collector.Warn("column ", column + 1, " has no heading, and is not read.");
      break;
    }
  }
}

absl::StatusOr<int64_t> AcceleratorsOfRow(const Table& table, size_t row,
                                          const OwnJobColumns& columns,
                                          const JobCollector& collector) {
  const bool in_nodes = !CellOf(table, row, columns.nodes).empty();
  if (in_nodes != CellOf(table, row, columns.accelerators).empty()) {
    return collector.Error(table.line(row), "the job has ", in_nodes ? "both" : "neither",
                           " nodes ", in_nodes ? "and" : "nor", " accelerators. Give one of them.");
  }
  const CsvColumn& column = in_nodes ? columns.nodes : columns.accelerators;
  ASSIGN_OR_RETURN(const int64_t size, SizeOfJob(table, row, column.index.value_or(0), 1));
  return in_nodes ? size * collector.accelerators_per_node() : size;
}

absl::Status ReadLimitAndPriority(const Table& table, size_t row, const OwnJobColumns& columns,
                                  RawJob& job) {
  if (!CellOf(table, row, columns.limit).empty()) {
    ASSIGN_OR_RETURN(job.limit_us, SpanMicroseconds(table, row, columns.limit));
    if (job.limit_us == 0 && job.runtime_us > 0) {
      return table.Error(row, columns.limit.index.value_or(0),
                         "a limit cannot be 0. Leave it empty for the runtime.");
    }
  }
  if (CellOf(table, row, columns.priority).empty()) return absl::OkStatus();
  const size_t column = columns.priority.index.value_or(0);
  ASSIGN_OR_RETURN(job.priority, table.Integer(row, column));
  if (job.priority >= -kHighestJobPriority && job.priority <= kHighestJobPriority) {
    return absl::OkStatus();
  }
  return table.Error(row, column,
                     absl::StrCat(job.priority, " is out of range. Use -1e12 to 1e12."));
}

}  // namespace

absl::Status ReadOwnJobTable(absl::string_view text, JobCollector& collector) {
  ASSIGN_OR_RETURN(const Table table, Table::Parse(text, collector.name(),
                                                   {"submit", "runtime", "nodes", "accelerators",
                                                    "gpus", "submit_s", "runtime_s"}));
  ASSIGN_OR_RETURN(const OwnJobColumns columns, FindOwnJobColumns(table));
  WarnOfUnnamedColumns(table, collector);
  for (const CsvColumn& column : {columns.submit, columns.runtime, columns.limit}) {
    const std::optional<size_t> row = RowWithDoubtfulPoint(table, column);
    if (!row) continue;
    collector.Warn("the point in ", Excerpt(CellOf(table, *row, column)), " on line ",
                   table.line(*row),
                   " is read as a decimal point. If it marks thousands, remove such points.");
  }
  collector.Skip(kRowsOfNoJob, table.rows_passed_over());
  collector.Reserve(table.rows());
  JobClock clock(table);
  RETURN_IF_ERROR(clock.Prepare(columns.submit, collector.warnings()));
  for (size_t row = 0; row < table.rows(); ++row) {
    RawJob job = {.line = table.line(row),
                  .name = std::string(CellOf(table, row, columns.name)),
                  .group = CellOf(table, row, columns.group)};
    ASSIGN_OR_RETURN(job.submit_us, clock.Microseconds(row, columns.submit));
    ASSIGN_OR_RETURN(job.runtime_us, SpanMicroseconds(table, row, columns.runtime));
    ASSIGN_OR_RETURN(job.accelerators, AcceleratorsOfRow(table, row, columns, collector));
    RETURN_IF_ERROR(ReadLimitAndPriority(table, row, columns, job));
    RETURN_IF_ERROR(collector.Add(std::move(job)));
  }
  collector.SetDated(clock.dated());
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
