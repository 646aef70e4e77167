// Builds the rows of a validation: a figure beside its closed form, or errors against measurements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/schema/validation.pb.h"

namespace goodputsim::scenarios {

enum class CheckUnit { kSeconds, kFraction, kCount };

// The tolerance is absolute for a fraction (0.003 is 0.3 points) and relative otherwise. With
// `parts_because`, `expected` is the plain form plus what that cause should add.
schema::Check Compare(const std::string& group, const std::string& name, CheckUnit unit,
                      double simulated, double expected, double tolerance,
                      const std::string& parts_because = "");

// Summarises relative errors, whose signs are ignored.
schema::Accuracy::Slice SummariseErrors(const std::string& by, const std::string& name,
                                        std::vector<double> errors,
                                        std::optional<double> median_target = std::nullopt,
                                        std::optional<double> p90_target = std::nullopt);

}  // namespace goodputsim::scenarios
