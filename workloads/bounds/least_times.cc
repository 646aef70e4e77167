#include "workloads/bounds/least_times.h"

#include <algorithm>
#include <utility>

#include "workloads/execution/traffic_builder.h"

namespace goodputsim::workloads {
namespace {

// A planner keeps all that it has planned, so it is replaced after this many members.
constexpr size_t kMembersPerPlanner = 1 << 16;

}  // namespace

GroupTimer::GroupTimer(const Network& network) : network_(network) {}
GroupTimer::~GroupTimer() = default;

std::vector<double> GroupTimer::Seconds(std::span<const AcceleratorId> members,
                                        std::span<const sim::Transfer> transfers) {
  if (builder_ == nullptr || members_routed_ > kMembersPerPlanner) {
    builder_ =
        std::make_unique<TrafficBuilder>(network_.cluster, network_.library, /*per_message=*/false);
    members_routed_ = 0;
  }
  members_routed_ += members.size();
  const std::vector<double> loads(members.size(), 1);
  std::vector<sim::PortUsage::Posts> posts;
  posts.reserve(transfers.size());
  for (int32_t i = 0; i < std::ssize(transfers); ++i) posts.push_back({i, 1});
  std::vector<double> seconds(transfers.size());
  const size_t first = builder_->traffic().transfers.size();
  if (!builder_->AddGroup({members, loads, transfers, posts}).ok()) return seconds;
  for (const sim::RoutedTransfer& routed :
       std::span(builder_->traffic().transfers).subspan(first)) {
    seconds[routed.transfer] = routed.uncontended.seconds();
  }
  return seconds;
}

LeastTimes::LeastTimes(const Strategy& strategy, std::span<const AcceleratorId> placement)
    : strategy_(strategy), placement_(placement) {}

std::vector<AcceleratorId> LeastTimes::MembersOf(int stage, Channel channel) {
  const Layout& layout = strategy_.layout;
  if (!IsWithinStage(channel)) {
    int partner = PartnerStage(strategy_, channel, stage);
    if (!IsPipeline(channel) && partner < stage) std::swap(stage, partner);
    return {placement_[layout.RankInStage(stage, 0)], placement_[layout.RankInStage(partner, 0)]};
  }
  std::vector<int>& group = first_groups_[channel];
  if (group.empty()) {
    const StageGroups groups = GroupsOf(strategy_, channel);
    group.assign(groups.indices.begin(), groups.indices.begin() + static_cast<int>(groups.size));
  }
  std::vector<AcceleratorId> members;
  members.reserve(group.size());
  for (const int index : group) members.push_back(placement_[layout.RankInStage(stage, index)]);
  return members;
}

void LeastTimes::Learn(int stage, Channel channel, std::vector<sim::Transfer> transfers,
                       GroupTimer& timer) {
  std::erase_if(transfers, [&](const sim::Transfer& transfer) {
    return !seconds_.try_emplace({stage, channel, transfer}, 0).second;
  });
  if (transfers.empty()) return;
  const std::vector<double> seconds = timer.Seconds(MembersOf(stage, channel), transfers);
  for (size_t i = 0; i < transfers.size(); ++i)
    seconds_[{stage, channel, transfers[i]}] = seconds[i];
}

}  // namespace goodputsim::workloads
