// Ranks groups by their share over their recent use, as Slurm's Fair Tree does on one level.
//
// Use decays with a half-life. Of n groups the first has the factor 1, the next (n - 1) / n, and so
// on; groups that tie have the same.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/fleet/scheduler_rules.h"

namespace goodputsim::sim {

class FairShare {
 public:
  // The groups must outlive it.
  FairShare(std::span<const GroupRules> groups, double half_life_s);

  // From now on the group holds so many more accelerators.
  void Change(int group, int64_t accelerators, RunDuration now);
  std::vector<double> FactorsAt(RunDuration now) const;

 private:
  struct Use {
    RunDuration since;
    int64_t held = 0;
    double decayed = 0;  // Accelerator-seconds, at `since`.
  };

  double UseAt(int group, RunDuration now) const;

  std::span<const GroupRules> groups_;
  double life_s_;  // The time in which use falls to 1/e.
  std::vector<Use> uses_;
};

}  // namespace goodputsim::sim
