#include "sim/program/traffic.h"

#include "sim/base/status.h"

namespace goodputsim::sim {

std::optional<Duration> Traffic::FixedTime(const RoutedTransfer& routed) const {
  if (!routed.connections.empty()) return std::nullopt;
  Duration time;
  for (const Phase& phase : routed.phases.Of(phases)) {
    if (!system.shares(phase.route).empty()) return std::nullopt;
    time += phase.latency + SoloTime(phase);
  }
  return time;
}

const RoutedTransfer& Traffic::TransferOf(size_t group, int32_t transfer) const {
  const auto carried = group_transfers[group].Of(transfers);
  const auto routed = std::ranges::lower_bound(carried, transfer, {}, &RoutedTransfer::transfer);
  GOODPUT_CHECK(routed != carried.end() && routed->transfer == transfer);
  return *routed;
}

}  // namespace goodputsim::sim
