// The output of `sacctmgr show event -P`, or the same after a spreadsheet has saved it.
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

struct SlurmRow {
  int line = 0;
  absl::string_view node, start, end, state, reason;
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
    return {line, cell(node_), cell(start_), cell(end_), cell(state_), cell(reason_)};
  }

 private:
  size_t Find(absl::string_view name, absl::string_view synonym) const {
    return std::find_if(names_.begin(), names_.end(),
                        [&](const std::string& one) { return one == name || one == synonym; }) -
           names_.begin();
  }

  std::vector<std::string> names_;
  size_t node_, start_, end_, state_, reason_;
};

// Slurm does not escape a bar in a reason, so all surplus fields belong to it.
absl::StatusOr<std::vector<SlurmRow>> SplitAtBars(absl::string_view text,
                                                  const FailureTraceBuilder& builder) {
  std::optional<SlurmColumns> columns;
  absl::string_view header;
  std::vector<SlurmRow> rows;
  int line = 0;
  for (absl::string_view row : absl::StrSplit(text, '\n')) {
    ++line;
    row = Trim(row);
    if (row.find_first_not_of("| ") == absl::string_view::npos || row[0] == '#' || row == header)
      continue;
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

absl::Status AddSlurmRow(const SlurmRow& row, DateOrder order, FailureTraceBuilder& builder) {
  if (row.node.empty()) {
    builder.Skip("cluster events");
    return absl::OkStatus();
  }
  const auto parse = [&](const char* column, absl::string_view text) -> absl::StatusOr<int64_t> {
    std::optional<int> year;
    if (builder.settings().has_year()) year = static_cast<int>(builder.settings().year());
    const absl::StatusOr<Timestamp> stamp = ParseTimestamp(text, order, year);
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
  }
  // Without a State column, all that is known is that the node was out.
  const Verdict verdict =
      builder.map().Judge({.state = row.state, .reason = row.reason}).value_or(Verdict::kCrash);
  builder.AddJudged(record, verdict);
  return absl::OkStatus();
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
  builder.SetFormat("sacctmgr", FailureTraceBuilder::Merging::kTouching);
  builder.map().AddSlurmRules();
  RETURN_IF_ERROR(builder.UseClock(true, 1));
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!IsSacctmgrHeader(line)) continue;
    if (!absl::StrContains(line, '|') || absl::StrContains(line, '"')) break;
    ASSIGN_OR_RETURN(const std::vector<SlurmRow> rows, SplitAtBars(text, builder));
    return AddSlurmRows(rows, builder);
  }
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(text, builder.name(), {"timestart", "time_start", "start"}));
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
