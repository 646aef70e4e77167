// Runs a workload to its end: drops the links that cannot matter, folds, and executes.
#pragma once

#include "absl/status/statusor.h"
#include "sim/base/progress.h"
#include "sim/program/outcome.h"
#include "sim/program/program.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"

namespace goodputsim::sim {

struct SimulationOptions {
  bool fold = true;
  double max_events = 1e18;
  TimelineRequest timeline;
  ProgressCallback progress;
};

// Fills all of the outcome but `link_bytes` and `algorithms`, which follow from the transfers
// alone. A stall is an error that says who waits for what.
absl::StatusOr<Outcome> Simulate(const Workload& workload, const Usage& usage, Traffic traffic,
                                 const SimulationOptions& options);

}  // namespace goodputsim::sim
