// The steady rates of a lossless fabric without congestion control, kept up to date as flows come
// and go.
//
// A port is a pair of links at a switch: one in, one out. While its connections have less in flight
// than the switch holds for it, their windows slow them, and each claims a share of the outgoing
// link as under max-min. Beyond that the port is full. It then makes one claim, however many flows
// it has, and is kept to its share by pausing the incoming link. That slows all of that link's
// claims alike, also those bound elsewhere, and their ports pause the links before it in turn.
//
//   a, b --[in 1]--> switch --[out, 40]-->     The ports get 20 each, so a and b get 10 and c 20.
//      c --[in 2]-->                           A flow v on `in 1` that turns off gets 10 as well.
//
// Each link has a level: the rate that it allows to a claim. It is the lower of where its capacity
// runs out and where its full ports keep to their shares. A sweep updates levels from the receivers
// back to the senders, and then the rates. Sweeps repeat until no rate moves by kTolerance. In
// rare tangles of ports they never would, and rates are then only lowered until they fit.
//
// On random trees, under one state in 1,000 stays low, by up to a quarter. The time that buffers
// take to fill is left out, and so are deadlocks.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "sim/base/units.h"
#include "sim/network/congestion.h"
#include "sim/network/fill_level.h"
#include "sim/network/flow_system.h"
#include "sim/network/tally.h"

namespace goodputsim::sim {

class PauseSolver {
 public:
  static constexpr double kTolerance = 1e-3;

  // `system` has a model of congestion, and must outlive the solver.
  explicit PauseSolver(const FlowSystem& system);

  // A route besides the system's: one path in order, with no window. It takes the id of a removed
  // one, or the next.
  RouteId AddRoute(std::span<const LinkShare> path);
  void RemoveRoute(RouteId route) { free_routes_.push_back(route); }

  // A flow is known by its route. It has no more than `bytes` in flight.
  void Add(RouteId flow, Bandwidth max_rate, double bytes);
  void Remove(RouteId flow);
  // Returns the flows that were added, or whose rate may have changed, since the last call.
  std::span<const RouteId> Solve(double now_s);
  Bandwidth rate(RouteId flow) const { return Bandwidth(flows_[Index(flow)].rate); }

  CongestionReport Report(double until_s) const;

 private:
  static constexpr int32_t kNone = -1;
  static constexpr double kOpen = __builtin_inf();

  // A route's weight on a link, or the part of it that comes through one port.
  struct Crossing {
    int32_t link;
    int32_t port;
    double weight;
  };
  struct User {
    int32_t flow;
    int32_t port;
    double weight;
  };
  struct Port {
    int32_t from;
    int32_t to;
    double buffer_bytes;
    // Of its running flows.
    int32_t flows = 0;
    double weight = 0;
    double held_bytes = 0;
    double load = 0;
    bool full = false;
    double claim = 0;
    double pause_level = kOpen;  // What it allows to a claim on `from`.
    // For one update: the largest claim on `from` that feeds it, and what it would take.
    double top = 0;
    double demand = 0;
    bool fed = false;  // By a claim that the level of `from` holds back.
    int64_t updated_in = -1;
    // A level that swings to and fro within a solve moves by ever less of what it should.
    double last_move = 0;
    double damping = 1;
    int64_t damped_in = -1;
  };
  struct alignas(64) LinkState {
    double capacity = 0;
    double load = 0;
    double level = kOpen;
    absl::InlinedVector<User, 4> users;
    int32_t paused_by = kNone;  // The port that sets its level.
    int16_t depth = 0;          // The most ports in a row that follow it.
    bool stale = false;
    bool noted = false;
  };
  struct Flow {
    double rate = 0;
    double max_rate = 0;
    uint32_t first_crossing = 0;  // They are sorted by link.
    uint32_t crossings = 0;
    int32_t bottleneck = kNone;
    bool stale = false;
    bool changed = false;
    double in_flight_bytes = 0;
    double window_bytes = 0;
    double source_rate = 0;
    double solo_rate = 0;
  };

  std::span<const Crossing> CrossingsOf(const Flow& flow) const {
    return {crossings_.data() + flow.first_crossing, flow.crossings};
  }
  std::span<const Crossing> CrossingsOn(const Flow& flow, int32_t link) const;
  bool IsFull(int32_t port) const { return port != kNone && ports_[port].full; }
  void SetCrossings(std::span<const LinkShare> shares, std::span<const Turn> turns, Flow& flow);
  int32_t PortOf(LinkId from, LinkId to);
  void Deepen(int32_t link, int depth);
  void Occupy(const Crossing& crossing, const Flow& flow, int sign);

  void MarkLink(int32_t link);
  void MarkFlow(int32_t flow);
  void MarkChanged(int32_t flow);
  // Whether it sets the level of its incoming link.
  bool Binds(const Port& port) const;
  void ListClaims(int32_t link);
  void UpdateLevel(int32_t link);
  void UpdatePort(int32_t index, double level);
  void SetPauseLevel(int32_t index, double level);
  void UpdateRate(int32_t flow);
  void Sweep();
  // The link that is full, for one that it pauses.
  int32_t RootOf(int32_t link) const;
  void Account(double now_s);

  const FlowSystem& system_;
  std::vector<LinkState> links_;
  std::vector<Flow> flows_;
  std::vector<Crossing> crossings_;
  std::vector<Port> ports_;
  absl::flat_hash_map<std::pair<LinkId, LinkId>, int32_t> port_numbers_;
  std::vector<std::vector<int32_t>> ports_into_;     // By link.
  std::vector<std::vector<int32_t>> pausing_ports_;  // By the link that they pause.
  std::vector<RouteId> free_routes_;

  std::vector<std::vector<int32_t>> stale_links_;  // By depth.
  size_t stale_count_ = 0;
  std::vector<int32_t> taken_;
  std::vector<int32_t> stale_flows_;
  std::vector<RouteId> changed_;
  std::vector<RouteId> reported_;
  std::vector<int32_t> noted_links_;  // Those that are or were paused, in this solve.
  std::vector<Claim> claims_;
  std::vector<int32_t> full_ports_;
  int64_t updates_ = 0;
  int64_t solves_ = 0;
  bool falling_only_ = false;

  Tally paused_;
  Tally lost_;
};

}  // namespace goodputsim::sim
