// Simulated steps beside the published runs in builtin/data/training_runs.csv.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/context/options.h"
#include "scenarios/schema/validation.pb.h"

namespace goodputsim::scenarios {

// Errors in all and by source, accelerator and kind of parallelism.
absl::StatusOr<schema::Accuracy> MeasureStepAccuracy(const Options& options);

}  // namespace goodputsim::scenarios
