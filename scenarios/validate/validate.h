// Every closed-form check and every comparison with published measurements, in one result.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

absl::StatusOr<schema::Validation> Validate(const Options& options);

}  // namespace goodputsim::scenarios
