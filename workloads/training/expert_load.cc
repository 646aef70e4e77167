#include "workloads/training/expert_load.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numeric>

#include "sim/base/random.h"

namespace goodputsim::workloads {
namespace {

// Their mean is 1.
std::vector<double> DrawShares(double imbalance, int experts, uint64_t seed, int stage) {
  std::vector<double> shares(experts, 1.0);
  if (imbalance == 0) return shares;
  RandomStream stream = MakeRandomStream(seed, "expert routing", stage);
  boost::random::normal_distribution<double> normal(0,
                                                    std::sqrt(std::log1p(imbalance * imbalance)));
  for (double& share : shares) share = std::exp(normal(stream));
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / experts;
  for (double& share : shares) share /= mean;
  return shares;
}

}  // namespace

double PricedLoad(const ExpertRouting& routing) {
  if (routing.capacity_factor == 0) return 1;
  return routing.pad ? routing.capacity_factor : std::min(1.0, routing.capacity_factor);
}

ExpertLoads DrawExpertLoads(const ExpertRouting& routing, int experts, const Layout& layout,
                            uint64_t seed) {
  ExpertLoads loads;
  const int local = experts / layout.expert;
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    const std::vector<double> shares = DrawShares(routing.imbalance, experts, seed, stage);
    std::vector<double>& by_place = loads.by_stage.emplace_back(layout.expert, 0.0);
    for (int expert = 0; expert < experts; ++expert) {
      const double share = shares[expert];
      const double kept =
          routing.capacity_factor > 0 ? std::min(share, routing.capacity_factor) : share;
      loads.dropped_fraction += (share - kept) / experts / layout.pipeline;
      by_place[expert / local] += kept / PricedLoad(routing) / local;
    }
    if (routing.is_padded() || routing.imbalance == 0) by_place.assign(layout.expert, 1.0);
  }
  return loads;
}

void ExpertLoads::ApplyTo(const Layout& layout, std::vector<sim::Rank>& ranks) const {
  for (size_t stage = 0; stage < by_stage.size(); ++stage) {
    for (int index = 0; index < layout.ranks_per_stage(); ++index) {
      ranks[layout.RankInStage(static_cast<int>(stage), index)].load =
          by_stage[stage][index / layout.expert_tensor % layout.expert];
    }
  }
}

double ExpertLoads::Heaviest(int stage) const {
  return by_stage.empty() ? 1 : *std::max_element(by_stage[stage].begin(), by_stage[stage].end());
}

}  // namespace goodputsim::workloads
