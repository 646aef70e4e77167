// Simulated collectives beside the alpha-beta forms, on an ideal network.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/context/options.h"
#include "scenarios/schema/validation.pb.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::Check>> CheckCollectiveForms(const Options& options);

}  // namespace goodputsim::scenarios
