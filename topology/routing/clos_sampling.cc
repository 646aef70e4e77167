#include "topology/routing/clos_sampling.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numeric>
#include <vector>

#include "sim/base/hash.h"
#include "sim/base/random.h"
#include "topology/routing/clos_paths.h"

namespace goodputsim::topology {
namespace {

// The slowest links of two draws then differ by 0.15%, and one time in 200 by 0.5%.
constexpr double kMostDeviation = 1.0 / 256;

// Each switch of a group is reached as often as another, if as many cables lead to each.
bool UplinksAreAlike(const std::vector<ClosTier>& tiers, int tier) {
  for (int t = 0; t < tier; ++t) {
    if (tiers[t].group_uplinks() % tiers[t + 1].width != 0) return false;
  }
  return true;
}

bool CanBeSampled(const Wiring& wiring, std::span<const GroupCrossing> crossings) {
  // As times, for a cable may be slow.
  double highest_mean = 0;
  double highest_deviation = 0;
  for (const GroupCrossing& crossing : crossings) {
    if (!UplinksAreAlike(wiring.clos, crossing.tier)) return false;
    const ClosTier& tier = wiring.clos[crossing.tier];
    const int count = tier.group_uplinks();
    const auto cables = std::span(wiring.cables).subspan(UplinkOf(tier, crossing.group, 0), count);
    const double slowest = std::ranges::min(cables, {}, &Cable::bytes_per_s).bytes_per_s;
    highest_mean = std::max(highest_mean, crossing.weight / count / slowest);
    highest_deviation = std::max(highest_deviation, std::sqrt(crossing.squares / count) / slowest);
  }
  return highest_deviation <= kMostDeviation * highest_mean;
}

}  // namespace

bool SampleClosLoads(const RouterInputs& inputs, std::span<const GroupCrossing> crossings,
                     uint64_t seed, LinkLoads& loads) {
  if (!CanBeSampled(*inputs.wiring, crossings)) return false;
  std::vector<double> draws;
  for (const GroupCrossing& crossing : crossings) {
    const ClosTier& tier = inputs.wiring->clos[crossing.tier];
    const int count = tier.group_uplinks();
    RandomStream stream =
        MakeRandomStream(seed, "uplinks", StableHash(crossing.tier, crossing.group, crossing.down));
    draws.resize(count);
    for (double& z : draws) z = boost::random::normal_distribution<double>()(stream);
    const double mean_z = std::accumulate(draws.begin(), draws.end(), 0.0) / count;
    const double deviation = std::sqrt(crossing.squares / count);
    for (int q = 0; q < count; ++q) {
      // Only a link with next to no load can come out below zero.
      loads.Add(inputs.LinkOf(UplinkOf(tier, crossing.group, q), crossing.down),
                std::max(0.0, crossing.weight / count + deviation * (draws[q] - mean_z)));
    }
  }
  return true;
}

}  // namespace goodputsim::topology
