#include "scenarios/formats/job_traces/job_cells.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/job_traces/job_collector.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// Starts as 2025-03-02 does, which no offset can.
bool StartsAsIsoDate(absl::string_view text) {
  return text.size() >= 10 && text[4] == '-' && text[7] == '-';
}

}  // namespace

bool NamesNoTime(absl::string_view cell) {
  if (cell.empty()) return true;
  if (absl::ascii_isdigit(cell[0])) return false;
  const auto words = {"unknown", "none", "null", "nat", "nan", "na", "n/a"};
  return std::ranges::any_of(words,
                             [&](const char* word) { return absl::EqualsIgnoreCase(cell, word); });
}

absl::StatusOr<int64_t> SpanMicroseconds(const Table& table, size_t row, const CsvColumn& column) {
  const size_t index = column.index.value_or(0);
  ASSIGN_OR_RETURN(double seconds, column.unit_s == 0 ? table.Quantity(row, index, schema::TIME)
                                                      : table.Number(row, index));
  if (column.unit_s != 0) seconds *= column.unit_s;
  if (seconds >= 0 && seconds <= kLongestJobSeconds) return std::llround(seconds * 1e6);
  return table.Error(row, index,
                     Excerpt(table.cell(row, index)) + " is out of range. Use 0 to 3e9 s.");
}

std::optional<size_t> RowWithDoubtfulPoint(const Table& table, const CsvColumn& column) {
  std::optional<size_t> first;
  for (size_t row = 0; column.unit_s == 1 && row < table.rows(); ++row) {
    const absl::string_view text = CellOf(table, row, column);
    if (!absl::StrContains(text, '.')) continue;
    // The table may have learnt from another column that the point marks thousands.
    if (MarkShownBy(text) != DecimalMark::kUnknown ||
        table.Number(row, column.index.value_or(0)).value_or(1000) >= 1000) {
      return std::nullopt;
    }
    if (!first) first = row;
  }
  return first;
}

absl::StatusOr<int64_t> SizeOfJob(const Table& table, size_t row, size_t column, int64_t least) {
  ASSIGN_OR_RETURN(const int64_t size, table.Integer(row, column));
  if (size >= least && size <= kLargestJobSize) return size;
  return table.Error(row, column,
                     absl::StrCat(size, " is out of range. Use ", least, " to ",
                                  FormatCount(kLargestJobSize), "."));
}

absl::Status JobClock::Prepare(const CsvColumn& column, Warnings& warnings) {
  if (!column.index) return absl::OkStatus();
  ASSIGN_OR_RETURN(numbered_[*column.index],
                   NumberedDates::Detect(table_, *column.index, column.unit_s, warnings));
  return absl::OkStatus();
}

absl::StatusOr<int64_t> JobClock::Microseconds(size_t row, const CsvColumn& column) {
  const size_t index = column.index.value_or(0);
  const absl::string_view text = table_.cell(row, index);
  if (NamesNoTime(text)) {
    return table_.Error(row, index, "the time is missing. Give one, or remove the row.");
  }
  std::optional<Timestamp> date = numbered_[index].At(row);
  if (!date && column.unit_s == 0 && (StartsAsIsoDate(text) || LooksLikeDate(text))) {
    ASSIGN_OR_RETURN(date, table_.Time(row, index));
  }
  // Detect gives up on a column whose first cell is Unknown.
  if (!date && dated_ == true && column.unit_s == 0) {
    date = TimestampOfUnixTime(table_.Number(row, index).value_or(0));
  }
  if (!dated_) dated_ = date.has_value();
  if (dated_ != date.has_value()) {
    return table_.Error(
        row, index,
        absl::StrCat(Excerpt(text), date ? " is" : " is not", " a date, unlike the first time. ",
                     "Give all times as dates, or all as offsets."));
  }
  if (date) return date->microseconds;
  return SpanMicroseconds(table_, row, column);
}

}  // namespace goodputsim::scenarios
