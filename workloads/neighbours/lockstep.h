// Which ranks and groups of a job can stand for one another, whoever its neighbours are.
//
// Ranks are alike if they have the same program and speed, and their groups are alike. Groups are
// alike if their members are, and they carry the same transfers at the same pace between the same
// nodes or, under ECMP, over the same cables. Such groups' flows become one, with the weights of
// all, and the slowest sets its rate. Unlike sim/executor/folding.h, this also lets groups on other
// nodes pass as alike if they are busy for very little of the step, as a pipeline's pairs often
// are.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "sim/executor/colouring.h"
#include "workloads/execution/execution.h"
#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

struct Lockstep {
  // Everything stands only for itself.
  static Lockstep None(const sim::Workload& workload);

  sim::Partition ranks;
  sim::Partition groups;
};

// `routed` has all the cluster's links.
Lockstep FindLockstep(const sim::Workload& workload, const RoutedTraffic& routed,
                      std::span<const AcceleratorId> placement, const SharedFabric& fabric);

// Calls visit(phase, times) for all that a group sends in a step.
template <typename Visit>
void ForEachFlow(const sim::Workload& workload, const sim::Usage& usage,
                 const sim::Traffic& traffic, size_t group, Visit visit) {
  for (const auto [transfer, count] : PostsOf(workload, usage, group)) {
    const sim::RoutedTransfer& routed = traffic.TransferOf(group, transfer);
    for (const sim::Phase& phase : routed.phases.Of(traffic.phases)) visit(phase, count);
    for (const sim::Connection& connection : routed.connections.Of(traffic.connections))
      visit(connection.message, count * connection.messages);
  }
}

// For hashing a time. Mostly equal for times within a thousandth, as those are that differ by a
// hop.
inline int64_t PaceBits(double seconds) {
  return seconds > 0 ? std::llround(1000 * std::log(seconds)) : INT64_MIN;
}

// The time for which the longest stream computes: no step is shorter.
double LeastStepSeconds(const sim::Workload& workload);

}  // namespace goodputsim::workloads
