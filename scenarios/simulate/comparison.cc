#include "scenarios/simulate/comparison.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::scenarios {
namespace {

// Interpolates linearly between the two nearest values.
double QuantileOfSorted(const std::vector<double>& sorted, double share) {
  if (sorted.empty()) return 0;
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

}  // namespace

schema::Check Compare(const std::string& group, const std::string& name, CheckUnit unit,
                      double simulated, double expected, double tolerance,
                      const std::string& parts_because) {
  schema::Check check;
  check.set_group(group);
  check.set_name(name);
  check.set_unit(unit == CheckUnit::kSeconds ? "s"
                 : unit == CheckUnit::kCount ? "count"
                                             : "fraction");
  check.set_simulated(simulated);
  check.set_expected(expected);
  const bool absolute = unit == CheckUnit::kFraction || expected == 0;
  check.set_error(absolute ? simulated - expected : simulated / expected - 1);
  check.set_tolerance(tolerance);
  check.set_parts_because(parts_because);
  const double miss = std::fabs(check.error());
  check.set_passed(parts_because.empty() ? miss <= tolerance : miss > tolerance);
  return check;
}

schema::Accuracy::Slice SummariseErrors(const std::string& by, const std::string& name,
                                        std::vector<double> errors,
                                        std::optional<double> median_target,
                                        std::optional<double> p90_target) {
  for (double& error : errors) error = std::fabs(error);
  std::sort(errors.begin(), errors.end());
  schema::Accuracy::Slice slice;
  slice.set_by(by);
  slice.set_name(name);
  slice.set_rows(static_cast<int64_t>(errors.size()));
  slice.set_median_error(QuantileOfSorted(errors, 0.5));
  slice.set_p90_error(QuantileOfSorted(errors, 0.9));
  if (median_target) slice.set_median_target(*median_target);
  if (p90_target) slice.set_p90_target(*p90_target);
  slice.set_met(slice.median_error() <= median_target.value_or(INFINITY) &&
                slice.p90_error() <= p90_target.value_or(INFINITY));
  return slice;
}

}  // namespace goodputsim::scenarios
