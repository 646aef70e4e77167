// Simulated steps beside measured ones.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/schema/step_result.pb.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::StepResult>> SimulateInFull(std::span<const MeasuredStep> steps,
                                                               const Options& options);
std::vector<double> SecondsOf(std::span<const schema::StepResult> results);
// Just their times.
absl::StatusOr<std::vector<double>> SimulateMeasuredSteps(std::span<const MeasuredStep> steps,
                                                          const Options& options);

// Errors in all (the first slice) and by source, accelerator and kind of parallelism.
schema::Accuracy CompareSteps(const std::string& name, std::span<const MeasuredStep> steps,
                              std::span<const double> simulated_s);

}  // namespace goodputsim::scenarios
