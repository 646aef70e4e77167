// Names as people type them.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// Without white space at either end, no-break spaces included.
absl::string_view Trim(absl::string_view text);

// Lower case, with each run of spaces and punctuation as one "_": "Time (s)" gives "time_s".
std::string NormaliseName(absl::string_view name);

// " Did you mean bandwidth?" if a candidate is close to `word`, and otherwise "".
std::string DidYouMean(absl::string_view word, const std::vector<std::string>& candidates);

// DidYouMean, or failing that " Use one of: a, b, c."
std::string SuggestOrList(absl::string_view word, const std::vector<std::string>& candidates);

// Users' text for a message: on one line, and cut short if it is long.
std::string Excerpt(absl::string_view text);

}  // namespace goodputsim::scenarios
