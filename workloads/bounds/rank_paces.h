// How fast each rank of a layout computes, jitter aside: its slowdown, and the load of its experts.
#pragma once

#include <compare>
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
  friend auto operator<=>(const Pace&, const Pace&) = default;

  double slowdown = 1;
  double load = 1;
};

class RankPaces {
 public:
  RankPaces(const Job& job, const RankConditions& conditions, const Site& site, ExpertLoads loads);

  Pace Of(StageRank rank) const;
  // A guess at which rank holds the stage back: by its slowdown, then by how many of its groups
  // leave their scale-up domain, then by its load.
  StageRank SlowestOf(int stage) const { return {stage, slowest_[stage]}; }
  // The member of the rank's expert group with the heaviest load.
  StageRank HeaviestBeside(StageRank rank) const;

  // No rank has a smaller slowdown, or a lighter load.
  Pace least() const { return least_; }
  const ExpertLoads& loads() const { return loads_; }

 private:
  Layout layout_;
  ExpertLoads loads_;
  std::vector<sim::Rank> ranks_;  // Empty if no rank has a slowdown.
  std::vector<int> slowest_;      // By stage.
  Pace least_;
};

}  // namespace goodputsim::workloads
