// The warnings of a sweep's points, each said once.
#pragma once

#include "scenarios/schema/study_result.pb.h"
#include "scenarios/studies/sweep/rows.h"

namespace goodputsim::scenarios {

// Adds the first few, with the number of points at which each stands, and counts the others.
void AddPointWarnings(const SweepRows& rows, schema::SweepResult& head);

}  // namespace goodputsim::scenarios
