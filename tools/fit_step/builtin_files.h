// Writes a fit into scenarios/builtin, or checks that the program was built with it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/schema/step_fit.pb.h"

namespace goodputsim::tools {

struct PresetValue {
  scenarios::Constant constant;
  double value;
  std::string origin;  // The comment beside it.
};

absl::Status WriteBuiltinFiles(const std::vector<PresetValue>& values, const schema::StepFit& fit,
                               const std::string& folder);

// Numbers may differ by what another compiler's rounding does to a fit.
absl::Status CheckBuiltinFiles(const std::vector<PresetValue>& values, const schema::StepFit& fit);

}  // namespace goodputsim::tools
