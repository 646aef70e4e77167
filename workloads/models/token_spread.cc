#include "workloads/models/token_spread.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <boost/math/distributions/hypergeometric.hpp>

namespace goodputsim::workloads {
namespace {

// The chance that a token visits one of `here` of the experts in the groups that it picked.
double ChanceOfVisit(const Transformer& model, double here) {
  const double open = static_cast<double>(model.experts) / model.expert_groups * model.top_groups;
  double missed = 1;
  for (int i = 0; i < model.top_k; ++i) missed *= std::max(0.0, open - here - i) / (open - i);
  return 1 - missed;
}

double ChanceForWholeGroups(const Transformer& model, unsigned groups_here) {
  // Boost's factorials would take a twentieth of a plan's time.
  thread_local std::map<std::tuple<int, int, int, int, unsigned>, double> known;
  const auto [entry, added] = known.try_emplace(
      {model.experts, model.expert_groups, model.top_groups, model.top_k, groups_here});
  double& chance = entry->second;
  if (!added) return chance;
  const boost::math::hypergeometric picked(groups_here, model.top_groups, model.expert_groups);
  const auto [least, most] = support(picked);
  for (auto groups = least; groups <= most; ++groups) {
    const double experts = 1.0 * groups * model.experts / model.expert_groups;
    chance += pdf(picked, groups) * ChanceOfVisit(model, experts);
  }
  return chance;
}

}  // namespace

double MeanPlacesOfToken(const Transformer& model, double places) {
  if (model.top_groups == model.expert_groups) {
    return places * ChanceOfVisit(model, model.experts / places);
  }
  const double groups_here = model.expert_groups / places;
  if (groups_here <= 1) {
    return places * model.top_groups / model.expert_groups *
           ChanceOfVisit(model, model.experts / places);
  }
  const auto below = static_cast<unsigned>(groups_here);
  const auto above = static_cast<unsigned>(std::ceil(groups_here));
  return places * std::lerp(ChanceForWholeGroups(model, below), ChanceForWholeGroups(model, above),
                            groups_here - below);
}

}  // namespace goodputsim::workloads
