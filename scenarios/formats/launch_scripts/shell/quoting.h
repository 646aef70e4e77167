// Where names, quotes and substitutions end in shell text.
#pragma once

#include <cstddef>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// The length of the variable name that starts `text`, or 0.
size_t ShellNameLength(absl::string_view text);

// The length of the unit that starts `text`: a quoted string, a substitution, a parenthesis with
// its contents, an escaped character, or else one character. 0 if it never closes or nests too
// deep.
size_t ShellUnitLength(absl::string_view text);

}  // namespace goodputsim::scenarios
