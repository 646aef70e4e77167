// Simulated collectives beside the alpha-beta forms, on an ideal network.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::Check>> CheckCollectiveForms(const Options& options);

}  // namespace goodputsim::scenarios
