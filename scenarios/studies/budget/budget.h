// The model size, tokens and cluster size with the lowest loss for a deadline or a sum of money.
//
//   ASSIGN_OR_RETURN(const SpentBudget spent, SpendBudget(scenario, options));
//   ASSIGN_OR_RETURN(schema::Result result, Simulate(spent.scenario, options));
//   spent.AddTo(result);
//
// Each design gets its best layout and a run under the scenario's failures. The search climbs along
// cluster sizes, with the model that the law's closed form suggests for each, and then along model
// sizes on the best cluster.
//
// Clusters have 2^n or 3 x 2^n scale-up domains, and the climb ends when two in a row are worse.
// Models grow by factors of sqrt(2): one that is 1.4 times too large costs about as much as 4% of
// the MFU.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {

struct SpentBudget {
  // `Outcome` is a Result or a PlanResult.
  template <typename Outcome>
  void AddTo(Outcome& outcome) const {
    if (result) *outcome.mutable_budget() = *result;
    outcome.mutable_warnings()->Add(warnings.begin(), warnings.end());
  }

  schema::Scenario scenario;  // The design that was chosen. It has no budget.
  std::optional<schema::BudgetResult> result = {};
  Warnings warnings = {};
};

// A scenario without a budget stays as it is. Layouts keep the job's schedule, unless `request` is
// given: its pins and limits then hold.
absl::StatusOr<SpentBudget> SpendBudget(schema::Scenario scenario, const Options& options,
                                        const std::optional<PlanRequest>& request = {});

// What can be wrong with a scenario that has a budget, short of searching.
absl::Status CheckBudget(const schema::Scenario& scenario);

}  // namespace goodputsim::scenarios
