// Simulated collectives beside the published times in builtin/data/collective_runs.csv.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "scenarios/schema/library.pb.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// With `auto` and presets only. Errors in all, from 16 MiB up, and by operation and accelerator.
absl::StatusOr<schema::Accuracy> MeasureCollectiveAccuracy(const Options& options);

// The library for each measured architecture, fitted to those times from `start`.
absl::StatusOr<std::map<std::string, schema::CollectiveLibrary>> FitPublishedCollectives(
    const schema::CollectiveLibrary& start);

}  // namespace goodputsim::scenarios
