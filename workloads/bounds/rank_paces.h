// How fast each rank of a layout computes, jitter aside: its slowdown, and the load of its experts.
#pragma once

#include <compare>
#include <memory>
#include <span>
#include <vector>

#include "workloads/step/job.h"
#include "workloads/step/rank_conditions.h"
#include "workloads/training/expert_load.h"

namespace goodputsim::workloads {

// A stage's `index`-th lowest rank. Ranks of equal index form a pipeline.
struct StageRank {
  friend auto operator<=>(const StageRank&, const StageRank&) = default;

  int stage = 0;
  int index = 0;
};

struct Pace {
  double slowdown = 1;
  double load = 1;
};

// The same figures as RankConditions::SetSlowdowns gives, without a list of all ranks.
class RankPaces {
 public:
  // `conditions` and the placement must outlive it.
  RankPaces(const Job& job, const RankConditions& conditions, const Site& site, ExpertLoads loads);
  // For another job of the same layout, on which other accelerators have other slowdowns.
  RankPaces For(const Job& job) const;

  Pace Of(StageRank rank) const;
  // A guess at which rank holds the stage back: by its slowdown, then by how many of its groups
  // leave their scale-up domain, then by its load.
  StageRank SlowestOf(int stage) const { return {stage, slowest_[stage]}; }
  // The member of the rank's expert group with the heaviest load.
  StageRank HeaviestBeside(StageRank rank) const;

  // No rank has a smaller slowdown, or a lighter load.
  Pace least() const { return least_; }
  const ExpertLoads& loads() const { return shared_->loads; }

 private:
  struct Shared {
    Layout layout;
    const RankConditions& conditions;
    std::span<const AcceleratorId> placement;
    ExpertLoads loads;
    double device_pace;
    // By stage: a usual guess, and then an index for each slowdown that its ranks have.
    std::vector<std::vector<int>> suspects = {};
  };

  void SetSlowdowns(const Job& job);

  std::shared_ptr<Shared> shared_;
  std::vector<std::vector<double>> mixed_slowdowns_;  // By entry of the conditions, and by stage.
  std::vector<int> slowest_;                          // By stage.
  Pace least_;
};

}  // namespace goodputsim::workloads
