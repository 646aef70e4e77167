// The times and sizes in a table of jobs. Errors name file, line and column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/failure_traces/csv_columns.h"
#include "scenarios/formats/failure_traces/numbered_dates.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// Empty if the table lacks the column.
inline absl::string_view CellOf(const Table& table, size_t row, const CsvColumn& column) {
  return column.index ? table.cell(row, *column.index) : absl::string_view();
}

// Empty, or a word such as Unknown or None in place of a time.
bool NamesNoTime(absl::string_view cell);

// A length of time or an offset, from 0 to kLongestJobSeconds.
absl::StatusOr<int64_t> SpanMicroseconds(const Table& table, size_t row, const CsvColumn& column);

// The first row of a column of seconds whose point may mark thousands, as in 5.835, if no other
// cell shows that it does not.
std::optional<size_t> RowWithDoubtfulPoint(const Table& table, const CsvColumn& column);

// From `least` to kLargestJobSize.
absl::StatusOr<int64_t> SizeOfJob(const Table& table, size_t row, size_t column, int64_t least);

// Reads instants, and sees that all are dates or all are offsets.
class JobClock {
 public:
  explicit JobClock(const Table& table) : table_(table), numbered_(table.columns().size()) {}

  // Comes first for each column, if the table has it.
  absl::Status Prepare(const CsvColumn& column, Warnings& warnings);
  absl::StatusOr<int64_t> Microseconds(size_t row, const CsvColumn& column);
  bool dated() const { return dated_ == true; }

 private:
  const Table& table_;
  std::vector<NumberedDates> numbered_;  // By column.
  std::optional<bool> dated_;
};

}  // namespace goodputsim::scenarios
