// The columns and words of the project's own CSV.
//
// Dates count from the first fault. A whole day number of a spreadsheet, such as 45718, could be an
// offset, and is refused. The effect is a crash unless there is a slowdown, and `note` is ignored.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/table.h"
#include "scenarios/schema/choices.h"

namespace goodputsim::scenarios {

struct CsvColumn {
  std::optional<size_t> index;
  double unit_s = 0;  // If the heading names one, the cells are bare numbers.
};

// Finds the one column with any of these headings, which for a time may end in a unit: "time_ms".
// Adds each spelling to `known`.
absl::Status BindColumn(const Table& table, const std::vector<std::string>& headings, bool is_time,
                        CsvColumn& column, std::vector<std::string>& known);

struct CsvTraceColumns {
  // Refuses unknown and missing columns.
  static absl::StatusOr<CsvTraceColumns> Find(const Table& table);

  CsvColumn time, duration, notice, timeout, found_after, evict_after, episode, episode_gap, cost;
  CsvColumn node, cause, component, part, effect, slowdown, down_share, event;
};

// The names of the column `time`.
std::vector<std::string> TimeHeadings();

// A scenario's own words in any letter case, and common synonyms.
std::optional<Component> ComponentNamed(absl::string_view word);
std::optional<sim::Effect> EffectNamed(absl::string_view word);

// For a normalised `event`: true if a node arrives, false if one leaves, and otherwise nullopt.
std::optional<bool> IsArrival(absl::string_view event);

}  // namespace goodputsim::scenarios
