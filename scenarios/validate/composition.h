// Step times composed from cached faults, beside the direct simulation of the same faults.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

struct ComposedStep {
  double error() const { return composed_s / direct_s - 1; }

  std::string state;  // In words.
  double composed_s = 0;
  double direct_s = 0;
};

// Draws `states` states of the cluster by the scenario's seed. Each has up to six faults of the
// sources that slow a part or cut a link, each on another part. If the job can shrink, every other
// state lacks replicas.
absl::StatusOr<std::vector<ComposedStep>> CompareComposedSteps(schema::Scenario scenario,
                                                               int states);

}  // namespace goodputsim::scenarios
