// Rings in two levels, one after the other: reduce-scatter within each island, a ring along each
// rail for that rail's part, and all-gather within each island.
#include <vector>

#include "workloads/collectives/algorithm.h"
#include "workloads/collectives/ring.h"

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

double HierarchicalForm(sim::Collective collective, const Shape& shape, const Hops& hops,
                        double bytes) {
  const int islands = shape.island_count();
  return PassesOf(collective) * sim::RingPassSeconds(shape.largest_island, bytes, hops.inside) +
         RingSeconds({islands, islands, 1, 1}, PassesOf(collective), hops, bytes / shape.channels);
}

}  // namespace

const Algorithm kHierarchical = {"hierarchical", HierarchicalSupports, DescribeHierarchical,
                                 HierarchicalForm};

}  // namespace goodputsim::workloads
