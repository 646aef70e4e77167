// Which layout, and how many replicas, meet a service's limits for the least money or energy.
//
//   ASSIGN_OR_RETURN(const auto plan, PlanService(scenario, {.objective = "cost"}, options));
//   const schema::Scenario& winner = plan.candidates(0).scenario();
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {

// `written` is not resolved. Of the request, the deadline and allows_tight do not count. If no
// layout meets the limits, the plan has no candidates, and its last warning says why and what
// would.
absl::StatusOr<schema::ServicePlanResult> PlanService(const schema::Scenario& written,
                                                      const PlanRequest& request,
                                                      const Options& options);

}  // namespace goodputsim::scenarios
