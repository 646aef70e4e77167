#include "topology/hardware/wiring.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/property_map.hpp>
#include <cstdint>
#include <vector>

namespace goodputsim::topology {

bool HasRemovedCables(const Wiring& wiring) {
  return std::ranges::any_of(wiring.cables,
                             [](const Cable& cable) { return cable.bytes_per_s == 0; });
}

std::vector<int32_t> FindIslands(const Wiring& wiring) {
  const size_t count = wiring.switches.size();
  std::vector<size_t> ranks(count);
  std::vector<size_t> parents(count);
  // Boost's own storage uses bare pointers, whose get() other Boost.Graph headers hide from clang.
  const auto as_map = [](std::vector<size_t>& values) {
    return boost::make_iterator_property_map(values.begin(), boost::identity_property_map());
  };
  boost::disjoint_sets sets(as_map(ranks), as_map(parents));
  for (size_t i = 0; i < count; ++i) sets.make_set(i);
  for (const Cable& cable : wiring.cables) {
    if (cable.bytes_per_s > 0 && parents[cable.a] != parents[cable.b])
      sets.union_set(Index(cable.a), Index(cable.b));
  }
  std::vector<int32_t> lowest(count, -1);
  std::vector<int32_t> islands(count);
  for (size_t i = 0; i < count; ++i) {
    int32_t& island = lowest[sets.find_set(i)];
    if (island < 0) island = static_cast<int32_t>(i);
    islands[i] = island;
  }
  return islands;
}

}  // namespace goodputsim::topology
