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
  // With `fold`, a step of more events than this is run in gangs (sim/gangs/gang_executor.h).
  double most_exact_events = 1e18;
  bool sketch = false;  // Accepts an outcome that is `optimistic` or `coarse`.
};

// Simulate does this to a copy of traffic that has all its links. To run the same traffic often, do
// it once beforehand. A timeline then cannot watch links.
void DropUncontendedLinks(Traffic& traffic);

// Fills all of the outcome but `link_bytes` and `algorithms`, which follow from the transfers
// alone. A stall is an error that says who waits for what.
absl::StatusOr<Outcome> Simulate(const Workload& workload, const Usage& usage,
                                 const Traffic& traffic, const SimulationOptions& options);

}  // namespace goodputsim::sim
