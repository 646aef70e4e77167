// Refuses the keys of a `recovery` section that cannot apply, and warns of those that do nothing.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// `recovery` is the scenario's own section or a policy's, under `key`. Call it once the failure
// sources have their names.
absl::Status CheckRecovery(const std::string& key, const schema::Recovery& recovery,
                           const schema::Scenario& scenario, Warnings& warnings);

}  // namespace goodputsim::scenarios
