// The output of `sacctmgr show event -P`, or the same after a spreadsheet has saved it.
//
// A node's rows that touch are one fault, whose cause is the first's. Slurm marks a dead node down
// only after SlurmdTimeout, so its times lag by about five minutes.
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/formats/failure_traces/slurm_states.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

struct SlurmRow {
  int line = 0;
  absl::string_view node, start, end, duration, state, reason;
};

// "NodeName", "Node Name" and "node_name" are one heading.
std::string SquashHeading(absl::string_view heading) {
  std::string name = NormaliseName(heading);
  std::erase(name, '_');
  return name;
}

// Where the fields stand; `format=` may reorder them or leave some out.
class SlurmColumns {
 public:
  template <typename Headings>
  explicit SlurmColumns(const Headings& headings) {
    for (const auto& heading : headings) names_.push_back(SquashHeading(heading));
    node_ = Find("nodename", "node");
    start_ = Find("timestart", "start");
    end_ = Find("timeend", "end");
    duration_ = Find("duration", "duration");
    state_ = Find("state", "state");
    reason_ = Find("reason", "reason");
  }

  size_t count() const { return names_.size(); }
  size_t reason() const { return reason_; }
  bool is_header() const {
    return node_ < count() && start_ < count() &&
           (state_ < count() || names_[start_] == "timestart");
  }

  SlurmRow Pick(int line, const std::vector<absl::string_view>& cells) const {
    const auto cell = [&](size_t at) {
      return at < count() ? Trim(cells[at]) : absl::string_view();
    };
    return {line,         cell(node_),  cell(start_), cell(end_), cell(duration_),
            cell(state_), cell(reason_)};
  }

 private:
  size_t Find(absl::string_view name, absl::string_view synonym) const {
    return std::find_if(names_.begin(), names_.end(),
                        [&](const std::string& one) { return one == name || one == synonym; }) -
           names_.begin();
  }

  std::vector<std::string> names_;
  size_t node_, start_, end_, duration_, state_, reason_;
};

// Slurm does not escape a bar in a reason, so all surplus fields belong to it.
absl::StatusOr<std::vector<SlurmRow>> SplitAtBars(absl::string_view text,
                                                  FailureTraceBuilder& builder) {
  std::optional<SlurmColumns> columns;
  absl::string_view header;
  std::vector<SlurmRow> rows;
  int line = 0;
  for (absl::string_view row : absl::StrSplit(text, '\n')) {
    ++line;
    row = Trim(row);
    if (row.find_first_not_of("| ") == absl::string_view::npos) continue;
    if (row[0] == '#' || row == header) {
      if (columns) builder.PassOver("comments and headers");
      continue;
    }
    std::vector<absl::string_view> cells = absl::StrSplit(row, '|');
    if (!columns) {
      if (!IsSacctmgrHeader(row)) continue;
      header = row;
      columns.emplace(cells);
      continue;
    }
    const size_t reason = columns->reason();
    if (cells.size() > columns->count() && reason < columns->count()) {
      const auto first = cells.begin() + static_cast<ptrdiff_t>(reason);
      const auto last = first + static_cast<ptrdiff_t>(cells.size() - columns->count());
      *first = absl::string_view(first->data(), last->end() - first->begin());
      cells.erase(first + 1, last + 1);
    }
    if (cells.size() != columns->count()) {
      return builder.Error(line, "this row has ", cells.size(), " fields, but the header has ",
                           columns->count(), ". Export it again with sacctmgr -P.");
    }
    rows.push_back(columns->Pick(line, cells));
  }
  return rows;
}

// "02:10:00" or "3-02:10:00".
std::optional<int64_t> SlurmDurationMicroseconds(absl::string_view text) {
  const std::vector<absl::string_view> fields = absl::StrSplit(text, absl::ByAnyChar("-:"));
  if (fields.size() != 3 && fields.size() != 4) return std::nullopt;
  constexpr int64_t kFieldSeconds[] = {86400, 3600, 60, 1};
  int64_t seconds = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    uint32_t value = 0;
    if (!absl::SimpleAtoi(fields[i], &value)) return std::nullopt;
    seconds += value * kFieldSeconds[4 - fields.size() + i];
  }
  if (static_cast<double>(seconds) > kLongestTraceSeconds) return std::nullopt;
  return seconds * 1'000'000;
}

// SLURM_TIME_FORMAT=%s gives Unix times, and a spreadsheet may give its days.
absl::StatusOr<Timestamp> ParseSlurmTime(absl::string_view text, DateOrder order,
                                         std::optional<int> year) {
  absl::StatusOr<Timestamp> stamp = ParseTimestamp(text, order, year);
  if (stamp.ok()) return stamp;
  const double number = ParseNumber(text).value_or(0);
  if (const std::optional<Timestamp> counted = TimestampOfUnixTime(number)) return *counted;
  if (const std::optional<Timestamp> counted = TimestampOfSerialDay(number)) return *counted;
  return stamp;
}

absl::Status AddSlurmRow(const SlurmRow& row, DateOrder order, FailureTraceBuilder& builder) {
  if (row.node.empty()) {
    builder.Skip("cluster events");
    return absl::OkStatus();
  }
  const auto parse = [&](const char* column, absl::string_view text) -> absl::StatusOr<int64_t> {
    std::optional<int> year;
    if (builder.settings().has_year()) year = static_cast<int>(builder.settings().year());
    const absl::StatusOr<Timestamp> stamp = ParseSlurmTime(text, order, year);
    if (!stamp.ok()) return builder.Error(row.line, column, ": ", stamp.status().message());
    builder.Cover(stamp->microseconds);
    return stamp->microseconds;
  };
  RawRecord record = {.line = row.line, .target = row.node};
  record.cause = row.reason.empty() ? row.state : row.reason;
  ASSIGN_OR_RETURN(record.time_us, parse("TimeStart", row.start));
  record.still_open =
      absl::EqualsIgnoreCase(row.end, "Unknown") || absl::EqualsIgnoreCase(row.end, "None");
  if (!record.still_open && !row.end.empty()) {
    ASSIGN_OR_RETURN(const int64_t end_us, parse("TimeEnd", row.end));
    // Times are local, so an end may seem up to an hour early when the clocks go back.
    constexpr int64_t kClockChangeUs = 3'600'000'000;
    if (end_us < record.time_us - kClockChangeUs) {
      return builder.Error(row.line, "TimeEnd lies before TimeStart. Correct or remove the row.");
    }
    record.repair_us = std::max<int64_t>(0, end_us - record.time_us);
  } else if (!record.still_open && !row.duration.empty()) {
    record.repair_us = SlurmDurationMicroseconds(row.duration);
    if (!record.repair_us) {
      return builder.Error(row.line, "Duration: ", Excerpt(row.duration),
                           " is not a time such as 1-02:30:00. Export TimeEnd instead.");
    }
    builder.Cover(record.time_us + *record.repair_us);
  }
  std::optional<Verdict> verdict =
      builder.map().Judge({.state = row.state,
                           .reason = row.reason,
                           .of_class = ClassOfSlurmEvent(row.state, row.reason)});
  if (!verdict) {
    builder.NotUnderstood(row.line, absl::StrCat("state ", row.state));
    return absl::OkStatus();
  }
  record.only_extends = verdict == Verdict::kNoise && IsStillOutOfService(row.state, row.reason);
  if (record.only_extends) verdict = Verdict::kDrain;
  return builder.Apply(*verdict, record) ? builder.AddForEachHost(record) : absl::OkStatus();
}

absl::Status AddSlurmRows(const std::vector<SlurmRow>& rows, FailureTraceBuilder& builder) {
  DateOrder order = DateOrder::kUnknown;
  for (size_t i = 0; i < rows.size() && order == DateOrder::kUnknown; ++i) {
    order = OrderShownBy(rows[i].start);
    if (order == DateOrder::kUnknown) order = OrderShownBy(rows[i].end);
  }
  for (const SlurmRow& row : rows) RETURN_IF_ERROR(AddSlurmRow(row, order, builder));
  return absl::OkStatus();
}

}  // namespace

bool IsSacctmgrHeader(absl::string_view line) {
  return SlurmColumns(absl::StrSplit(line, absl::ByAnyChar("|,;\t"))).is_header();
}

absl::Status ReadSacctmgrTrace(absl::string_view text, FailureTraceBuilder& builder) {
  builder.SetFormat("sacctmgr", "row", FailureTraceBuilder::Merging::kTouching);
  builder.map().AddBuiltIn(SlurmClasses());
  RETURN_IF_ERROR(builder.UseClock(true, 1));
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!IsSacctmgrHeader(line)) continue;
    if (!absl::StrContains(line, '|') || absl::StrContains(line, '"')) break;
    ASSIGN_OR_RETURN(const std::vector<SlurmRow> rows, SplitAtBars(text, builder));
    return AddSlurmRows(rows, builder);
  }
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(text, builder.name(), {"timestart", "time_start", "start"}));
  builder.PassOver("comments and headers", table.rows_passed_over());
  const SlurmColumns columns(table.columns());
  std::vector<SlurmRow> rows;
  std::vector<absl::string_view> cells(columns.count());
  for (size_t row = 0; row < table.rows(); ++row) {
    for (size_t column = 0; column < cells.size(); ++column)
      cells[column] = table.cell(row, column);
    rows.push_back(columns.Pick(table.line(row), cells));
  }
  return AddSlurmRows(rows, builder);
}

}  // namespace goodputsim::scenarios
