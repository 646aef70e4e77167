// The least times of transfers (group_times.h), for any rank of the layouts that share their
// degrees.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "workloads/bounds/group_times.h"
#include "workloads/bounds/rank_paces.h"
#include "workloads/training/channels.h"
#include "workloads/training/expert_load.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

// The one of GroupsOf that holds the stage's rank number `index`, without listing the others.
std::vector<int> GroupHolding(const Strategy& strategy, Channel channel, int index);

// Remembers what it has worked out, so it serves one thread at a time.
class LeastTimes {
 public:
  // Only the strategy's layout and shard group matter. `placement` and `groups` must outlive this.
  LeastTimes(const Strategy& strategy, std::span<const AcceleratorId> placement, ExpertLoads loads,
             KnownGroups& groups);

  GroupTimes& GroupOf(StageRank rank, Channel channel);
  // The same times as ClosedFormPrices gives. It must not outlive this.
  TransferSeconds ClosedForms();

 private:
  std::vector<StageRank> MembersOf(StageRank rank, Channel channel) const;
  // The groups of the rank's stage that span the same sites as its own.
  int SharersOf(StageRank rank, Channel channel) const;
  GroupTimes& Add(Channel channel, const std::vector<StageRank>& members, int sharers);

  Strategy strategy_;
  std::span<const AcceleratorId> placement_;
  ExpertLoads loads_;
  KnownGroups& groups_;
  std::map<StageRank, std::array<GroupTimes*, kChannelCount>> by_rank_;
  std::array<GroupTimes*, kChannelCount> representatives_{};
};

// The times of one rank's transfers.
struct RankTimes {
  double operator()(Channel channel, const sim::Transfer& transfer) {
    GroupTimes*& group = groups[Index(channel)];
    if (group == nullptr) group = &times.GroupOf(rank, channel);
    return group->LeastSeconds(transfer, timer);
  }

  LeastTimes& times;
  GroupTimer& timer;
  StageRank rank;
  std::array<GroupTimes*, kChannelCount> groups{};
};

}  // namespace goodputsim::workloads
