#include "workloads/bounds/rank_paces.h"

#include <algorithm>
#include <array>
#include <utility>

namespace goodputsim::workloads {
namespace {

// Groups of 3 on nodes of 8: the first two lie within a node, and the third does not.
StageRank MostCrossing(const Layout& layout, const Site& site, int stage) {
  const topology::Cluster& cluster = site.network.cluster;
  const auto domain_of = [&](int index) {
    return cluster.ScaleUpDomain(site.placement[layout.RankInStage(stage, index)]);
  };
  Layout within = layout;
  within.pipeline = 1;
  const std::array<std::pair<int, int>, 4> counts_and_strides = {
      {{layout.tensor, within.Stride(Axis::kTensor)},
       {layout.context, within.Stride(Axis::kContext)},
       {layout.expert_tensor, 1},
       {layout.expert, layout.expert_tensor}}};
  const auto crossings = [&](int index) {
    return std::ranges::count_if(counts_and_strides, [&](const std::pair<int, int>& group) {
      const auto [count, stride] = group;
      const int first = index - index / stride % count * stride;
      return count > 1 && domain_of(first) != domain_of(first + (count - 1) * stride);
    });
  };
  // A group that crosses holds the last rank of some domain, and the first two are telling enough.
  int most = 0;
  for (int index = 0, ends = 0; index + 1 < layout.ranks_per_stage() && ends < 2; ++index) {
    if (domain_of(index) == domain_of(index + 1)) continue;
    ++ends;
    if (crossings(index) > crossings(most)) most = index;
  }
  return {stage, most};
}

}  // namespace

RankPaces::RankPaces(const Job& job, const RankConditions& conditions, const Site& site,
                     ExpertLoads loads)
    : layout_(job.layout()), loads_(std::move(loads)), least_({.load = loads_.Lightest()}) {
  if (!conditions.slow_ranks.empty() || !conditions.mixed.empty()) {
    ranks_.resize(layout_.ranks());
    loads_.ApplyTo(layout_, ranks_);
    conditions.SetSlowdowns(job, site.placement, {}, ranks_);
    least_.slowdown = std::ranges::min(ranks_, {}, &sim::Rank::slowdown).slowdown;
  }
  for (int stage = 0; stage < layout_.pipeline; ++stage) {
    StageRank slowest = HeaviestBeside(MostCrossing(layout_, site, stage));
    for (int index = 0; !ranks_.empty() && index < layout_.ranks_per_stage(); ++index) {
      if (const Pace pace = Of({stage, index});
          pace.slowdown > least_.slowdown && pace > Of(slowest))
        slowest.index = index;
    }
    slowest_.push_back(slowest.index);
  }
}

Pace RankPaces::Of(StageRank rank) const {
  if (ranks_.empty()) return {.load = loads_.Of(layout_, rank.stage, rank.index)};
  const sim::Rank& own = ranks_[layout_.RankInStage(rank.stage, rank.index)];
  return {own.slowdown, own.load};
}

StageRank RankPaces::HeaviestBeside(StageRank rank) const {
  if (loads_.by_stage.empty()) return rank;
  const std::vector<double>& by_place = loads_.by_stage[rank.stage];
  const int own = rank.index / layout_.expert_tensor % layout_.expert;
  const auto heaviest = static_cast<int>(std::ranges::max_element(by_place) - by_place.begin());
  if (by_place[own] < by_place[heaviest]) rank.index += (heaviest - own) * layout_.expert_tensor;
  return rank;
}

}  // namespace goodputsim::workloads
