#include "workloads/step/rank_conditions.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::workloads {

void RankConditions::SetSlowdowns(const Job& job, std::span<const AcceleratorId> placement,
                                  SlowRanks also, std::vector<sim::Rank>& ranks) const {
  for (sim::Rank& rank : ranks) rank.slowdown = 1;
  for (const MixedAccelerators& other : mixed) {
    const std::vector<double> by_stage = job.SlowdownOn(other.accelerator);
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      if (other.Holds(placement[rank])) ranks[rank].slowdown = by_stage[job.layout().StageOf(rank)];
    }
  }
  for (size_t rank = 0; !site_slowdowns.empty() && rank < ranks.size(); ++rank)
    ranks[rank].slowdown *= site_slowdowns[Index(placement[rank]) / site_accelerators];
  for (const auto& [rank, slowdown] : slow_ranks) also[rank] = std::max(also[rank], slowdown);
  // All ranks already run at the pace of the slowest unnoticed device, which a slow rank may be.
  const double pace = job.SlowDevicePace();
  for (const auto& [rank, slowdown] : also) {
    if (rank < std::ssize(ranks))
      ranks[rank].slowdown *= slowdown / std::clamp(slowdown, 1.0, pace);
  }
  // Real loads change from layer to layer, so a slow rank cannot count on the light one that
  // expert_load.h may have given it for the whole step.
  for (sim::Rank& rank : ranks) {
    if (rank.slowdown > 1) rank.load = std::max(rank.load, 1.0);
  }
}

std::vector<double> RankConditions::CapacityByStage(
    const Job& job, std::span<const AcceleratorId> placement) const {
  const Layout& layout = job.layout();
  double usual = job.spec().accelerator.memory_bytes;
  if (mixed.empty() || placement.empty()) {
    for (const MixedAccelerators& other : mixed)
      usual = std::min(usual, other.accelerator.memory_bytes);
    return std::vector<double>(layout.pipeline, usual);
  }
  std::vector<double> capacity(layout.pipeline, INFINITY);
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    double own = usual;
    for (const MixedAccelerators& other : mixed) {
      if (other.Holds(placement[rank])) own = other.accelerator.memory_bytes;
    }
    capacity[layout.StageOf(rank)] = std::min(capacity[layout.StageOf(rank)], own);
  }
  return capacity;
}

}  // namespace goodputsim::workloads
