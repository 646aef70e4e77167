// One design for a budget: a model of some size, on some nodes, for as long as the budget lasts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {

struct BudgetDesign {
  schema::Scenario scenario;  // With a length in tokens, and no budget.
  schema::BudgetResult::Design figures;
  double flops = 0;  // Peak rate x MFU x goodput x time.
  std::string limited_by;
};

// What a cluster of some size offers a budget.
struct BudgetCluster {
  schema::Cluster resolved;  // A site's power limit may have left it fewer nodes.
  double peak_flops = 0;
  double dollars_per_s = 0;  // With everything busy.
  double seconds = 0;        // That the budget lasts at that rate.
};

class BudgetDesigns {
 public:
  // Refuses a scenario on which a budget cannot be spent. `request` says how to lay models out.
  static absl::StatusOr<BudgetDesigns> Of(schema::Scenario scenario, PlanRequest request,
                                          const Options& options);

  const schema::Budget& budget() const { return budget_; }
  // With no `nodes`, at the scenario's own size.
  absl::StatusOr<BudgetCluster> ClusterOf(std::optional<int64_t> nodes) const;
  // Its tokens and figures are in proportion to those of a run of about the right length.
  absl::StatusOr<BudgetDesign> Try(double parameters, int64_t nodes) const;
  // With the figures of its own run, which is shortened until its mean is within the budget.
  absl::StatusOr<BudgetDesign> Confirm(BudgetDesign design) const;

 private:
  struct Limit {
    double share = 0;  // Of this run that the budget allows.
    const char* name = "";
  };
  Limit LimitOn(double seconds, double dollars) const;
  absl::StatusOr<schema::Scenario> WithAssumedStep(double parameters,
                                                   const BudgetCluster& cluster) const;
  absl::StatusOr<schema::Scenario> WithPlannedStep(double parameters, int64_t nodes,
                                                   double& step_s) const;
  void Describe(const schema::Result& result, double share, BudgetDesign& design) const;

  schema::Scenario scenario_;  // With no length, and no budget.
  schema::Budget budget_;
  PlanRequest request_;
  Options options_;
};

}  // namespace goodputsim::scenarios
