// Simulated steps beside the bubble form and the Fleet Law.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::Check>> CheckStepForms(const Options& options);

}  // namespace goodputsim::scenarios
