// Why a service does not meet its limits, and what would.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "scenarios/studies/plan/plan.h"
#include "scenarios/studies/service_plan/space.h"

namespace goodputsim::scenarios {

// After a search that found no layout: the nearest, the limit that it misses, and a cluster that
// would do. It is an error if no layout even runs on any.
absl::StatusOr<std::string> WhyNoLayoutServes(const ServiceSpace& space, const PlanRequest& request,
                                              const Options& options);

}  // namespace goodputsim::scenarios
