// Recursive halving and doubling: log2 N rounds a pass, at the ring's volume. The largest messages
// go to the nearest partners. On a power of two, partners swap; on any other count, each member
// sends to the one `distance` ahead (Bruck's order), which takes no extra round and no extra bytes.
#include <bit>

#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

// A block that is j members from its owner moves at the distance that is j's lowest set bit.
double ShareAtDistance(int members, int distance) {
  const int blocks = (members + distance - 1) / (2 * distance);
  return static_cast<double>(blocks) / members;
}

bool HalvingSupports(sim::Collective collective, const Shape& /*shape*/) {
  return IsMadeOfPasses(collective);
}

void DescribeHalving(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  const int members = shape.members;
  const bool swaps = std::has_single_bit(static_cast<unsigned>(members));
  const auto add_round = [&](int round, bool halving) {
    pattern.BeginPhase();
    const int distance = 1 << round;
    for (int member = 0; member < members; ++member) {
      const int partner = swaps ? member ^ distance
                                : (member + (halving ? distance : members - distance)) % members;
      pattern.Connect({member, partner, 0, ShareAtDistance(members, distance)});
    }
  };
  const int rounds = sim::CeilLog2(members);
  if (collective != sim::Collective::kAllGather) {
    for (int round = 0; round < rounds; ++round) add_round(round, true);
  }
  if (collective != sim::Collective::kReduceScatter) {
    for (int round = rounds - 1; round >= 0; --round) add_round(round, false);
  }
}

LinearTime HalvingForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  const bool aligned =
      shape.island_count() == 1 || std::has_single_bit(static_cast<unsigned>(shape.members));
  LinearTime time;
  for (int distance = 1; distance < shape.members; distance *= 2) {
    const sim::AlphaBeta hop = aligned ? HopAtDistance(shape, hops, distance) : hops.far;
    time = time +
           LinearTime{hop.alpha_s, ShareAtDistance(shape.members, distance) / hop.beta_bytes_per_s};
  }
  return time.Times(PassesOf(collective));
}

}  // namespace

const Algorithm kHalvingDoubling = {.name = "halving_doubling",
                                    .supports = HalvingSupports,
                                    .describe = DescribeHalving,
                                    .closed_form = LinearForm<HalvingForm>,
                                    .in_rounds = true};

}  // namespace goodputsim::workloads
