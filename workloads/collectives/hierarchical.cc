// Rings in two levels, one after the other: reduce-scatter within each island, a ring along each
// rail for that rail's part, and all-gather within each island.
#include <vector>

#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

bool HierarchicalSupports(sim::Collective collective, const Shape& /*shape*/) {
  return IsMadeOfPasses(collective);
}

void AddPassWithinIslands(const Shape& shape, Pattern& pattern) {
  pattern.BeginPhase();
  for (const std::vector<int>& island : shape.islands) {
    const auto size = static_cast<int>(island.size());
    pattern.AddRing(island, 0, 1.0 / size, size - 1);
  }
}

void DescribeHierarchical(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  if (collective != sim::Collective::kAllGather) AddPassWithinIslands(shape, pattern);
  pattern.BeginPhase();
  const int islands = shape.island_count();
  for (int channel = 0; channel < shape.channels; ++channel) {
    std::vector<int> rail;
    rail.reserve(islands);
    for (const std::vector<int>& island : shape.islands) rail.push_back(island[channel]);
    pattern.AddRing(rail, channel, 1.0 / shape.channels / islands,
                    PassesOf(collective) * (islands - 1));
  }
  if (collective != sim::Collective::kReduceScatter) AddPassWithinIslands(shape, pattern);
}

LinearTime HierarchicalForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  const auto pass = [](int members, double share, sim::AlphaBeta hop) {
    return LinearTime{(members - 1) * hop.alpha_s,
                      sim::RingPassSeconds(members, share, {0, hop.beta_bytes_per_s})};
  };
  return (pass(shape.largest_island, 1, hops.inside) +
          pass(shape.island_count(), 1.0 / shape.channels, hops.near))
      .Times(PassesOf(collective));
}

}  // namespace

const Algorithm kHierarchical = {"hierarchical", HierarchicalSupports, DescribeHierarchical,
                                 HierarchicalForm};

}  // namespace goodputsim::workloads
