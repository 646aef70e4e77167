#include "scenarios/validate/measurements.h"

#include "scenarios/calibrate/kernel_fit.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

void SetTargets(double median, double p90, schema::Accuracy& accuracy) {
  schema::Accuracy::Slice& all = *accuracy.mutable_slices(0);
  all.set_median_target(median);
  all.set_p90_target(p90);
  all.set_met(all.rows() > 0 && all.median_error() <= median && all.p90_error() <= p90);
}

void AddClaim(const std::string& name, double value, std::optional<double> min,
              std::optional<double> max, schema::Validation& validation, const std::string& unit) {
  schema::Claim& claim = *validation.add_claims();
  claim.set_name(name);
  claim.set_value(value);
  claim.set_unit(unit);
  if (min) claim.set_min(*min);
  if (max) claim.set_max(*max);
  claim.set_met(value >= min.value_or(value) && value <= max.value_or(value));
}

absl::Status MeasureKernels(const Options& /*options*/, schema::Validation& validation) {
  ASSIGN_OR_RETURN(const std::vector<TimedKernel> kernels, TimedKernels());
  ASSIGN_OR_RETURN(const schema::Scenario timed, TimedScenario());
  SetTargets(0.07, 0.20,
             *validation.add_accuracy() = CompareKernels(kernels, timed.cluster().accelerator()));
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
