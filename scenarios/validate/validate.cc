#include "scenarios/validate/validate.h"

#include <algorithm>
#include <array>
#include <vector>

#include "scenarios/collective_validation/collective_accuracy.h"
#include "scenarios/collective_validation/collective_forms.h"
#include "scenarios/context/version.h"
#include "scenarios/run_validation/run_validation.h"
#include "scenarios/step_validation/step_accuracy.h"
#include "scenarios/step_validation/step_forms.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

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
