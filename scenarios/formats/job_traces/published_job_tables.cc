// The tables of Helios, Acme (Kalos and Seren) and ITP, which differ in their headings.
#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/job_traces/job_cells.h"
#include "scenarios/formats/job_traces/job_collector.h"

namespace goodputsim::scenarios {
namespace {

struct PublishedJobColumns {
  CsvColumn name, group, gpus, submit, start, end, duration;
};

absl::StatusOr<PublishedJobColumns> FindPublishedJobColumns(const Table& table,
                                                            JobCollector& collector) {
  PublishedJobColumns found;
  const std::tuple<CsvColumn*, std::vector<std::string>, bool> wanted[] = {
      {&found.name, {"job_id"}, false},
      {&found.group, {"vc"}, false},
      {&found.gpus, {"gpu_num", "num_gpu"}, false},
      {&found.submit, {"submit_time", "submission_time", "submit"}, true},
      {&found.start, {"start_time"}, true},
      {&found.end, {"end_time"}, true},
      {&found.duration, {"duration"}, true}};
  // These have no bearing on a replay.
  std::vector<std::string> known = {
      "",         "user",           "node_num",           "cpu_num",   "state",    "queue", "type",
      "gpu_time", "mem_per_pod_gb", "shared_mem_per_pod", "fail_time", "stop_time"};
  for (const auto& [column, headings, is_time] : wanted) {
    RETURN_IF_ERROR(BindColumn(table, headings, is_time, *column, known));
  }
  if (!found.gpus.index) return table.Require("gpu_num").status();
  if (!found.submit.index) return table.Require("submit_time").status();
  // Kalos's duration holds the wait too. Of Acme's two clusters, neither has virtual clusters.
  const bool is_acme = !found.group.index && (table.Find("type") || table.Find("gpu_time") ||
                                              (found.start.index && found.end.index));
  if (is_acme) found.duration = {};
  if (!found.duration.index && !found.start.index) {
    return table.Require(is_acme ? "start_time" : "duration").status();
  }
  if (!found.duration.index && !found.end.index) return table.Require("end_time").status();
  std::vector<std::string> unread = table.columns();
  std::erase_if(unread, [&](const auto& column) { return std::ranges::count(known, column) > 0; });
  if (!unread.empty()) {
    collector.Warn("these columns are not read: ", Excerpt(absl::StrJoin(unread, ", ")), ".");
  }
  // They count seconds without saying so.
  if (found.duration.unit_s == 0) found.duration.unit_s = 1;
  if (table.Find("submission_time") && table.rows() > 0 &&
      !LooksLikeDate(CellOf(table, 0, found.submit))) {
    found.submit.unit_s = 1;
  }
  return found;
}

absl::Status ReadPublishedJob(const Table& table, size_t row, const PublishedJobColumns& columns,
                              JobClock& clock, JobCollector& collector) {
  const auto lacks = [&](const CsvColumn& column) {
    return column.index && NamesNoTime(table.cell(row, *column.index));
  };
  RawJob job = {.line = table.line(row),
                .name = std::string(CellOf(table, row, columns.name)),
                .group = CellOf(table, row, columns.group)};
  ASSIGN_OR_RETURN(job.accelerators, SizeOfJob(table, row, columns.gpus.index.value_or(0), 0));
  ASSIGN_OR_RETURN(job.submit_us, clock.Microseconds(row, columns.submit));
  if (job.accelerators == 0 || lacks(columns.start)) {
    collector.Skip(job.accelerators == 0 ? kJobsWithoutGpu : kJobsNeverStarted);
    return absl::OkStatus();
  }
  if (lacks(columns.duration.index ? columns.duration : columns.end)) {
    collector.SkipWithoutRuntime();
    return absl::OkStatus();
  }
  if (columns.duration.index) {
    ASSIGN_OR_RETURN(job.runtime_us, SpanMicroseconds(table, row, columns.duration));
    return collector.Add(std::move(job));
  }
  ASSIGN_OR_RETURN(const int64_t start_us, clock.Microseconds(row, columns.start));
  ASSIGN_OR_RETURN(const int64_t end_us, clock.Microseconds(row, columns.end));
  job.runtime_us = end_us - start_us;
  if (job.runtime_us >= 0) return collector.Add(std::move(job));
  collector.SkipWithoutRuntime();
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadPublishedJobTable(absl::string_view text, JobCollector& collector) {
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(text, collector.name(), {"job_id", "gpu_num", "num_gpu"}));
  ASSIGN_OR_RETURN(const PublishedJobColumns columns, FindPublishedJobColumns(table, collector));
  for (const CsvColumn& column : {columns.submit, columns.duration}) {
    const std::optional<size_t> row = RowWithDoubtfulPoint(table, column);
    if (!row) continue;
    return table.Error(*row, column.index.value_or(0),
                       Excerpt(CellOf(table, *row, column)) +
                           " is ambiguous: the point may mark decimals or thousands. Write whole "
                           "seconds, without points.");
  }
  collector.Skip(kRowsOfNoJob, table.rows_passed_over());
  collector.Reserve(table.rows());
  JobClock clock(table);
  for (const CsvColumn& column : {columns.submit, columns.start, columns.end}) {
    RETURN_IF_ERROR(clock.Prepare(column, collector.warnings()));
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    RETURN_IF_ERROR(ReadPublishedJob(table, row, columns, clock, collector));
  }
  collector.SetDated(clock.dated());
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
