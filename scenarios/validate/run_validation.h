// Simulated runs beside the closed forms for goodput, availability, survival and spares.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::Check>> CheckRunForms(const Options& options);

}  // namespace goodputsim::scenarios
