#include "sim/network/steady_network.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "sim/base/status.h"
#include "sim/network/incremental_solver.h"
#include "sim/network/pause_solver.h"

namespace goodputsim::sim {
namespace {

template <typename Solver>
constexpr bool kPauses = std::is_same_v<Solver, PauseSolver>;

}  // namespace

template <typename Solver>
SteadyNetwork<Solver>::SteadyNetwork(Engine& engine, const FlowSystem& system,
                                     RateObserver observer)
    : engine_(engine),
      system_(system),
      observer_(std::move(observer)),
      solver_(system),
      flows_(system.route_count()) {
  engine.Attach(*this);
}

template <typename Solver>
inline void SteadyNetwork<Solver>::SetTimer(RouteId route, Duration time) {
  Flow& flow = flows_[Index(route)];
  if (std::exchange(flow.has_timer, true)) engine_.Cancel(flow.timer);
  flow.timer = engine_.SetTimer(time, flow.drained, static_cast<int32_t>(route));
}

template <typename Solver>
inline void SteadyNetwork<Solver>::Launch(RouteId route, double bytes, Bandwidth max_rate,
                                          Bandwidth solo_rate, Event drained) {
  Flow& flow = flows_[Index(route)];
  flow.bytes = bytes;
  flow.rate = 0;
  flow.drained = drained;
  flow.in_solver = std::min(max_rate, solo_rate) != Bandwidth::Unlimited() && bytes > 0;
  if (!flow.in_solver) return SetTimer(route, engine_.now());
  if constexpr (kPauses<Solver>) {
    solver_.Add(route, max_rate, bytes);
  } else {
    solver_.Add(route, std::min(max_rate, solo_rate));
  }
  unsolved_ = true;
}

template <typename Solver>
void SteadyNetwork<Solver>::Start(RouteId route, double bytes, Bandwidth max_rate, Event drained) {
  Launch(route, bytes, max_rate, system_.solo_rate(route), drained);
}

template <typename Solver>
RouteId SteadyNetwork<Solver>::Start(std::span<const LinkShare> shares, double bytes,
                                     Bandwidth max_rate, Event drained) {
  GOODPUT_CHECK(system_.has_all_links());
  const RouteId route = solver_.AddRoute(shares);
  if (Index(route) == flows_.size()) flows_.emplace_back();
  Launch(route, bytes, max_rate, system_.SoloRateOn(shares), drained);
  return route;
}

template <typename Solver>
void SteadyNetwork<Solver>::Cancel(RouteId route) {
  const Flow& flow = flows_[Index(route)];
  GOODPUT_CHECK(flow.has_timer || flow.in_solver);
  if (flow.has_timer) engine_.Cancel(flow.timer);
  Advance(static_cast<int32_t>(route));
}

template <typename Solver>
bool SteadyNetwork<Solver>::Advance(int32_t subject) {
  const auto route = MakeId<RouteId>(subject);
  Flow& flow = flows_[Index(route)];
  flow.has_timer = false;
  if (std::exchange(flow.in_solver, false)) {
    solver_.Remove(route);
    unsolved_ = true;
    if (observer_) observer_(route, engine_.now(), Bandwidth());
  }
  if (Index(route) >= system_.route_count()) solver_.RemoveRoute(route);
  return true;
}

template <typename Solver>
void SteadyNetwork<Solver>::ScheduleNextEvents() {
  if (!std::exchange(unsolved_, false)) return;
  const Duration now = engine_.now();
  std::span<const RouteId> changed;
  if constexpr (kPauses<Solver>) {
    changed = solver_.Solve(now.seconds());
  } else {
    changed = solver_.Solve();
  }
  for (const RouteId route : changed) {
    Flow& flow = flows_[Index(route)];
    const double rate = solver_.rate(route).bytes_per_s();
    if (rate == flow.rate) continue;
    flow.bytes = std::max(0.0, flow.bytes - flow.rate * (now - flow.since).seconds());
    flow.rate = rate;
    flow.since = now;
    SetTimer(route, now + Duration::Seconds(flow.bytes / rate));
    if (observer_) observer_(route, now, Bandwidth(rate));
  }
}

template <typename Solver>
CongestionReport SteadyNetwork<Solver>::Report([[maybe_unused]] Duration until) {
  ScheduleNextEvents();
  if constexpr (kPauses<Solver>) return solver_.Report(until.seconds());
  return {};
}

template class SteadyNetwork<IncrementalSolver>;
template class SteadyNetwork<PauseSolver>;

}  // namespace goodputsim::sim
