// What makes ranks unequal: slow ranks and sites, nodes with another accelerator, and jitter.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "workloads/step/job.h"

namespace goodputsim::workloads {

// The factor on compute times, by rank.
using SlowRanks = std::map<int, double>;

// A run of the cluster's accelerators that are of another type than the rest.
struct MixedAccelerators {
  bool Holds(AcceleratorId id) const { return Index(id) >= begin && Index(id) < end; }

  size_t begin = 0;
  size_t end = 0;
  Accelerator accelerator;
};

struct RankConditions {
  bool alike() const { return slow_ranks.empty() && mixed.empty() && site_slowdowns.empty(); }
  bool none() const { return alike() && jitter == 0; }

  // Sets each rank's slowdown, jitter aside. A rank that is slow here and in `also` takes the worse
  // of the two, and ranks that the job does not have are passed over.
  void SetSlowdowns(const Job& job, std::span<const AcceleratorId> placement, SlowRanks also,
                    std::vector<sim::Rank>& ranks) const;
  // For each stage, the least memory of any of its ranks. With no placement, of any accelerator.
  std::vector<double> CapacityByStage(const Job& job,
                                      std::span<const AcceleratorId> placement) const;

  SlowRanks slow_ranks;
  std::vector<MixedAccelerators> mixed;
  std::vector<double> site_slowdowns;  // By site, or empty.
  size_t site_accelerators = 1;
  double jitter = 0;  // The standard deviation of a rank's speed from step to step.
  std::optional<int> sampled_steps;
  uint64_t seed = 1;
};

}  // namespace goodputsim::workloads
