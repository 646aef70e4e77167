#include "sim/network/flow_network.h"

#include <algorithm>
#include <utility>

namespace goodputsim::sim {

FlowNetwork::FlowNetwork(const FlowSystem& system, RateObserver observer)
    : system_(system),
      observer_(std::move(observer)),
      solver_(system),
      flows_(system.footprint_count()) {}

void FlowNetwork::Start(FootprintId footprint, double bytes, Bandwidth max_rate, Token token) {
  max_rate = std::min(max_rate, system_.solo_rate(footprint));
  if (max_rate == Bandwidth::Unlimited() || bytes <= 0) return SetAlarm(now(), token);
  flows_[Index(footprint)] = {.bytes = bytes, .since = now(), .token = token};
  solver_.Add(footprint, max_rate);
  unsolved_ = true;
}

std::optional<FlowNetwork::Token> FlowNetwork::Next() {
  std::optional<Event> event = queue_.PopDue();
  if (!event) {
    if (unsolved_) ApplyNewRates();
    if (queue_.Advance()) event = queue_.PopDue();
    if (!event) return std::nullopt;
  }
  if (event->footprint != kAlarm) {
    const auto footprint = MakeId<FootprintId>(event->footprint);
    solver_.Remove(footprint);
    unsolved_ = true;
    if (observer_) observer_(footprint, now(), Bandwidth());
  }
  return event->token;
}

std::span<const FlowNetwork::Token> FlowNetwork::Upcoming() {
  std::array<Event, kUpcoming> room{};
  const std::span<const Event> events = queue_.Peek(room);
  std::ranges::transform(events, upcoming_.begin(), &Event::token);
  return std::span(upcoming_).first(events.size());
}

void FlowNetwork::Prefetch(std::span<const FootprintId> footprints) {
  for (const FootprintId footprint : footprints) {
    goodputsim::Prefetch(&flows_[Index(footprint)]);
    system_.Prefetch(footprint);
  }
  solver_.Prefetch(footprints);
}

void FlowNetwork::ApplyNewRates() {
  unsolved_ = false;
  const Duration time = now();
  for (const FootprintId footprint : solver_.Solve()) {
    Flow& flow = flows_[Index(footprint)];
    const double rate = solver_.rate(footprint).bytes_per_s();
    if (rate == flow.rate) continue;
    if (flow.rate > 0) {
      flow.bytes = std::max(0.0, flow.bytes - flow.rate * (time - flow.since).seconds());
      queue_.Cancel(flow.drained);
    }
    flow.rate = rate;
    flow.since = time;
    flow.drained = queue_.Push(time + Duration::Seconds(flow.bytes / rate),
                               {static_cast<int32_t>(footprint), flow.token});
    if (observer_) observer_(footprint, time, Bandwidth(rate));
  }
}

}  // namespace goodputsim::sim
