// Carries out transfers on the flow network, one at a time for each group.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/prefetch.h"
#include "sim/base/units.h"
#include "sim/network/flow_network.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

class Transport {
 public:
  // With an observer every flow goes through the network, so that it sees them all.
  Transport(const Traffic& traffic, FlowNetwork::RateObserver observer);

  Duration now() const { return network_.now(); }
  int64_t flows() const { return flows_; }

  struct Begun {
    Duration uncontended;
    // The time of a transfer that shares no link with other traffic. It is then not simulated.
    std::optional<Duration> fixed_time;
  };
  // Runs the group's transfer from `start`, which is now or later.
  Begun Begin(uint32_t group, int32_t transfer, Duration start);

  // Handles one event of the network. False if there is none. If the event ends a group's transfer,
  // `finished` is set to that group.
  bool Step(std::optional<uint32_t>& finished);

  // Fetches into the cache what the next events will read. Returns the groups that they may finish.
  std::span<const uint32_t> PrefetchUpcoming();
  void Prefetch(uint32_t group) const { goodputsim::Prefetch(&groups_[group]); }

 private:
  enum class Signal : uint32_t { kLatencyOver, kPhaseDrained, kMessageDrained, kMessageArrived };
  static constexpr int kSignalBits = 2;
  static FlowNetwork::Token TokenOf(Signal signal, uint32_t index) {
    return index << kSignalBits | static_cast<uint32_t>(signal);
  }
  static Signal SignalOf(FlowNetwork::Token token) {
    return static_cast<Signal>(token % (1U << kSignalBits));
  }

  // One cache line with all that a transfer of one phase needs, also to run again.
  struct alignas(64) Progress {
    Phase current;
    Duration uncontended;
    int32_t transfer = 0;
    uint32_t routed = 0;
    uint32_t phase = 0;
    uint32_t open_connections = 0;
    bool one_phase = false;
  };
  struct ConnectionState {
    uint32_t group = 0;
    int32_t sent = 0;
    int32_t arrived = 0;
    bool draining = false;
    Duration free_at;  // For a connection that shares no link.
  };

  bool IsPrivate(const Phase& phase) const;
  Duration SoloTime(const Phase& phase) const;
  // Each returns whether the group's transfer has ended.
  bool OnPhaseDrained(uint32_t group);
  bool OnMessageArrived(uint32_t connection);
  void SendWhatIsReady(uint32_t connection);

  const Traffic& traffic_;
  const bool observed_;
  FlowNetwork network_;
  std::vector<std::optional<Duration>> fixed_time_;  // By transfer.
  std::vector<Progress> groups_;
  std::vector<ConnectionState> connections_;
  // The connections that have connection c as an input: dependants_ from dependant_begin_[c] on.
  std::vector<uint32_t> dependant_begin_;
  std::vector<uint32_t> dependants_;
  std::vector<RouteId> upcoming_routes_;
  std::vector<uint32_t> upcoming_groups_;
  int64_t flows_ = 0;
};

}  // namespace goodputsim::sim
