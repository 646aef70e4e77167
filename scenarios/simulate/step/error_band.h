// How far a model's simulated step can be trusted.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"

namespace goodputsim::scenarios {

// The errors are those of published runs whose source was left out of the fit, which
// tools/fit_step writes to builtin/data/step_error_band.csv.
absl::StatusOr<schema::StepResult::ErrorBand> ErrorBandOf(const schema::Scenario& resolved,
                                                          double step_s);

}  // namespace goodputsim::scenarios
