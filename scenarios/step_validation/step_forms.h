// Simulated steps beside the bubble form and the Fleet Law.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/context/options.h"
#include "scenarios/schema/validation.pb.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::Check>> CheckStepForms(const Options& options);

}  // namespace goodputsim::scenarios
