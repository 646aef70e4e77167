// The binomial tree, with the whole buffer in each message: the number of members that hold the
// data doubles at every level. Its latency is the least possible, and its bandwidth poor.
#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

bool BinomialSupports(sim::Collective collective, const Shape& /*shape*/) {
  return collective == sim::Collective::kAllReduce || IsRooted(collective);
}

void DescribeBinomial(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  const int levels = sim::CeilLog2(shape.members);
  const auto add_level = [&](int level, bool upward) {
    pattern.BeginPhase();
    const int distance = 1 << level;
    for (int parent = 0; parent + distance < shape.members; parent += 2 * distance) {
      pattern.Connect(upward ? Edge{parent + distance, parent} : Edge{parent, parent + distance});
    }
  };
  if (collective != sim::Collective::kBroadcast) {
    for (int level = 0; level < levels; ++level) add_level(level, true);
  }
  if (collective != sim::Collective::kReduce) {
    for (int level = levels - 1; level >= 0; --level) add_level(level, false);
  }
}

LinearTime BinomialForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  LinearTime time;
  for (int distance = 1; distance < shape.members; distance *= 2) {
    const sim::AlphaBeta hop = HopAtDistance(shape, hops, distance);
    time = time + LinearTime{hop.alpha_s, 1 / hop.beta_bytes_per_s};
  }
  return time.Times(PassesOf(collective));
}

}  // namespace

const Algorithm kBinomialTree = {.name = "binomial_tree",
                                 .supports = BinomialSupports,
                                 .describe = DescribeBinomial,
                                 .closed_form = LinearForm<BinomialForm>,
                                 .in_rounds = true};

}  // namespace goodputsim::workloads
