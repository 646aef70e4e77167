// A table of a few measurements, in which each has a row of its own.
#pragma once

#include <optional>
#include <string>

#include "scenarios/schema/validation.pb.h"

namespace goodputsim::scenarios {

// Gives the points a slice for all of them, and one each. No error may exceed `target`.
schema::Accuracy PointByPoint(const std::string& name, schema::Accuracy points,
                              std::optional<double> target);

}  // namespace goodputsim::scenarios
