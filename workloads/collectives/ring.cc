// The ring. Each channel carries its part of the buffer through every member, and so enters and
// leaves each island once. Broadcast and reduce pipeline along the same order, from the root.
#include <algorithm>
#include <vector>

#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

// A channel passes even islands from member c to its neighbour, and odd islands the other way, so
// that each hop between islands stays on one rail.
std::vector<int> RingOrder(const Shape& shape, int channel) {
  std::vector<int> order;
  order.reserve(shape.members);
  for (int i = 0; i < shape.island_count(); ++i) {
    const std::vector<int>& island = shape.islands[i];
    const auto begin = static_cast<ptrdiff_t>(order.size());
    // Members without a channel of their own go in the middle.
    order.push_back(island[channel]);
    order.insert(order.end(), island.begin() + shape.channels, island.end());
    for (int m = 1; m < shape.channels; ++m)
      order.push_back(island[(channel + m) % shape.channels]);
    if (i % 2 == 1) std::reverse(order.begin() + begin, order.end());
  }
  return order;
}

bool RingSupports(sim::Collective collective, const Shape& /*shape*/) {
  return IsMadeOfPasses(collective) || IsRooted(collective);
}

void DescribeRing(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  for (int channel = 0; channel < shape.channels; ++channel) {
    std::vector<int> order = RingOrder(shape, channel);
    if (IsMadeOfPasses(collective)) {
      pattern.AddRing(order, channel, 1.0 / shape.members / shape.channels,
                      PassesOf(collective) * (shape.members - 1));
      continue;
    }
    std::rotate(order.begin(), std::ranges::find(order, 0), order.end());
    std::vector<TreeNode> chain;
    chain.reserve(order.size());
    for (const int member : order) chain.push_back({member, static_cast<int>(chain.size()) - 1});
    pattern.AddTree(chain, channel, 1.0 / shape.channels, TreeFlowOf(collective));
  }
}

LinearTime RingForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  const int members = shape.members;
  const int islands = shape.island_count();
  // The time for a byte to cross the slowest hop. A member leaves its island on one channel.
  double slowest = 1 / hops.inside.beta_bytes_per_s;
  double round_trip_s = members * hops.inside.alpha_s;
  double shortest_hop_s = hops.inside.alpha_s;
  if (islands > 1) {
    const double inside_share =
        shape.largest_island > shape.channels ? 1 : 1 - 1.0 / shape.channels;
    slowest = std::max(slowest * inside_share, 1 / (shape.channels * hops.near.beta_bytes_per_s));
    round_trip_s = (members - islands) * hops.inside.alpha_s + islands * hops.near.alpha_s;
    shortest_hop_s =
        members > islands ? std::min(shortest_hop_s, hops.near.alpha_s) : hops.near.alpha_s;
  }
  const double share = IsRooted(collective) ? 1 : (members - 1.0) / members;
  return LinearTime{round_trip_s - shortest_hop_s, share * slowest}.Times(PassesOf(collective));
}

}  // namespace

const Algorithm kRing = {"ring", RingSupports, DescribeRing, RingForm};

}  // namespace goodputsim::workloads
