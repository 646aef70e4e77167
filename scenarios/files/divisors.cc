#include "scenarios/files/divisors.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace goodputsim::scenarios {
namespace {

// 0 stands for none. Plain digits, as the user will type them.
std::string EitherOf(int64_t below, int64_t above) {
  if (below > 0 && above > 0) return absl::StrCat(below, " or ", above);
  return below + above > 0 ? absl::StrCat(below + above) : "";
}

}  // namespace

std::string NearestValues(int64_t value, int64_t most, const std::function<bool(int64_t)>& works) {
  int64_t below = std::min(value - 1, most);
  while (below > 0 && !works(below)) --below;
  int64_t above = value + 1;
  while (above <= most && !works(above)) ++above;
  return EitherOf(below, above <= most ? above : 0);
}

std::string NearestDivisors(int64_t whole, int64_t value) {
  return NearestValues(value, whole, [&](int64_t part) { return whole % part == 0; });
}

std::string NearestMultiples(int64_t part, int64_t value) {
  const int64_t below = value / part * part;
  return EitherOf(below, below + part);
}

}  // namespace goodputsim::scenarios
