// What `run` and `replay` do with a shared cluster.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "tools/cli/invocation.h"

namespace goodputsim::tools {

// Simulates it, prints the result, and serves --watch, --events and --report.
absl::Status RunFleet(Invocation& call, const schema::Scenario& scenario);

}  // namespace goodputsim::tools
