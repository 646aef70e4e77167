// The nearest values that work, for the remedy in an error: "4 or 8".
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace goodputsim::scenarios {

// The nearest value on each side of `value`, from 1 to `most`, that `works`. "" if there is none.
std::string NearestValues(int64_t value, int64_t most, const std::function<bool(int64_t)>& works);

std::string NearestDivisors(int64_t whole, int64_t value);
std::string NearestMultiples(int64_t part, int64_t value);

}  // namespace goodputsim::scenarios
