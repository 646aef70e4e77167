// Operations by name.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sim/program/program.h"

namespace goodputsim::scenarios {

absl::StatusOr<sim::Collective> ParseOperation(absl::string_view name);

}  // namespace goodputsim::scenarios
