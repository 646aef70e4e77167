// The integer arithmetic of $(( )), with the shell's operators and precedence.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

using NumberOfVariable = std::function<std::optional<int64_t>(const std::string& name)>;

// nullopt if it is malformed, needs an unknown variable, overflows or divides by zero.
std::optional<int64_t> EvaluateArithmetic(absl::string_view expression,
                                          const NumberOfVariable& variable);

}  // namespace goodputsim::scenarios
