// The whole fit: kernel constants to timed kernels, then the remainder to measured steps.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/schema/step_fit.pb.h"
#include "tools/fit_step/builtin_files.h"

namespace goodputsim::tools {

struct PresetFit {
  // The steps as the presets would have them.
  std::vector<scenarios::MeasuredStep> Apply(std::vector<scenarios::MeasuredStep> steps) const;

  std::vector<PresetValue> values;
  schema::StepFit record;
};

absl::StatusOr<PresetFit> FitPresets(const std::vector<scenarios::MeasuredStep>& given,
                                     const scenarios::Options& options);

}  // namespace goodputsim::tools
