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

// Whether a file's text is a table of measured steps.
bool IsStepTable(absl::string_view text);

// Each file is a table as measured_steps.h describes, on top of `base`. All rows must share one
// accelerator and one framework, whose constants are fitted within their physical ranges and stay
// near their present values where the rows say little.
absl::StatusOr<StepCalibration> CalibrateSteps(const ScenarioDocument& base,
                                               const std::vector<std::string>& paths,
                                               const Options& options);
absl::StatusOr<StepCalibration> CalibrateMeasuredSteps(const std::vector<MeasuredStep>& steps,
                                                       const Options& options);

// A value to three digits, and how a scenario spells it.
double RoundConstant(double value);
std::string WriteConstant(double value, schema::Unit unit);

}  // namespace goodputsim::scenarios
