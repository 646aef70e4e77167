// Values that only running the script would give, such as $1 or $(hostname).
//
// Each is a mark within a string, so it travels through variables, arrays and `eval` like any text,
// and is reported only if it reaches an argument that matters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

struct Unknown {
  std::string cause;         // "$1, which is not set"
  bool unset = false;        // A variable, which a default or a test takes to be empty.
  bool holds_flags = false;  // More likely further arguments than a value.
};

class Unknowns {
 public:
  static constexpr char kOpen = '\x01';
  static constexpr char kClose = '\x02';

  // Equal causes give equal marks.
  std::string Mark(const Unknown& unknown);
  // The first unknown in `text`, or nullptr. Valid until the next Mark.
  const Unknown* In(absl::string_view text) const;
  // Whether `text` is a mark and nothing else.
  static bool IsWhole(absl::string_view text);
  // `text` with "?" for each mark.
  static std::string Shown(absl::string_view text);

 private:
  std::vector<Unknown> list_;
  std::map<std::string, size_t> numbers_;
};

}  // namespace goodputsim::scenarios
