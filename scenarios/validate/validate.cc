#include "scenarios/validate/validate.h"

#include <algorithm>
#include <array>
#include <vector>

#include "scenarios/calibrate/step_errors.h"
#include "scenarios/schema/version.h"
#include "scenarios/validate/collective_accuracy.h"
#include "scenarios/validate/forms.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<schema::Accuracy> MeasureStepAccuracy(const Options& options) {
  constexpr double kMedianStepErrorTarget = 0.04;
  constexpr double kP90StepErrorTarget = 0.12;
  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> steps, PublishedSteps());
  ASSIGN_OR_RETURN(const std::vector<double> seconds, SimulateMeasuredSteps(steps, options));
  schema::Accuracy accuracy = CompareSteps("Training steps", steps, seconds);
  schema::Accuracy::Slice& all = *accuracy.mutable_slices(0);
  all.set_median_target(kMedianStepErrorTarget);
  all.set_p90_target(kP90StepErrorTarget);
  all.set_met(all.median_error() <= kMedianStepErrorTarget &&
              all.p90_error() <= kP90StepErrorTarget);
  return accuracy;
}

absl::StatusOr<schema::Validation> Validate(const Options& options) {
  constexpr std::array kForms = {CheckCollectiveForms, CheckStepForms, CheckRunForms};
  constexpr std::array kMeasurements = {MeasureCollectiveAccuracy, MeasureStepAccuracy};
  Options quiet = options;
  quiet.progress = nullptr;
  double parts_done = 0;
  const auto report = [&] {
    if (options.progress)
      options.progress("Validating", parts_done++ / (kForms.size() + kMeasurements.size()));
  };

  schema::Validation validation;
  validation.set_format(kFormatVersion);
  validation.set_version(kVersion);
  for (const auto check : kForms) {
    report();
    ASSIGN_OR_RETURN(const std::vector<schema::Check> checks, check(quiet));
    validation.mutable_checks()->Add(checks.begin(), checks.end());
  }
  for (const auto measure : kMeasurements) {
    report();
    ASSIGN_OR_RETURN(*validation.add_accuracy(), measure(quiet));
  }
  validation.set_closed_forms_passed(
      std::ranges::all_of(validation.checks(), &schema::Check::passed));
  validation.set_accuracy_met(
      std::ranges::all_of(validation.accuracy(), [](const schema::Accuracy& accuracy) {
        return std::ranges::all_of(accuracy.slices(), &schema::Accuracy::Slice::met);
      }));
  return validation;
}

}  // namespace goodputsim::scenarios
