#include "workloads/execution/group_routes.h"

#include <algorithm>

#include "sim/base/status.h"

namespace goodputsim::workloads {

absl::StatusOr<GroupRoutes::Path> GroupRoutes::RouteExchange(
    double share, std::vector<sim::LinkShare>& payload) const {
  std::vector<double> send;
  std::vector<double> receive;
  for (int member = 0; member < members(); ++member) {
    send.push_back(share * SendFactor(member));
    receive.push_back(ReceiveFactor(member));
  }
  ASSIGN_OR_RETURN(const Duration wire, cluster_.RouteAllPairs(members_, send, receive, payload));
  return LongestPath(wire);
}

GroupRoutes::Path GroupRoutes::LongestPath(Duration wire) const {
  bool leaves_island = false;
  bool leaves_site = false;
  for (int member = 1; member < members(); ++member) {
    leaves_island = leaves_island || LeavesIsland(0, member);
    leaves_site = leaves_site || LeavesSite(0, member);
  }
  return PathOf(wire, leaves_island, leaves_site);
}

void GroupRoutes::Stripe(int member, size_t first, std::vector<sim::LinkShare>& payload) const {
  if (island_of_.empty()) {
    island_of_.resize(members_.size());
    for (const std::vector<int>& island : relay_.shape->islands) {
      for (const int one : island) island_of_[one] = &island;
    }
  }
  const std::vector<int>& island = *island_of_[member];
  if (island.size() < 2) return;
  double weight = 0;
  const auto take = [&](const sim::LinkShare& share) {
    const bool is_own =
        cluster_.IsScaleUp(share.link) && cluster_.SenderOf(share.link) == members_[member];
    weight += is_own ? share.weight : 0;
    return is_own;
  };
  payload.erase(
      std::remove_if(payload.begin() + static_cast<ptrdiff_t>(first), payload.end(), take),
      payload.end());
  const double each = weight / static_cast<double>(island.size() - 1);
  for (const int peer : island) {
    if (peer == member || each == 0) continue;
    GOODPUT_CHECK(cluster_.Route(members_[member], members_[peer], 0, each, payload).ok());
  }
}

}  // namespace goodputsim::workloads
