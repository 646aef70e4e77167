// Megatron's patterns with repeats, written out.
//
//   ExpandRepeats("([0]*2+[1]*3)")  gives "00111"
//   ExpandRepeats("Et*2|(t|)*2,L")  gives "Ett|t|t|L"
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// nullopt if it is malformed, or longer than any model.
std::optional<std::string> ExpandRepeats(absl::string_view pattern);

}  // namespace goodputsim::scenarios
