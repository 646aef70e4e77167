// The values that a varied key takes: lists and ranges.
//
//   1,2,4                    these three
//   128..1024                doubling: 128, 256, 512, 1024. From 0 it goes on with 1.
//   10 min..1 h:10 min       in steps of 10 min
//   1k..100k:x10             each ten times the last
//   [1,1],[2,1],{zero: 3}    commas within brackets or quotes do not split
//
// A range always includes both of its ends. Errors give cause and remedy; the caller adds the
// place.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// `path` is the scenario key, whose unit a range is read in.
absl::StatusOr<std::vector<std::string>> ParseValues(absl::string_view path,
                                                     absl::string_view list);

// One item of a list: the values of a range, or else the item itself.
absl::StatusOr<std::vector<std::string>> ExpandRange(absl::string_view path,
                                                     absl::string_view item);

}  // namespace goodputsim::scenarios
