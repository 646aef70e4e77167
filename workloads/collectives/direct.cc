// Every member sends straight to where the data must go, all at once: one latency, and as much
// contention as the pattern holds. This is how NCCL runs AllToAll and send/receive.
#include <algorithm>

#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

bool DirectSupports(sim::Collective /*collective*/, const Shape& /*shape*/) { return true; }

void DescribeDirect(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  switch (collective) {
    case sim::Collective::kSend:
      pattern.Connect({0, 1});
      break;
    case sim::Collective::kSendRecv:
      for (int m = 0; m < shape.members; ++m) pattern.Connect({m, (m + 1) % shape.members});
      break;
    case sim::Collective::kBroadcast:
      for (int m = 1; m < shape.members; ++m) pattern.Connect({0, m});
      break;
    case sim::Collective::kReduce:
      for (int m = 1; m < shape.members; ++m) pattern.Connect({m, 0});
      break;
    default:
      for (int pass = 0; pass < PassesOf(collective); ++pass)
        pattern.AddExchange(PatternPhase::Exchange::kAtOnce, 1.0 / shape.members);
  }
}

LinearTime DirectForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  const bool one_island = shape.island_count() == 1;
  if (collective == sim::Collective::kSend || collective == sim::Collective::kSendRecv) {
    const sim::AlphaBeta hop = one_island ? hops.inside : hops.near;
    return {hop.alpha_s, 1 / hop.beta_bytes_per_s};
  }
  const double share = IsRooted(collective) ? 1 : 1.0 / shape.members;
  const double inside = (shape.largest_island - 1) / hops.inside.beta_bytes_per_s;
  const double outside =
      one_island ? 0 : (shape.members - shape.channels) / hops.far.beta_bytes_per_s;
  return LinearTime{(one_island ? hops.inside : hops.far).alpha_s,
                    share * std::max(inside, outside)}
      .Times(PassesOf(collective));
}

int DirectPeers(sim::Collective collective, const Shape& shape) {
  const bool is_pair =
      collective == sim::Collective::kSend || collective == sim::Collective::kSendRecv;
  return is_pair ? 1 : PassesOf(collective) * (shape.members - 1);
}

}  // namespace

const Algorithm kDirect = {.name = "direct",
                           .supports = DirectSupports,
                           .describe = DescribeDirect,
                           .closed_form = LinearForm<DirectForm>,
                           .protocols = kPointToPointProtocols,
                           .peers = DirectPeers};

}  // namespace goodputsim::workloads
