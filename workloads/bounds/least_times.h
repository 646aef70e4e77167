// The least time of a layout's transfers: the time that each takes with the network to itself.
// Sharing a link can only slow a flow, so these are lower bounds on any execution.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "sim/program/program.h"
#include "workloads/execution/execution.h"
#include "workloads/training/channels.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

// Times the transfers of any group. It holds a copy of every link, so keep one for each thread.
class GroupTimer {
 public:
  explicit GroupTimer(const Network& network);
  ~GroupTimer();

  // Zeros if the group cannot be routed, which executing it reports.
  std::vector<double> Seconds(std::span<const AcceleratorId> members,
                              std::span<const sim::Transfer> transfers);

 private:
  const Network& network_;
  std::unique_ptr<TrafficBuilder> builder_;
  size_t members_routed_ = 0;
};

// For the groups of each stage's first rank. Each time is worked out once.
class LeastTimes {
 public:
  // Only the strategy's layout and shard group matter. `placement` must outlive this.
  LeastTimes(const Strategy& strategy, std::span<const AcceleratorId> placement);

  // Works out those that are not known yet, together, since routing the group is the costly part.
  void Learn(int stage, Channel channel, std::vector<sim::Transfer> transfers, GroupTimer& timer);
  double Known(int stage, Channel channel, const sim::Transfer& transfer) const {
    return seconds_.at({stage, channel, transfer});
  }

 private:
  std::vector<AcceleratorId> MembersOf(int stage, Channel channel);

  Strategy strategy_;
  std::span<const AcceleratorId> placement_;
  std::map<Channel, std::vector<int>> first_groups_;  // As indices into a stage.
  std::map<std::tuple<int, Channel, sim::Transfer>, double> seconds_;
};

}  // namespace goodputsim::workloads
