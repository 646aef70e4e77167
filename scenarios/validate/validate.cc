#include "scenarios/validate/validate.h"

#include <algorithm>
#include <array>
#include <vector>

#include "scenarios/schema/version.h"
#include "scenarios/validate/forms.h"
#include "scenarios/validate/measurements.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<schema::Validation> Validate(const Options& options) {
  constexpr std::array kForms = {CheckCollectiveForms, CheckStepForms,    CheckRunForms,
                                 CheckBudgetForms,     CheckNetworkForms, CheckSiteForms,
                                 CheckServingForms,    CheckFleetForms};
  constexpr std::array kMeasurements = {MeasureCollectives,   MeasureSteps,  MeasureScale,
                                        MeasureKernels,       MeasureMemory, MeasureFineTuning,
                                        MeasureExpertTraffic, MeasurePower,  MeasureRecovery,
                                        MeasureCongestion,    MeasureSites,  MeasureServing};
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
    RETURN_IF_ERROR(measure(quiet, validation));
  }
  validation.set_closed_forms_passed(
      std::ranges::all_of(validation.checks(), &schema::Check::passed));
  const auto holds = [](const auto& figure) { return figure.met() || figure.known_miss(); };
  validation.set_accuracy_met(
      std::ranges::all_of(validation.claims(), holds) &&
      std::ranges::all_of(validation.accuracy(), [&](const schema::Accuracy& accuracy) {
        return std::ranges::all_of(accuracy.slices(), holds);
      }));
  return validation;
}

}  // namespace goodputsim::scenarios
