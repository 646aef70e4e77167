// The inverse of a plan: how large a cluster to take.
//
// For a deadline, the size is doubled until some layout meets it, and then bisected. That finds
// the fewest nodes wherever one more node does no harm, which holds because a layout may leave
// nodes idle. For a limit on power or price, bisection finds the largest cluster within it; that
// is halved for as long as it makes the run faster, and then trimmed to the nodes in use.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {

struct SizeLimits {
  std::optional<double> deadline_s = {};  // For the mean run.
  std::optional<double> max_power_w = {};
  std::optional<double> max_capital_dollars = {};
};

// With a deadline: the fewest nodes that meet it within the other limits. Otherwise: the fastest
// size within them. The candidates are those of that size.
absl::StatusOr<schema::PlanResult> PlanSize(const schema::Scenario& written,
                                            const PlanRequest& request, const SizeLimits& limits,
                                            const Options& options);

}  // namespace goodputsim::scenarios
