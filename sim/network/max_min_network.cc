#include "sim/network/max_min_network.h"

#include <algorithm>
#include <utility>

#include "sim/base/status.h"

namespace goodputsim::sim {

MaxMinNetwork::MaxMinNetwork(Engine& engine, const FlowSystem& system, RateObserver observer)
    : engine_(engine),
      system_(system),
      observer_(std::move(observer)),
      solver_(system),
      flows_(system.route_count()) {
  engine.Attach(*this);
}

inline void MaxMinNetwork::SetTimer(RouteId route, Duration time) {
  Flow& flow = flows_[Index(route)];
  if (std::exchange(flow.has_timer, true)) engine_.Cancel(flow.timer);
  flow.timer = engine_.SetTimer(time, flow.drained, static_cast<int32_t>(route));
}

inline void MaxMinNetwork::Launch(RouteId route, double bytes, Bandwidth max_rate, Event drained) {
  Flow& flow = flows_[Index(route)];
  flow.bytes = bytes;
  flow.rate = 0;
  flow.drained = drained;
  flow.in_solver = max_rate != Bandwidth::Unlimited() && bytes > 0;
  if (!flow.in_solver) return SetTimer(route, engine_.now());
  solver_.Add(route, max_rate);
  unsolved_ = true;
}

void MaxMinNetwork::Start(RouteId route, double bytes, Bandwidth max_rate, Event drained) {
  Launch(route, bytes, std::min(max_rate, system_.solo_rate(route)), drained);
}

RouteId MaxMinNetwork::Start(std::span<const LinkShare> shares, double bytes, Bandwidth max_rate,
                             Event drained) {
  GOODPUT_CHECK(system_.has_all_links());
  const RouteId route = solver_.AddRoute(shares);
  if (Index(route) == flows_.size()) flows_.emplace_back();
  for (const LinkShare& share : shares) max_rate = std::min(max_rate, system_.SoloRateOn(share));
  Launch(route, bytes, max_rate, drained);
  return route;
}

void MaxMinNetwork::Cancel(RouteId route) {
  const Flow& flow = flows_[Index(route)];
  GOODPUT_CHECK(flow.has_timer || flow.in_solver);
  if (flow.has_timer) engine_.Cancel(flow.timer);
  Advance(static_cast<int32_t>(route));
}

bool MaxMinNetwork::Advance(int32_t subject) {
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

void MaxMinNetwork::ScheduleNextEvents() {
  if (!std::exchange(unsolved_, false)) return;
  const Duration now = engine_.now();
  for (const RouteId route : solver_.Solve()) {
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

}  // namespace goodputsim::sim
