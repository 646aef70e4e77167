// Flows in time: each drains at its max-min fair rate, and rates are solved once per instant.
//
//   FlowNetwork network(system);
//   network.Start(route, 1e9, Bandwidth::Unlimited(), /*token=*/7);
//   while (std::optional<FlowNetwork::Token> token = network.Next()) Done(*token, network.now());
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/engine/event_queue.h"
#include "sim/network/flow_system.h"
#include "sim/network/incremental_solver.h"

namespace goodputsim::sim {

class FlowNetwork {
 public:
  using Token = uint32_t;  // The caller's name for a flow or an alarm.
  using RateObserver = std::function<void(RouteId, Duration, Bandwidth)>;

  // `system` must outlive the network. `observer`, if any, is told of every change of a rate.
  explicit FlowNetwork(const FlowSystem& system, RateObserver observer = nullptr);

  Duration now() const { return queue_.now(); }

  // Starts a flow now, on a route that carries none. `bytes` is what crosses a link of
  // weight 1.
  void Start(RouteId route, double bytes, Bandwidth max_rate, Token token);
  void SetAlarm(Duration time, Token token) { queue_.Push(time, {kAlarm, token}); }

  // Runs to the next flow that drains or alarm that rings. Empty when nothing is left.
  std::optional<Token> Next();

  // The tokens that Next will probably return first, valid until the next call.
  static constexpr size_t kUpcoming = 16;
  std::span<const Token> Upcoming();
  // Fetches into the cache what starting or ending these flows will read.
  void Prefetch(std::span<const RouteId> routes);

 private:
  static constexpr int32_t kAlarm = -1;

  struct Event {
    int32_t route;
    Token token;
  };
  struct alignas(32) Flow {
    double bytes = 0;  // Left at `since`.
    double rate = 0;   // 0 until the first solve.
    Duration since;
    EventId drained{};
    Token token = 0;
  };

  void ApplyNewRates();

  const FlowSystem& system_;
  RateObserver observer_;
  IncrementalSolver solver_;
  EventQueue<Event> queue_;
  std::vector<Flow> flows_;
  std::array<Token, kUpcoming> upcoming_{};
  bool unsolved_ = false;
};

}  // namespace goodputsim::sim
