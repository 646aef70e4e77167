// The tests of `[ ]` and `[[ ]]`. nullopt is an outcome that only running the script would give.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "scenarios/formats/launch_scripts/shell/unknowns.h"

namespace goodputsim::scenarios {

using Truth = std::optional<bool>;

Truth Not(Truth truth);
Truth Both(Truth a, Truth b);
Truth Either(Truth a, Truth b);

// `pattern` may hold * and ?.
Truth MatchesPattern(const std::string& text, const std::string& pattern, const Unknowns& unknowns);

// `words` are expanded, and without the brackets.
Truth EvaluateTest(std::span<const std::string> words, const Unknowns& unknowns);

}  // namespace goodputsim::scenarios
