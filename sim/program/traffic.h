// What a workload's transfers do to the network: each transfer of each group, laid onto links.
//
// A streamed transfer is a few phases, one after another, each a single flow that stands for many
// messages. A per-message transfer has one empty phase, for its overhead, and then connections.
// Each sends its messages in turn, as the messages that they depend on arrive.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/flow_system.h"

namespace goodputsim::sim {

// A half-open run of indices into one of Traffic's arrays.
struct Range {
  template <typename T>
  std::span<const T> Of(const std::vector<T>& items) const {
    return {items.data() + begin, items.data() + end};
  }
  bool empty() const { return begin == end; }
  uint32_t size() const { return end - begin; }
  Range MovedBy(uint32_t offset) const { return {begin + offset, end + offset}; }

  uint32_t begin = 0;
  uint32_t end = 0;
};

// Waits out `latency`, then drains `bytes` over the route.
struct Phase {
  RouteId route{};
  double bytes = 0;
  Duration latency;
  Bandwidth max_rate = Bandwidth::Unlimited();
};

// Message k of a connection, counted from 0, needs the first k + `lead` messages of `connection`,
// or all of them if there are fewer.
struct Input {
  static constexpr int32_t kPreviousRound = 0;  // A ring. With c chunks to a round, 1 - c.
  static constexpr int32_t kSameChunk = 1;      // A pipeline.
  static constexpr int32_t kAll = 1 << 30;

  uint32_t connection;
  int32_t lead;
};

struct Connection {
  // Here the latency follows the bytes: the next message can leave while this one is in flight.
  Phase message;
  int32_t messages = 1;
  Range inputs;
};

struct RoutedTransfer {
  int32_t transfer = 0;  // In Workload::transfers. Of equal entries, the first.
  Range phases;
  Range connections;
  Duration uncontended;  // With the network to itself.
};

// No two groups or connections share a route, so each route carries one flow at a time.
struct Traffic {
  // How long the phase's bytes take with the network to themselves.
  Duration SoloTime(const Phase& phase) const {
    const Bandwidth rate = std::min(phase.max_rate, system.solo_rate(phase.route));
    return Duration::Seconds(phase.bytes / rate.bytes_per_s());
  }
  // The transfer's time, if it shares no link with other traffic.
  std::optional<Duration> FixedTime(const RoutedTransfer& routed) const;
  // Whether the shortcuts that merge flows hold: folding, tiles and the bundles of gangs.
  bool MayMerge() const {
    return system.congestion().model == Congestion::Model::kNone && background.empty();
  }
  // The group must carry it.
  const RoutedTransfer& TransferOf(size_t group, int32_t transfer) const;

  FlowSystem system;
  std::vector<Range> group_transfers;  // By group; a group's transfers are sorted by transfer.
  std::vector<RoutedTransfer> transfers;
  std::vector<Phase> phases;
  std::vector<Connection> connections;
  std::vector<Input> inputs;
  std::vector<Phase> background;  // Flows of no group, which run for as long as the workload does.
};

// The index that the next item of `items` will have.
template <typename T>
uint32_t NextIndex(const std::vector<T>& items) {
  return static_cast<uint32_t>(items.size());
}

}  // namespace goodputsim::sim
