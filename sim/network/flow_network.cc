#include "sim/network/flow_network.h"

#include <algorithm>
#include <utility>

namespace goodputsim::sim {

FlowNetwork::FlowNetwork(const FlowSystem& system, RateObserver observer)
    : system_(system),
      observer_(std::move(observer)),
      solver_(system),
      flows_(system.route_count()) {}

void FlowNetwork::Start(RouteId route, double bytes, Bandwidth max_rate, Token token) {
  max_rate = std::min(max_rate, system_.solo_rate(route));
  if (max_rate == Bandwidth::Unlimited() || bytes <= 0) return SetAlarm(now(), token);
  flows_[Index(route)] = {.bytes = bytes, .since = now(), .token = token};
  solver_.Add(route, max_rate);
  unsolved_ = true;
}

std::optional<FlowNetwork::Token> FlowNetwork::Next() {
  std::optional<Event> event = queue_.PopDue();
  if (!event) {
    if (unsolved_) ApplyNewRates();
    if (queue_.Advance()) event = queue_.PopDue();
    if (!event) return std::nullopt;
  }
  if (event->route != kAlarm) {
    const auto route = MakeId<RouteId>(event->route);
    solver_.Remove(route);
    unsolved_ = true;
    if (observer_) observer_(route, now(), Bandwidth());
  }
  return event->token;
}

std::span<const FlowNetwork::Token> FlowNetwork::Upcoming() {
  std::array<Event, kUpcoming> room{};
  const std::span<const Event> events = queue_.Peek(room);
  std::ranges::transform(events, upcoming_.begin(), &Event::token);
  return std::span(upcoming_).first(events.size());
}

void FlowNetwork::Prefetch(std::span<const RouteId> routes) {
  for (const RouteId route : routes) {
    goodputsim::Prefetch(&flows_[Index(route)]);
    system_.Prefetch(route);
  }
  solver_.Prefetch(routes);
}

void FlowNetwork::ApplyNewRates() {
  unsolved_ = false;
  const Duration time = now();
  for (const RouteId route : solver_.Solve()) {
    Flow& flow = flows_[Index(route)];
    const double rate = solver_.rate(route).bytes_per_s();
    if (rate == flow.rate) continue;
    if (flow.rate > 0) {
      flow.bytes = std::max(0.0, flow.bytes - flow.rate * (time - flow.since).seconds());
      queue_.Cancel(flow.drained);
    }
    flow.rate = rate;
    flow.since = time;
    flow.drained = queue_.Push(time + Duration::Seconds(flow.bytes / rate),
                               {static_cast<int32_t>(route), flow.token});
    if (observer_) observer_(route, time, Bandwidth(rate));
  }
}

}  // namespace goodputsim::sim
