// Finds the constants that reproduce a user's own measured steps.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/files/load.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

struct StepCalibration {
  // Values are written as in a scenario: "0.71", "35 us".
  struct Change {
    std::string path;
    std::string value;
    std::string before;
  };
  std::vector<Change> settings;  // Only those that moved.
  schema::Accuracy before;       // The first slice is of all steps.
  schema::Accuracy after;        // Simulated with exactly `settings`.
  Warnings warnings;
};

// All rows must share one accelerator and one framework, whose constants are fitted within their
// physical ranges and stay near their present values where the rows say little.
absl::StatusOr<StepCalibration> CalibrateMeasuredSteps(const std::vector<MeasuredStep>& steps,
                                                       const Options& options);

// A value to three digits, and how a scenario spells it.
double RoundConstant(double value);
std::string WriteConstant(double value, schema::Unit unit);

}  // namespace goodputsim::scenarios
