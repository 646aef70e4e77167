// Finds the constants that reproduce a user's own measured steps.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/files/load.h"
#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// All rows must share one framework. Its constants are fitted, and one of the transport's if they
// share that. They keep to their physical ranges, and near their present values where the rows say
// little.
// Gives one part, "steps", and a change for each constant that moved.
absl::StatusOr<schema::Calibration> CalibrateMeasuredSteps(const std::vector<MeasuredStep>& steps,
                                                           const Options& options);

// As a scenario spells it: "0.71", "35 us".
std::string WriteConstant(double value, schema::Unit unit);

}  // namespace goodputsim::scenarios
