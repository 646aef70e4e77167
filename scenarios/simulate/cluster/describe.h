// What the `topology` command answers.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/topology_result.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// Takes a scenario as it was loaded. Also draws the fabric, if `graphviz` is given. A partition is
// an error if `conditions` causes it, and otherwise a warning.
absl::StatusOr<schema::TopologyResult> DescribeTopology(schema::Scenario scenario,
                                                        const Options& options = {},
                                                        std::string* graphviz = nullptr);

}  // namespace goodputsim::scenarios
