#include "workloads/training/expert_load.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>
#include <tuple>
#include <type_traits>

#include "sim/base/random.h"

namespace goodputsim::workloads {
namespace {

// More would hardly move a stage's means.
constexpr int kMostDrawnLayers = 64;

// Their mean is 1.
std::vector<double> DrawShares(double imbalance, int experts, RandomStream& stream) {
  std::vector<double> shares(experts, 1.0);
  if (imbalance == 0) return shares;
  boost::random::normal_distribution<double> normal(0,
                                                    std::sqrt(std::log1p(imbalance * imbalance)));
  for (double& share : shares) share = std::exp(normal(stream));
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / experts;
  for (double& share : shares) share /= mean;
  return shares;
}

struct LayerLoad {
  std::vector<double> by_place;
  double dropped_fraction = 0;
};

LayerLoad DrawLayerLoad(const ExpertRouting& routing, int experts, int places,
                        RandomStream& stream) {
  const std::vector<double> shares = DrawShares(routing.imbalance, experts, stream);
  const int local = experts / places;
  LayerLoad load = {std::vector<double>(places)};
  for (int expert = 0; expert < experts; ++expert) {
    const double share = shares[expert];
    const double kept =
        routing.capacity_factor > 0 ? std::min(share, routing.capacity_factor) : share;
    load.dropped_fraction += (share - kept) / experts;
    load.by_place[expert / local] += kept / PricedLoad(routing) / local;
  }
  return load;
}

ExpertLoads DrawAnew(const ExpertRouting& routing, int experts, int layers, const Layout& layout,
                     uint64_t seed) {
  ExpertLoads loads;
  const int drawn = std::min(kMostDrawnLayers, (layers + layout.pipeline - 1) / layout.pipeline);
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    RandomStream stream = MakeRandomStream(seed, "expert routing", stage);
    std::vector<double> held(layout.expert);
    std::vector<double> ranked(layout.expert);
    for (int layer = 0; layer < drawn; ++layer) {
      LayerLoad load = DrawLayerLoad(routing, experts, layout.expert, stream);
      loads.dropped_fraction += load.dropped_fraction / drawn / layout.pipeline;
      for (int i = 0; i < layout.expert; ++i) held[i] += load.by_place[i] / drawn;
      std::sort(load.by_place.begin(), load.by_place.end());
      for (int i = 0; i < layout.expert; ++i) ranked[i] += load.by_place[i] / drawn;
    }
    std::vector<double>& by_place = loads.by_stage.emplace_back(layout.expert, 1.0);
    loads.most_held.push_back(1);
    if (routing.is_padded() || routing.imbalance == 0) continue;
    // Heavier loads go to the ranks that hold more, so that they do not all lie in one node.
    std::vector<int> places(layout.expert);
    std::iota(places.begin(), places.end(), 0);
    std::stable_sort(places.begin(), places.end(), [&](int a, int b) { return held[a] < held[b]; });
    for (int i = 0; i < layout.expert; ++i) by_place[places[i]] = ranked[i];
    loads.most_held.back() = held[places.back()];
  }
  return loads;
}

}  // namespace

double PricedLoad(const ExpertRouting& routing) {
  if (routing.capacity_factor == 0) return 1;
  return routing.pad ? routing.capacity_factor : std::min(1.0, routing.capacity_factor);
}

ExpertLoads DrawExpertLoads(const ExpertRouting& routing, int experts, int layers,
                            const Layout& layout, uint64_t seed) {
  constexpr size_t kMostRemembered = 1024;
  const std::tuple key(layout.pipeline, layout.expert, routing.imbalance, routing.capacity_factor,
                       routing.pad, experts, layers, seed);
  static std::mutex mutex;
  static std::map<std::remove_const_t<decltype(key)>, ExpertLoads> remembered;
  {
    const std::lock_guard lock(mutex);
    if (const auto known = remembered.find(key); known != remembered.end()) return known->second;
  }
  ExpertLoads loads = DrawAnew(routing, experts, layers, layout, seed);
  const std::lock_guard lock(mutex);
  if (remembered.size() >= kMostRemembered) remembered.clear();
  remembered.emplace(key, loads);
  return loads;
}

double ExpertLoads::Lightest() const {
  double lightest = 1;
  for (const std::vector<double>& by_place : by_stage) {
    lightest = std::min(lightest, std::ranges::min(by_place));
  }
  return lightest;
}

double ExpertLoads::LeastMean() const {
  double least = 1;
  for (const std::vector<double>& by_place : by_stage) {
    const double sum = std::accumulate(by_place.begin(), by_place.end(), 0.0);
    least = std::min(least, sum / static_cast<double>(by_place.size()));
  }
  return least;
}

void ExpertLoads::ApplyTo(const Layout& layout, std::vector<sim::Rank>& ranks) const {
  for (size_t stage = 0; stage < by_stage.size(); ++stage) {
    for (int index = 0; index < layout.ranks_per_stage(); ++index) {
      ranks[layout.RankInStage(static_cast<int>(stage), index)].load =
          Of(layout, static_cast<int>(stage), index);
    }
  }
}

}  // namespace goodputsim::workloads
