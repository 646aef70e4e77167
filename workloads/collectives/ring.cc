// The ring. Each channel carries its part of the buffer through every member, and so enters and
// leaves each island once. Broadcast and reduce pipeline along the same order, from the root.
#include "workloads/collectives/ring.h"

#include <algorithm>
#include <utility>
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
    // Turning the whole ring could take the chain back to the root's site.
    const auto root = std::ranges::find(order, 0);
    std::rotate(order.begin(), root, shape.sites.size() > 1 ? root + 1 : order.end());
    std::vector<TreeNode> chain;
    chain.reserve(order.size());
    for (const int member : order) chain.push_back({member, static_cast<int>(chain.size()) - 1});
    pattern.AddTree(chain, channel, 1.0 / shape.channels, TreeFlowOf(collective));
  }
}

// The time for a byte of a round's message on a hop within an island, and on one between islands.
// A member leaves its island on one channel.
std::pair<double, double> HopSecondsPerByte(const RingSize& ring, const Hops& hops) {
  if (ring.islands == 1) return {1 / hops.inside.beta_bytes_per_s, 0};
  const double inside_share = ring.largest_island > ring.channels ? 1 : 1 - 1.0 / ring.channels;
  return {inside_share / hops.inside.beta_bytes_per_s,
          1 / (ring.channels * hops.near.beta_bytes_per_s)};
}

double RingForm(sim::Collective collective, const Shape& shape, const Hops& hops, double bytes) {
  const RingSize ring = {shape.members, shape.island_count(), shape.largest_island, shape.channels};
  if (!IsRooted(collective)) return RingSeconds(ring, PassesOf(collective), hops, bytes);
  const auto [inside, between] = HopSecondsPerByte(ring, hops);
  return (ring.members - ring.islands) * hops.inside.alpha_s +
         (ring.islands - 1) * hops.near.alpha_s + bytes * std::max(inside, between);
}

}  // namespace

double RingSeconds(const RingSize& ring, int passes, const Hops& hops, double bytes) {
  if (ring.islands == 1) return passes * sim::RingPassSeconds(ring.members, bytes, hops.inside);
  const auto [inside_per_byte, between_per_byte] = HopSecondsPerByte(ring, hops);
  const double inside_s = bytes / ring.members * inside_per_byte;
  const double between_s = std::max(bytes / ring.members * between_per_byte, hops.network_round_s);
  const double slowest_s = std::max(inside_s, between_s);
  const double chunks = hops.chunks_in_flight;
  const double between = hops.near.alpha_s + between_s / chunks - slowest_s;
  const double inside =
      ring.members > ring.islands ? hops.inside.alpha_s + inside_s / chunks - slowest_s : between;
  const double lap = (ring.members - ring.islands) * inside + ring.islands * between;
  const double exposed = std::max({passes * (lap - std::min(inside, between)), between, inside,
                                   (ring.largest_island - 1) * inside});
  return (passes * (ring.members - 1) + 1 - 1 / chunks) * slowest_s + exposed;
}

const Algorithm kRing = {"ring", RingSupports, DescribeRing, RingForm};

}  // namespace goodputsim::workloads
