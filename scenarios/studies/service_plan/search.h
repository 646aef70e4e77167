// Finds the cheapest layouts of a service, best bound first.
//
// A layout's capacity gives the fewest replicas that could do, and what those would cost when idle
// a bound on its score. From that number up, simulations without failures find the fewest that meet
// the limits. A prefill and a decode pool are each sized alone first, and only the three smallest
// of each are tried together. Spares are added last.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/studies/plan/plan.h"
#include "scenarios/studies/service_plan/space.h"

namespace goodputsim::scenarios {

// Dollars, or joules, for an hour.
double HourlyScore(const schema::Result& result, const PlanRequest& request);

struct ServiceSearchOutcome {
  std::vector<schema::Result> leaders;  // Best first, as `run` gives them.
  schema::ServicePlanResult::Search counts;
  absl::Status first_failure;
};

// `extras` are those of the leaders.
absl::StatusOr<ServiceSearchOutcome> SearchService(const ServiceSpace& space,
                                                   const PlanRequest& request,
                                                   const Options& options,
                                                   const ServiceExtras& extras = {});

}  // namespace goodputsim::scenarios
