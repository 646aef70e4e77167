// Checks the failures, checkpoint and recovery sections, and fills in what follows from them.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// Call it after ResolveCluster and ResolveJob. Resolving twice changes nothing.
absl::Status ResolveRun(schema::Scenario& scenario, Warnings& warnings);

// A shape goes with weibull and lognormal, and with no other family.
absl::Status CheckDistributionShape(const std::string& key, const std::string& family,
                                    bool has_shape, double shape);

// Whether the job says how long it runs, in tokens, steps or duration. If not, it has no run.
bool HasRun(const schema::Scenario& scenario);

}  // namespace goodputsim::scenarios
