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

// The stage's first rank on each type of accelerator.
void AddOneOfEachType(const Layout& layout, const RankConditions& conditions, const Site& site,
                      int stage, std::vector<int>& indices) {
  const std::vector<MixedAccelerators>& mixed = conditions.mixed;
  std::vector<bool> seen(mixed.size() + 1);
  for (int index = 0; !mixed.empty() && index < layout.ranks_per_stage(); ++index) {
    const AcceleratorId id = site.placement[layout.RankInStage(stage, index)];
    const auto type =
        std::ranges::find_if(mixed, [&](const auto& one) { return one.Holds(id); }) - mixed.begin();
    if (!seen[type]) indices.push_back(index);
    seen[type] = true;
  }
}

int IndexInStage(const Layout& layout, int rank) {
  const int stride = layout.Stride(Axis::kPipeline);
  return rank % stride + rank / stride / layout.pipeline * stride;
}

}  // namespace

RankPaces::RankPaces(const Job& job, const RankConditions& conditions, const Site& site,
                     ExpertLoads loads)
    : shared_(std::make_shared<Shared>(Shared{job.layout(), conditions, site.placement,
                                              std::move(loads), job.SlowDevicePace()})),
      least_({.load = shared_->loads.Lightest()}) {
  const Layout& layout = job.layout();
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    shared_->suspects.push_back({HeaviestBeside(MostCrossing(layout, site, stage)).index});
    AddOneOfEachType(layout, conditions, site, stage, shared_->suspects.back());
  }
  for (const auto& [rank, slowdown] : conditions.slow_ranks) {
    shared_->suspects[layout.StageOf(rank)].push_back(IndexInStage(layout, rank));
  }
  SetSlowdowns(job);
}

RankPaces RankPaces::For(const Job& job) const {
  RankPaces paces = *this;
  paces.SetSlowdowns(job);
  return paces;
}

void RankPaces::SetSlowdowns(const Job& job) {
  mixed_slowdowns_.clear();
  least_.slowdown = 1;
  for (const MixedAccelerators& other : shared_->conditions.mixed) {
    mixed_slowdowns_.push_back(job.SlowdownOn(other.accelerator));
    least_.slowdown = std::min(least_.slowdown, std::ranges::min(mixed_slowdowns_.back()));
  }
  slowest_.clear();
  for (int stage = 0; stage < shared_->layout.pipeline; ++stage) {
    slowest_.push_back(std::ranges::max(shared_->suspects[stage], {}, [&](int index) {
      return Of({stage, index}).slowdown;
    }));
  }
}

Pace RankPaces::Of(StageRank rank) const {
  const RankConditions& conditions = shared_->conditions;
  Pace pace = {.load = loads().Of(shared_->layout, rank.stage, rank.index)};
  if (conditions.mixed.empty() && conditions.slow_ranks.empty()) return pace;
  const int number = shared_->layout.RankInStage(rank.stage, rank.index);
  for (size_t i = 0; i < conditions.mixed.size(); ++i) {
    if (conditions.mixed[i].Holds(shared_->placement[number]))
      pace.slowdown = mixed_slowdowns_[i][rank.stage];
  }
  if (const auto slow = conditions.slow_ranks.find(number); slow != conditions.slow_ranks.end()) {
    pace.slowdown *= slow->second / std::clamp(slow->second, 1.0, shared_->device_pace);
  }
  if (pace.slowdown > 1) pace.load = std::max(pace.load, 1.0);
  return pace;
}

StageRank RankPaces::HeaviestBeside(StageRank rank) const {
  if (loads().by_stage.empty()) return rank;
  const Layout& layout = shared_->layout;
  const std::vector<double>& by_place = loads().by_stage[rank.stage];
  const int own = rank.index / layout.expert_tensor % layout.expert;
  const auto heaviest = static_cast<int>(std::ranges::max_element(by_place) - by_place.begin());
  if (by_place[own] < by_place[heaviest]) rank.index += (heaviest - own) * layout.expert_tensor;
  return rank;
}

}  // namespace goodputsim::workloads
