#include "scenarios/simulate/comparison.h"

#include <algorithm>
#include <cmath>

#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {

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
  check.set_passed(std::fabs(check.error()) <= tolerance);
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
  slice.set_median_error(errors.empty() ? 0 : sim::Quantile(errors, 0.5));
  slice.set_p90_error(errors.empty() ? 0 : sim::Quantile(errors, 0.9));
  if (median_target) slice.set_median_target(*median_target);
  if (p90_target) slice.set_p90_target(*p90_target);
  slice.set_met(slice.median_error() <= median_target.value_or(INFINITY) &&
                slice.p90_error() <= p90_target.value_or(INFINITY));
  return slice;
}

}  // namespace goodputsim::scenarios
