#include "sim/network/dcqcn_network.h"

#include <algorithm>
#include <utility>

#include "sim/base/status.h"

namespace goodputsim::sim {
namespace {

constexpr double kMemoriesToSettle = 10;
constexpr double kLongestSettlingSeconds = 10;
constexpr double kOverload = 1 + 1e-6;
constexpr double kNoLimit = __builtin_inf();

// The same routes, for which the links with a queue never fill.
FlowSystem WithoutQueues(const FlowSystem& system) {
  FlowSystem hosts(system.links(), nullptr);
  std::vector<LinkShare> shares;
  for (size_t f = 0; f < system.route_count(); ++f) {
    shares.clear();
    for (const LinkShare& share : system.shares(MakeId<RouteId>(f))) {
      if (!system.links()[Index(share.link)].leaves_switch) shares.push_back(share);
    }
    hosts.Add(shares, static_cast<int32_t>(f));
  }
  return hosts;
}

double ChanceOfMark(const DcqcnSettings& settings, double queue_bytes) {
  if (queue_bytes > settings.max_queue_bytes) return 1;
  return settings.max_probability * std::max(0.0, queue_bytes - settings.min_queue_bytes) /
         (settings.max_queue_bytes - settings.min_queue_bytes);
}

}  // namespace

double DcqcnNetwork::Queue::BytesAt(Duration time) const {
  return std::max(0.0, bytes + (offered - capacity) * (time - since).seconds());
}

DcqcnNetwork::DcqcnNetwork(Engine& engine, const FlowSystem& system, RateObserver observer)
    : engine_(engine),
      system_(system),
      settings_(system.congestion().dcqcn),
      observer_(std::move(observer)),
      tick_(Duration::Seconds(settings_.feedback_s / DcqcnSender::kTicksOfFeedback)),
      memory_(Duration::Seconds(settings_.alpha_period_s / settings_.gain)),
      settling_s_(kMemoriesToSettle * memory_.seconds()),
      hosts_(WithoutQueues(system)),
      shares_(system),
      queues_(system.links().size()),
      flows_(system.route_count()) {
  for (size_t l = 0; l < queues_.size(); ++l) {
    queues_[l].capacity = system.links()[l].capacity.bytes_per_s();
    queues_[l].cables = system.links()[l].cables;
  }
  for (size_t f = 0; f < flows_.size(); ++f) {
    const auto route = MakeId<RouteId>(f);
    SetQueues(system.shares(route), flows_[f]);
    flows_[f].solo_rate = system.solo_rate(route).bytes_per_s();
    flows_[f].source_rate = system.source_rate(route).bytes_per_s();
    flows_[f].window_bytes = system.window_bytes(route);
  }
  engine.Attach(*this);
}

void DcqcnNetwork::SetQueues(std::span<const LinkShare> shares, Flow& flow) const {
  flow.queues.clear();
  for (const LinkShare& share : shares) {
    const Link& link = system_.links()[Index(share.link)];
    if (link.leaves_switch && link.can_bind) flow.queues.push_back(share);
  }
}

void DcqcnNetwork::SetTimer(RouteId route, Duration time) {
  Flow& flow = flows_[Index(route)];
  if (std::exchange(flow.has_timer, true)) engine_.Cancel(flow.timer);
  flow.timer = engine_.SetTimer(time, flow.drained, static_cast<int32_t>(route));
}

void DcqcnNetwork::Start(RouteId route, double bytes, Bandwidth max_rate, Event drained) {
  if (bytes < kEndlessBytes) SettleStreams();
  Flow& flow = flows_[Index(route)];
  const double line_rate = flow.source_rate == kNoLimit ? flow.solo_rate : flow.source_rate;
  flow.max_rate = std::min(max_rate.bytes_per_s(), line_rate);
  flow.bytes = bytes;
  flow.drained = drained;
  flow.in_solvers = flow.max_rate != kNoLimit && bytes > 0;
  flow.state = flow.in_solvers ? Flow::State::kSending : Flow::State::kQueued;
  if (!flow.in_solvers) return SetTimer(route, engine_.now());
  // A connection that has hardly paused keeps what it has learnt.
  if (flow.sender.line_rate() != line_rate || engine_.now() - flow.since > memory_.Scaled(0.1))
    flow.sender = DcqcnSender(line_rate);
  flow.since = engine_.now();
  flow.ceiling = 0;
  for (const LinkShare& share : flow.queues)
    queues_[Index(share.link)].flows.push_back(static_cast<int32_t>(route));
  if (bytes >= kEndlessBytes) new_streams_.push_back(route);
  const double climb_s = line_rate / settings_.increase_bytes_per_s * settings_.timer_s;
  settling_s_ = std::min(std::max(settling_s_, climb_s), kLongestSettlingSeconds);
  hosts_.Add(route, Bandwidth(flow.max_rate));
  shares_.Add(route, Bandwidth(std::min(flow.max_rate, flow.solo_rate)));
  unsolved_ = true;
}

RouteId DcqcnNetwork::Start(std::span<const LinkShare> shares, double bytes, Bandwidth max_rate,
                            Event drained) {
  GOODPUT_CHECK(system_.has_all_links());
  // Both solvers give out the same ids, since their routes are of the same sizes.
  const RouteId route = shares_.AddRoute(shares);
  std::vector<LinkShare> at_hosts(shares.begin(), shares.end());
  if (Index(route) == flows_.size()) flows_.emplace_back();
  Flow& flow = flows_[Index(route)];
  flow.sender = {};
  flow.window_bytes = kNoLimit;
  flow.source_rate = system_.SourceRateOn(shares).bytes_per_s();
  flow.solo_rate = system_.SoloRateOn(shares).bytes_per_s();
  for (LinkShare& share : at_hosts) {
    if (system_.links()[Index(share.link)].leaves_switch) share.weight = 1e-30;
  }
  GOODPUT_CHECK(hosts_.AddRoute(at_hosts) == route);
  SetQueues(shares, flow);
  Start(route, bytes, max_rate, drained);
  return route;
}

void DcqcnNetwork::SetRate(RouteId route, double rate) {
  Flow& flow = flows_[Index(route)];
  if (rate == flow.rate) return;
  const Duration now = engine_.now();
  for (const LinkShare& share : flow.queues) {
    Queue& queue = queues_[Index(share.link)];
    queue.bytes = queue.BytesAt(now);
    queue.peak_bytes = std::max(queue.peak_bytes, queue.bytes);
    queue.since = now;
    queue.offered += share.weight * (rate - flow.rate);
    if (queue.offered > queue.capacity * kOverload && !std::exchange(queue.watched, true))
      watched_.push_back(static_cast<int32_t>(share.link));
  }
  flow.bytes = std::max(0.0, flow.bytes - flow.rate * (now - flow.since).seconds());
  flow.since = now;
  flow.rate = rate;
  if (observer_) observer_(route, now, Bandwidth(rate));
  if (rate == 0) return;
  // The next tick sets the rate again.
  const Duration left = Duration::Seconds(flow.bytes / rate);
  if (!flow.controlled || settled_ || left <= tick_) return SetTimer(route, now + left);
  if (std::exchange(flow.has_timer, false)) engine_.Cancel(flow.timer);
}

void DcqcnNetwork::Stop(RouteId route) {
  Flow& flow = flows_[Index(route)];
  if (!std::exchange(flow.in_solvers, false)) return;
  SetRate(route, 0);
  for (const LinkShare& share : flow.queues) {
    Queue& queue = queues_[Index(share.link)];
    *std::ranges::find(queue.flows, static_cast<int32_t>(route)) = queue.flows.back();
    queue.flows.pop_back();
    if (queue.flows.empty()) queue.offered = 0;
  }
  hosts_.Remove(route);
  shares_.Remove(route);
  lost_.Set(Index(route), engine_.now().seconds(), 0, -1);
  unsolved_ = true;
}

void DcqcnNetwork::Cancel(RouteId route) {
  Flow& flow = flows_[Index(route)];
  GOODPUT_CHECK(flow.state != Flow::State::kIdle);
  if (flow.has_timer) engine_.Cancel(flow.timer);
  Stop(route);
  flow.state = Flow::State::kQueued;
  Advance(static_cast<int32_t>(route));
}

bool DcqcnNetwork::Advance(int32_t subject) {
  if (subject == kTick) {
    ticking_ = false;
    Tick();
    return false;
  }
  const auto route = MakeId<RouteId>(subject);
  Flow& flow = flows_[subject];
  flow.has_timer = false;
  if (flow.state == Flow::State::kSending) {
    Stop(route);
    flow.state = Flow::State::kQueued;
    double delay_s = 0;
    for (const LinkShare& share : flow.queues) {
      const Queue& queue = queues_[Index(share.link)];
      delay_s = std::max(delay_s, queue.bytes / queue.capacity);
    }
    if (const Duration delay = Duration::Seconds(delay_s); delay > Duration()) {
      SetTimer(route, engine_.now() + delay);
      return false;
    }
  }
  flow.state = Flow::State::kIdle;
  if (Index(route) >= system_.route_count()) {
    hosts_.RemoveRoute(route);
    shares_.RemoveRoute(route);
  }
  return true;
}

void DcqcnNetwork::SettleStreams() {
  if (new_streams_.empty()) return;
  shares_.Solve();
  for (const RouteId route : std::exchange(new_streams_, {})) {
    Flow& flow = flows_[Index(route)];
    const double share = shares_.rate(route).bytes_per_s();
    if (flow.in_solvers && share * kOverload < flow.max_rate) flow.sender.Settle(settings_, share);
  }
}

void DcqcnNetwork::ScheduleNextEvents() {
  SettleStreams();
  if (std::exchange(unsolved_, false)) {
    last_change_ = engine_.now();
    settled_ = false;
    for (const RouteId route : hosts_.Solve()) {
      Flow& flow = flows_[Index(route)];
      flow.ceiling = hosts_.rate(route).bytes_per_s();
      if (!flow.sender.recovered() && !std::exchange(flow.controlled, true))
        controlled_.push_back(static_cast<int32_t>(route));
      SetRate(route, flow.controlled ? std::min(flow.ceiling, flow.sender.rate()) : flow.ceiling);
    }
  }
  if (ticking_ || settled_ || (watched_.empty() && controlled_.empty())) return;
  ticking_ = true;
  engine_.SetTimer(engine_.now() + tick_, {}, kTick);
}

void DcqcnNetwork::ReadQueues() {
  const Duration now = engine_.now();
  std::erase_if(watched_, [&](int32_t index) {
    Queue& queue = queues_[index];
    const double bytes = queue.BytesAt(now);
    const double marks = ChanceOfMark(settings_, bytes / queue.cables);
    marking_.Set(index, now.seconds(), marks > 0 ? 1 : 0, index);
    queue.watched = bytes > 0 || queue.offered > queue.capacity * kOverload;
    for (const int32_t route : std::span(queue.flows).first(bytes > 0 ? queue.flows.size() : 0)) {
      Flow& flow = flows_[route];
      flow.delay_s = std::max(flow.delay_s, bytes / queue.capacity);
      if (marks > flow.marks) flow.cause = index;
      flow.marks = std::max(flow.marks, marks);
      if (!std::exchange(flow.controlled, true)) controlled_.push_back(route);
    }
    return !queue.watched;
  });
}

void DcqcnNetwork::Tick() {
  const Duration now = engine_.now();
  if (!unsolved_ && (now - last_change_).seconds() > settling_s_) return Settle();
  ReadQueues();
  std::erase_if(controlled_, [&](int32_t index) {
    Flow& flow = flows_[index];
    const double marks = std::exchange(flow.marks, 0);
    const double delay_s = std::exchange(flow.delay_s, 0);
    if (flow.state != Flow::State::kSending) return !(flow.controlled = false);
    if (flow.ceiling == 0) return false;  // It has started at this instant.
    flow.sender.Advance(settings_, flow.rate, marks);
    flow.controlled = delay_s > 0 || !flow.sender.recovered();
    // Without a window, pauses hold a sender to the switch's buffer. The queue may lag.
    const double in_flight = std::min(flow.window_bytes, system_.congestion().buffer_bytes);
    double rate = flow.ceiling;
    if (flow.controlled) rate = std::min(rate, flow.sender.rate());
    if (delay_s > 0) rate = std::min(rate, std::max(in_flight / delay_s, flow.rate / 2));
    const auto route = MakeId<RouteId>(index);
    SetRate(route, rate);
    if (!flow.has_timer) {
      const Duration end = flow.since + Duration::Seconds(flow.bytes / rate);
      if (!flow.controlled || end <= now + tick_) SetTimer(route, std::max(end, now));
    }
    if (flow.cause >= 0) {
      const double usual = std::min(flow.max_rate, flow.solo_rate);
      lost_.Set(index, now.seconds(), flow.controlled ? 1 - rate / usual : 0, flow.cause);
    }
    return !flow.controlled;
  });
}

// The queues stay as they are.
void DcqcnNetwork::Settle() {
  settled_ = true;
  shares_.Solve();
  for (size_t f = 0; f < flows_.size(); ++f) {
    Flow& flow = flows_[f];
    if (flow.state != Flow::State::kSending) continue;
    const auto route = MakeId<RouteId>(f);
    const double share = shares_.rate(route).bytes_per_s();
    if (!std::exchange(flow.controlled, true)) controlled_.push_back(static_cast<int32_t>(f));
    if (share < flow.ceiling) flow.sender.Settle(settings_, share);
    SetRate(route, share);
    SetTimer(route, flow.since + Duration::Seconds(flow.bytes / share));
    if (flow.cause >= 0) {
      lost_.Set(f, engine_.now().seconds(), 1 - share / std::min(flow.max_rate, flow.solo_rate),
                flow.cause);
    }
  }
}

CongestionReport DcqcnNetwork::Report(Duration until) {
  CongestionReport report;
  const auto origin = [&](int32_t link) { return system_.origin(MakeId<LinkId>(link)); };
  for (const Tally::Total& total : marking_.Totals(until.seconds())) {
    const Queue& queue = queues_[total.index];
    report.links.push_back(
        {origin(total.index), total.seconds, origin(total.index), queue.peak_bytes / queue.cables});
  }
  for (const Tally::Total& total : lost_.Totals(until.seconds()))
    report.victims.push_back({total.index, total.seconds, origin(total.cause)});
  return report;
}

}  // namespace goodputsim::sim
