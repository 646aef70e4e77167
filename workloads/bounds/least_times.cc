#include "workloads/bounds/least_times.h"

#include <algorithm>
#include <set>
#include <utility>

namespace goodputsim::workloads {
namespace {

// The `count` ranks, `stride` apart, among which `index` is.
std::vector<int> ProgressionHolding(int index, int count, int stride) {
  std::vector<int> group(count);
  const int first = index - index / stride % count * stride;
  for (int i = 0; i < count; ++i) group[i] = first + i * stride;
  return group;
}

std::vector<int> PeersHolding(const Strategy& strategy, const Layout& stage, Channel channel,
                              int index) {
  std::vector<int> peers = stage.PeerOffsets();
  const int in_site = stage.ranks() / stage.sites;
  const int first = index / in_site * in_site +
                    stage.Coordinate(index, Axis::kTensor) * stage.Stride(Axis::kTensor);
  const auto own = static_cast<int>(std::ranges::find(peers, index - first) - peers.begin());
  const int shards = strategy.shards();
  std::vector<int> group = channel == Channel::kShard
                               ? ProgressionHolding(own, shards, 1)
                               : ProgressionHolding(own, stage.peers() / shards, shards);
  for (int& member : group) member = first + peers[member];
  return group;
}

}  // namespace

std::vector<int> GroupHolding(const Strategy& strategy, Channel channel, int index) {
  Layout stage = strategy.layout;
  stage.pipeline = 1;
  switch (channel) {
    case Channel::kTensor:
      return ProgressionHolding(index, stage.tensor, stage.Stride(Axis::kTensor));
    case Channel::kContext:
      return ProgressionHolding(index, stage.context, stage.Stride(Axis::kContext));
    case Channel::kExpertTensor:
      return ProgressionHolding(index, stage.expert_tensor, 1);
    case Channel::kExpert:
      return ProgressionHolding(index, stage.expert, stage.expert_tensor);
    case Channel::kExpertShard:
      return ProgressionHolding(index, stage.expert_peers(), stage.expert * stage.expert_tensor);
    default:
      return PeersHolding(strategy, stage, channel, index);
  }
}

LeastTimes::LeastTimes(const Strategy& strategy, std::span<const AcceleratorId> placement,
                       ExpertLoads loads, KnownGroups& groups)
    : strategy_(strategy), placement_(placement), loads_(std::move(loads)), groups_(groups) {}

GroupTimes& LeastTimes::Add(Channel channel, const std::vector<StageRank>& members, int sharers) {
  const Layout& layout = strategy_.layout;
  std::vector<AcceleratorId> accelerators;
  std::vector<double> loads;
  accelerators.reserve(members.size());
  for (const auto& [stage, index] : members) {
    accelerators.push_back(placement_[layout.RankInStage(stage, index)]);
    // Only exchanges of tokens are skewed.
    if (channel == Channel::kExpert) loads.push_back(loads_.Of(layout, stage, index));
  }
  return groups_.Of(std::move(accelerators), std::move(loads), sharers);
}

std::vector<StageRank> LeastTimes::MembersOf(StageRank rank, Channel channel) const {
  std::vector<StageRank> members;
  if (IsWithinStage(channel)) {
    for (const int index : GroupHolding(strategy_, channel, rank.index)) {
      members.push_back({rank.stage, index});
    }
  } else {
    members = {rank, {PartnerStage(strategy_, channel, rank.stage), rank.index}};
    if (!IsPipeline(channel)) std::ranges::sort(members);
  }
  return members;
}

int LeastTimes::SharersOf(StageRank rank, Channel channel) const {
  if (!groups_.in_step() || groups_.cluster().spec().sites.count == 1) return 1;
  const Layout& layout = strategy_.layout;
  const auto sites_of = [&](const std::vector<StageRank>& members) {
    std::set<int> sites;
    for (const auto& [stage, index] : members)
      sites.insert(groups_.cluster().SiteOf(placement_[layout.RankInStage(stage, index)]));
    return sites;
  };
  const std::set<int> own = sites_of(MembersOf(rank, channel));
  if (own.size() == 1) return 1;
  int sharers = 0;
  std::vector<bool> seen(layout.ranks_per_stage());
  for (int index = 0; index < layout.ranks_per_stage(); ++index) {
    if (seen[index]) continue;
    const std::vector<StageRank> members = MembersOf({rank.stage, index}, channel);
    for (const StageRank member : members) seen[member.index] = true;
    if (sites_of(members) == own) ++sharers;
  }
  return sharers;
}

GroupTimes& LeastTimes::GroupOf(StageRank rank, Channel channel) {
  GroupTimes*& group = by_rank_[rank][Index(channel)];
  if (group == nullptr) group = &Add(channel, MembersOf(rank, channel), SharersOf(rank, channel));
  return *group;
}

TransferSeconds LeastTimes::ClosedForms() {
  return [this](Channel channel, const sim::Transfer& transfer) {
    GroupTimes*& group = representatives_[Index(channel)];
    if (group == nullptr) {
      const int first = IsWithinStage(channel) ? 0 : RepresentativeGroup(strategy_, channel)[0];
      group = &GroupOf({strategy_.layout.StageOf(first), 0}, channel);
    }
    return group->ClosedForm(transfer);
  };
}

}  // namespace goodputsim::workloads
