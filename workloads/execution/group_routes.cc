#include "workloads/execution/group_routes.h"

#include "sim/base/status.h"

namespace goodputsim::workloads {

absl::StatusOr<Duration> GroupRoutes::RouteExchange(double share,
                                                    std::vector<sim::LinkShare>& payload) const {
  std::vector<double> send;
  std::vector<double> receive;
  bool leaves_island = false;
  for (int member = 0; member < members(); ++member) {
    send.push_back(share * SendFactor(member));
    receive.push_back(ReceiveFactor(member));
    leaves_island = leaves_island || LeavesIsland(0, member);
  }
  ASSIGN_OR_RETURN(const Duration wire, cluster_.RouteAllPairs(members_, send, receive, payload));
  return wire + HopOverhead(leaves_island);
}

}  // namespace goodputsim::workloads
