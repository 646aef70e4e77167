// Finds the best row of a sweep and its Pareto front, without holding all rows at once.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/studies/sweep/rows.h"

namespace goodputsim::scenarios {

// Also names in `head` the metrics that decided.
absl::Status MarkRows(const schema::Study& study, SweepRows& rows, schema::SweepResult& head);

}  // namespace goodputsim::scenarios
