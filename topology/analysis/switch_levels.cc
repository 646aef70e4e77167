#include "topology/analysis/switch_levels.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/property_map.hpp>
#include <utility>

#include "topology/cluster/parts.h"

namespace goodputsim::topology {

SwitchLevels::SwitchLevels(Cluster cluster) : cluster_(std::move(cluster)) {
  const Wiring& wiring = cluster_.parts().wiring;
  const int nics = cluster_.nics_per_node();
  const auto switches = static_cast<int>(wiring.switches.size());
  const auto leaf_of = [&](int node) { return wiring.nic_cables[node * nics].leaf; };
  std::vector<int> ranks(switches);
  std::vector<int> parents(switches);
  boost::disjoint_sets sets(
      boost::make_iterator_property_map(ranks.begin(), boost::identity_property_map()),
      boost::make_iterator_property_map(parents.begin(), boost::identity_property_map()));
  for (int one = 0; one < switches; ++one) sets.make_set(one);
  // A leaf that is no node's first joins the first leaf of its first node.
  std::vector<bool> grouped(switches);
  for (int node = 0; node < cluster_.nodes(); ++node) grouped[leaf_of(node)] = true;
  for (int nic = 0; nic < std::ssize(wiring.nic_cables); ++nic) {
    const int32_t leaf = wiring.nic_cables[nic].leaf;
    if (!grouped[leaf]) sets.union_set(leaf, leaf_of(nic / nics));
    grouped[leaf] = true;
  }
  group_of_switch_.assign(switches, -1);
  const auto add_level = [&](int tier) {
    std::vector<int32_t> numbers(switches, -1);
    std::vector<int32_t>& level = levels_.emplace_back();
    int32_t groups = 0;
    for (int node = 0; node < cluster_.nodes(); ++node) {
      int32_t& number = numbers[sets.find_set(leaf_of(node))];
      if (number < 0) number = groups++;
      level.push_back(number);
    }
    for (int one = 0; one < switches; ++one) {
      if (wiring.switches[one].tier == tier) group_of_switch_[one] = numbers[sets.find_set(one)];
    }
  };
  for (int tier = 0; tier < std::max<int>(1, std::ssize(wiring.switch_tiers)); ++tier) {
    for (const Cable& cable : wiring.cables) {
      if (tier > 0 &&
          std::max(wiring.switches[cable.a].tier, wiring.switches[cable.b].tier) == tier)
        sets.union_set(cable.a, cable.b);
    }
    add_level(tier);
  }
  if (wiring.group_size > 0) {
    for (int one = 0; one < switches; ++one) sets.union_set(one, one - one % wiring.group_size);
    add_level(-1);
  }
  if (std::ranges::max(levels_.back()) > 0) levels_.emplace_back(cluster_.nodes(), 0);
}

int64_t SwitchLevels::CountBelow(int number, std::span<const int32_t> nodes) const {
  const std::vector<int32_t>& level = levels_[cluster_.parts().wiring.switches[number].tier];
  return std::ranges::count(nodes, group_of_switch_[number], [&](int node) { return level[node]; });
}

bool SwitchLevels::SwitchCarries(int number, std::span<const int32_t> nodes) const {
  const int tier = cluster_.parts().wiring.switches[number].tier;
  const std::vector<int32_t>& lower = levels_[std::max(0, tier - 1)];
  const bool spans =
      std::ranges::any_of(nodes, [&](int node) { return lower[node] != lower[nodes.front()]; });
  return spans && (tier == 0 || CountBelow(number, nodes) > 0);
}

bool SwitchLevels::CableCarries(int number, std::span<const int32_t> nodes) const {
  const Wiring& wiring = cluster_.parts().wiring;
  const Cable& cable = wiring.cables[number - cluster_.spec().nics()];
  if (wiring.switches[cable.a].tier >= wiring.switches[cable.b].tier)
    return SwitchCarries(cable.b, nodes);
  const int64_t below = CountBelow(cable.a, nodes);
  return below > 0 && below < std::ssize(nodes);
}

}  // namespace goodputsim::topology
