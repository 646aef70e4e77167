#include "sim/fleet/fair_share.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace goodputsim::sim {

FairShare::FairShare(std::span<const GroupRules> groups, double half_life_s)
    : groups_(groups), life_s_(half_life_s / std::numbers::ln2), uses_(groups.size()) {}

double FairShare::UseAt(int group, RunDuration now) const {
  const Use& use = uses_[group];
  const double faded = -std::expm1(-(now - use.since).seconds() / life_s_);
  return std::lerp(use.decayed, static_cast<double>(use.held) * life_s_, faded);
}

void FairShare::Change(int group, int64_t accelerators, RunDuration now) {
  uses_[group] = {now, uses_[group].held + accelerators, UseAt(group, now)};
}

std::vector<double> FairShare::FactorsAt(RunDuration now) const {
  std::vector<double> factors(uses_.size());
  for (int group = 0; group < std::ssize(uses_); ++group)
    factors[group] = UseAt(group, now) / groups_[group].share;
  std::vector<double> sorted = factors;
  std::ranges::sort(sorted);
  for (double& factor : factors) {
    const auto ahead = std::ranges::lower_bound(sorted, factor) - sorted.begin();
    factor = 1 - static_cast<double>(ahead) / static_cast<double>(sorted.size());
  }
  return factors;
}

}  // namespace goodputsim::sim
