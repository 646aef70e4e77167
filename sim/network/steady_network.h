// A network in which rates change only when flows start or end. They are solved once all the flows
// of an instant have, and each flow has one timer, for its last byte.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/engine/engine.h"
#include "sim/network/flow_system.h"
#include "sim/network/network.h"

namespace goodputsim::sim {

// For IncrementalSolver or PauseSolver.
template <typename Solver>
class SteadyNetwork final : public Network {
 public:
  // Becomes the model of `engine`. The engine and `system` must outlive the network.
  SteadyNetwork(Engine& engine, const FlowSystem& system, RateObserver observer = nullptr);
  SteadyNetwork(const SteadyNetwork&) = delete;

  void Start(RouteId route, double bytes, Bandwidth max_rate, Event drained) override;
  RouteId Start(std::span<const LinkShare> shares, double bytes, Bandwidth max_rate,
                Event drained) override;
  void Cancel(RouteId route) override;
  bool NeedsAllFlows() const override { return observer_ != nullptr; }
  CongestionReport Report(Duration until) override;

 private:
  struct Flow {
    double bytes = 0;  // Left at `since`.
    double rate = 0;   // 0 until the first solve.
    Duration since;
    Event drained;
    EventId timer{};
    bool has_timer = false;
    bool in_solver = false;  // False for a flow that takes no time.
  };

  void ScheduleNextEvents() override;
  bool Advance(int32_t subject) override;
  void Launch(RouteId route, double bytes, Bandwidth max_rate, Bandwidth solo_rate, Event drained);
  void SetTimer(RouteId route, Duration time);

  Engine& engine_;
  const FlowSystem& system_;
  RateObserver observer_;
  Solver solver_;
  std::vector<Flow> flows_;  // By route: the system's, and then those of single flows.
  bool unsolved_ = false;
};

}  // namespace goodputsim::sim
