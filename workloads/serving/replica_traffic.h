// How long a replica's collectives take, as the collective library runs them on its accelerators.
// They are timed once, at every power of two, with the network to themselves.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "workloads/execution/execution.h"
#include "workloads/serving/deployment.h"

namespace goodputsim::workloads {

struct TransferCurve {
  static constexpr double kSmallestBytes = 1024;

  double latency_s() const { return seconds.empty() ? 0 : seconds[0]; }
  // Beyond the latency.
  double SecondsFor(double bytes) const;

  std::vector<double> seconds;  // Empty if there is no such transfer.
  bool in_domain = true;
};

struct ReplicaTraffic {
  TransferCurve all_reduce;
  TransferCurve all_to_all;  // Only under data-parallel attention.
  TransferCurve handoffs;    // Between all stages in turn.
};

absl::StatusOr<ReplicaTraffic> TimeReplicaTraffic(const Deployment& deployment,
                                                  const Network& network,
                                                  std::span<const AcceleratorId> members);

}  // namespace goodputsim::workloads
