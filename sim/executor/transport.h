// Carries out transfers as timers and flows, one transfer at a time for each group.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/units.h"
#include "sim/engine/engine.h"
#include "sim/network/network.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

class Transport {
 public:
  // The kinds of its events, for a group or a connection. Kinds from kEventKinds on are free.
  enum Kind : int32_t {
    kLatencyOver,
    kPhaseDrained,
    kMessageDrained,
    kMessageArrived,
    kBackgroundDrained,  // At the end of time.
    kEventKinds
  };

  // `network` holds the system of `traffic`. All three must outlive the transport, which starts
  // the background flows.
  Transport(const Traffic& traffic, Engine& engine, Network& network);

  Duration now() const { return engine_.now(); }
  int64_t flows() const { return flows_; }
  // Whether no transfer is under way. The background flows may still be.
  bool idle() const { return under_way_ == 0; }

  struct Begun {
    Duration uncontended;
    // The time of a transfer that shares no link with other traffic. It is then not simulated.
    std::optional<Duration> fixed_time;
  };
  // Runs the group's transfer from `start`, which is now or later.
  Begun Begin(uint32_t group, int32_t transfer, Duration start);

  // Sets `finished` to the group whose transfer the event ends, if any. (Returning it is slower.)
  void Handle(Event event, std::optional<uint32_t>& finished);

 private:
  // A group's latest transfer. Repeating one of a single phase reads only this cache line.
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
    Duration free_at;  // When the last message has left, on a connection that shares no link.
  };

  // Whether the phase shares no link with other traffic, and need not enter the network.
  bool IsPrivate(const Phase& phase) const {
    return !all_flows_ && traffic_.system.shares(phase.route).empty();
  }
  // Each returns whether the group's transfer has ended.
  bool OnPhaseDrained(uint32_t group);
  bool OnMessageArrived(uint32_t connection);
  void SendWhatIsReady(uint32_t connection);

  const Traffic& traffic_;
  Engine& engine_;
  Network& network_;
  const bool all_flows_;
  std::vector<std::optional<Duration>> fixed_time_;  // By transfer.
  std::vector<Progress> groups_;
  std::vector<ConnectionState> connections_;
  // The connections that have connection c as an input: dependants_ from dependant_begin_[c] on.
  std::vector<uint32_t> dependant_begin_;
  std::vector<uint32_t> dependants_;
  int64_t flows_ = 0;
  int64_t under_way_ = 0;
};

}  // namespace goodputsim::sim
