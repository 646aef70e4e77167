// The flags that steer a layout search, in `plan` and in `compare --plan`.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/files/document.h"
#include "scenarios/studies/plan/plan.h"
#include "tools/cli/command.h"
#include "tools/cli/invocation.h"

namespace goodputsim::tools {

Flag PinFlag();
Flag MaxSimulationsFlag();

struct PlanFlags {
  scenarios::PlanRequest request;
  std::vector<scenarios::Setting> settings;  // From `--pin PATH=VALUE`.
};
// A short pin such as `tensor` is a key of the scenario's job, or of its service.
absl::StatusOr<PlanFlags> ReadPlanFlags(const Invocation& call, const schema::Scenario& scenario);

}  // namespace goodputsim::tools
