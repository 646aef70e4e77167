// Pairwise exchange: in round r, member i sends its part to member i + r. No port ever has two
// senders, at the price of N - 1 latencies.
#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

bool PairwiseSupports(sim::Collective collective, const Shape& /*shape*/) {
  return collective == sim::Collective::kAllToAll || IsMadeOfPasses(collective);
}

void DescribePairwise(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  for (int pass = 0; pass < PassesOf(collective); ++pass)
    pattern.AddExchange(PatternPhase::Exchange::kInRounds, 1.0 / shape.members);
}

// With several islands, every round has a message that leaves its island.
LinearTime PairwiseForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  const sim::AlphaBeta hop = shape.island_count() == 1 ? hops.inside : hops.far;
  return LinearTime{(shape.members - 1) * hop.alpha_s,
                    sim::RingPassSeconds(shape.members, 1, {0, hop.beta_bytes_per_s})}
      .Times(PassesOf(collective));
}

}  // namespace

const Algorithm kPairwise = {.name = "pairwise",
                             .supports = PairwiseSupports,
                             .describe = DescribePairwise,
                             .closed_form = LinearForm<PairwiseForm>,
                             .protocols = kPointToPointProtocols,
                             .in_rounds = true};

}  // namespace goodputsim::workloads
