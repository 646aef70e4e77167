#include "sim/network/pause_solver.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::sim {
namespace {

// Ports that form a cycle, as on a torus, are no deeper than this.
constexpr int kDeepest = 16;
// Levels this close are the same: errors add up from tier to tier.
constexpr double kSameLevel = 10 * PauseSolver::kTolerance;
// After so many sweeps rates may only fall, which soon ends with no link over its capacity.
constexpr int kMostSweeps = 150;
// Stands for a stream without a window, so that sums of what is in flight stay exact enough.
constexpr double kBuffersInFlight = 1e6;

}  // namespace

PauseSolver::PauseSolver(const FlowSystem& system)
    : system_(system),
      links_(system.links().size()),
      flows_(system.route_count()),
      ports_into_(links_.size()),
      pausing_ports_(links_.size()),
      stale_links_(kDeepest + 1) {
  for (size_t l = 0; l < links_.size(); ++l)
    links_[l].capacity = system.links()[l].limit().bytes_per_s();
  for (size_t f = 0; f < flows_.size(); ++f) {
    const auto route = MakeId<RouteId>(f);
    SetCrossings(system.shares(route), system.turns(route), flows_[f]);
    flows_[f].window_bytes = system.window_bytes(route);
    flows_[f].source_rate = system.source_rate(route).bytes_per_s();
    flows_[f].solo_rate = system.solo_rate(route).bytes_per_s();
  }
}

void PauseSolver::SetCrossings(std::span<const LinkShare> shares, std::span<const Turn> turns,
                               Flow& flow) {
  absl::InlinedVector<Crossing, 16> all;
  for (const LinkShare& share : shares)
    all.push_back({static_cast<int32_t>(share.link), kNone, share.weight});
  for (const Turn& turn : turns)
    all.push_back({static_cast<int32_t>(turn.to), PortOf(turn.from, turn.to), turn.weight});
  std::ranges::sort(all, {}, [](const Crossing& one) { return std::pair(one.link, one.port); });
  // A link's first crossing keeps the weight that comes through no port.
  for (size_t whole = 0, c = 0; c < all.size(); ++c) {
    if (all[c].port == kNone) whole = c;
    const double rest = all[whole].weight - all[c].weight;
    if (c != whole) all[whole].weight = rest > 1e-9 * all[c].weight ? rest : 0;
  }
  const auto empty = std::ranges::remove(all, 0.0, &Crossing::weight);
  all.erase(empty.begin(), empty.end());
  if (all.size() > flow.crossings) {
    flow.first_crossing = static_cast<uint32_t>(crossings_.size());
    crossings_.resize(crossings_.size() + all.size());
  }
  flow.crossings = static_cast<uint32_t>(all.size());
  std::ranges::copy(all, crossings_.begin() + flow.first_crossing);
}

int32_t PauseSolver::PortOf(LinkId from, LinkId to) {
  const auto [entry, added] = port_numbers_.try_emplace({from, to}, ports_.size());
  if (!added) return entry->second;
  const double cables = system_.links()[Index(from)].cables;
  ports_.push_back({static_cast<int32_t>(from), static_cast<int32_t>(to),
                    cables * system_.congestion().buffer_bytes});
  ports_into_[Index(to)].push_back(entry->second);
  Deepen(static_cast<int32_t>(from), links_[Index(to)].depth + 1);
  return entry->second;
}

void PauseSolver::Deepen(int32_t link, int depth) {
  if (depth <= links_[link].depth || depth > kDeepest) return;
  links_[link].depth = static_cast<int16_t>(depth);
  for (const int32_t port : ports_into_[link]) Deepen(ports_[port].from, depth + 1);
}

RouteId PauseSolver::AddRoute(std::span<const LinkShare> path) {
  if (free_routes_.empty()) {
    free_routes_.push_back(MakeId<RouteId>(flows_.size()));
    flows_.emplace_back();
  }
  const RouteId route = free_routes_.back();
  free_routes_.pop_back();
  Flow& flow = flows_[Index(route)];
  flow.window_bytes = kOpen;
  flow.source_rate = system_.SourceRateOn(path).bytes_per_s();
  flow.solo_rate = system_.SoloRateOn(path).bytes_per_s();
  std::vector<Turn> turns;
  for (size_t hop = 1; hop < path.size(); ++hop) {
    if (system_.links()[Index(path[hop - 1].link)].enters_switch &&
        system_.links()[Index(path[hop].link)].leaves_switch)
      turns.push_back({path[hop - 1].link, path[hop].link, path[hop].weight});
  }
  SetCrossings(path, turns, flow);
  return route;
}

std::span<const PauseSolver::Crossing> PauseSolver::CrossingsOn(const Flow& flow,
                                                                int32_t link) const {
  const auto found = std::ranges::equal_range(CrossingsOf(flow), link, {}, &Crossing::link);
  return {found.begin(), found.end()};
}

inline void PauseSolver::MarkLink(int32_t link) {
  if (std::exchange(links_[link].stale, true)) return;
  stale_links_[links_[link].depth].push_back(link);
  ++stale_count_;
}

inline void PauseSolver::MarkFlow(int32_t flow) {
  if (!std::exchange(flows_[flow].stale, true)) stale_flows_.push_back(flow);
}

inline void PauseSolver::MarkChanged(int32_t flow) {
  if (!std::exchange(flows_[flow].changed, true)) changed_.push_back(MakeId<RouteId>(flow));
}

void PauseSolver::Occupy(const Crossing& crossing, const Flow& flow, int sign) {
  Port& port = ports_[crossing.port];
  port.flows += sign;
  const double left = port.flows > 0 ? 1 : 0;  // Sheds the rounding.
  port.weight = left * (port.weight + sign * crossing.weight);
  port.held_bytes = left * (port.held_bytes + sign * crossing.weight * flow.in_flight_bytes);
  port.load = left * (port.load + sign * crossing.weight * flow.rate);
  port.full = port.held_bytes > port.buffer_bytes;
  if (!port.full) return SetPauseLevel(crossing.port, kOpen);
  // It claims as much as the connections that fit, but no less than one for each cable.
  port.claim = std::max<double>(system_.links()[port.from].cables,
                                port.weight * port.buffer_bytes / port.held_bytes);
}

void PauseSolver::Add(RouteId id, Bandwidth max_rate, double bytes) {
  Flow& flow = flows_[Index(id)];
  flow.max_rate = std::min(max_rate.bytes_per_s(), flow.source_rate);
  if (flow.max_rate == kOpen) flow.max_rate = flow.solo_rate;
  flow.rate = flow.max_rate;
  flow.in_flight_bytes =
      std::min({bytes, flow.window_bytes, kBuffersInFlight * system_.congestion().buffer_bytes});
  flow.bottleneck = kNone;
  // Start at the lowest level on the route. A higher guess would make other links look full.
  for (const Crossing& crossing : CrossingsOf(flow)) {
    if (links_[crossing.link].level >= flow.rate) continue;
    flow.rate = links_[crossing.link].level;
    flow.bottleneck = crossing.link;
  }
  for (const Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    link.users.push_back({static_cast<int32_t>(id), crossing.port, crossing.weight});
    link.load += crossing.weight * flow.rate;
    if (crossing.port != kNone) Occupy(crossing, flow, 1);
    if (link.level != kOpen || link.load > link.capacity * (1 + kTolerance))
      MarkLink(crossing.link);
  }
  MarkChanged(static_cast<int32_t>(id));
}

void PauseSolver::Remove(RouteId id) {
  Flow& flow = flows_[Index(id)];
  for (const Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    *std::ranges::find(link.users, static_cast<int32_t>(id), &User::flow) = link.users.back();
    link.users.pop_back();
    link.load = link.users.empty() ? 0 : link.load - crossing.weight * flow.rate;
    if (crossing.port != kNone) Occupy(crossing, flow, -1);
    if (link.level != kOpen) MarkLink(crossing.link);
  }
  flow.rate = 0;
  MarkChanged(static_cast<int32_t>(id));
}

void PauseSolver::SetPauseLevel(int32_t index, double level) {
  Port& port = ports_[index];
  if (level == port.pause_level) return;
  std::vector<int32_t>& pausing = pausing_ports_[port.from];
  if (port.pause_level == kOpen) pausing.push_back(index);
  if (level == kOpen) std::erase(pausing, index);
  port.pause_level = level;
  MarkLink(port.from);
}

bool PauseSolver::Binds(const Port& port) const {
  return port.pause_level != kOpen &&
         port.pause_level <= links_[port.from].level * (1 + kSameLevel);
}

// A flow that this link holds back wants its own limit, and a port that its pauses hold back wants
// all that it can get. Any other wants what it has.
void PauseSolver::ListClaims(int32_t index) {
  LinkState& link = links_[index];
  claims_.clear();
  full_ports_.clear();
  link.load = 0;
  ++updates_;
  for (const User& user : link.users) {
    const Flow& flow = flows_[user.flow];
    link.load += user.weight * flow.rate;
    if (!IsFull(user.port)) {
      claims_.push_back({user.weight, flow.bottleneck == index ? flow.max_rate : flow.rate});
      continue;
    }
    Port& port = ports_[user.port];
    if (std::exchange(port.updated_in, updates_) != updates_) {
      full_ports_.push_back(user.port);
      port.top = port.load = port.demand = 0;
      port.fed = false;
    }
    port.load += user.weight * flow.rate;
    port.demand += user.weight * flow.max_rate;
    for (const Crossing& before : CrossingsOn(flow, port.from)) {
      port.top = std::max(port.top, IsFull(before.port)
                                        ? ports_[before.port].load / ports_[before.port].claim
                                        : flow.rate);
      port.fed = port.fed ||
                 (IsFull(before.port) ? Binds(ports_[before.port]) : flow.bottleneck == port.from);
    }
  }
  for (const int32_t full : full_ports_) {
    Port& port = ports_[full];
    const bool is_held =
        (port.fed && Binds(port)) || port.top >= port.pause_level * (1 - kSameLevel);
    if (!is_held) port.demand = port.load;
    claims_.push_back({port.claim, port.demand / port.claim});
  }
}

// The port's load is about in proportion to the level on its incoming link.
void PauseSolver::UpdatePort(int32_t index, double level) {
  Port& port = ports_[index];
  const double share = level * port.claim;
  const bool is_paused = port.pause_level != kOpen;
  if (port.demand <= share * (1 + kTolerance) &&
      (!is_paused || port.demand < share * (1 - 2 * kSameLevel))) {
    if (!falling_only_) SetPauseLevel(index, kOpen);
    return;
  }
  double move = std::log(share / port.load);
  if (std::abs(move) <= kTolerance && is_paused) return;
  if (falling_only_ && move > 0) return;
  if (std::exchange(port.damped_in, solves_) != solves_ || falling_only_) {
    port.damping = 1;
  } else {
    port.damping = move * port.last_move < 0 ? port.damping / 2 : std::min(1.0, 1.2 * port.damping);
  }
  port.last_move = move;
  SetPauseLevel(index, port.top * std::exp(port.damping * move));
  if (port.damping < 1) MarkLink(port.to);
}

void PauseSolver::UpdateLevel(int32_t index) {
  LinkState& link = links_[index];
  link.stale = false;
  ListClaims(index);
  double wanted = 0;
  double weight = 0;
  for (const Claim& claim : claims_) {
    wanted += claim.weight * claim.demand;
    weight += claim.weight;
  }
  double level = kOpen;
  if (wanted > link.capacity * (1 + kTolerance))
    level = FillLevel(link.capacity, weight, claims_.size(), [&](size_t c) { return claims_[c]; });
  const int32_t earlier = std::exchange(link.paused_by, kNone);
  const bool was_paused = earlier != kNone;
  if (link.depth > 0) {
    for (const int32_t port : pausing_ports_[index]) {
      if (ports_[port].pause_level >= level) continue;
      level = ports_[port].pause_level;
      link.paused_by = port;
    }
  }
  if ((was_paused || link.paused_by != kNone) && !std::exchange(link.noted, true))
    noted_links_.push_back(index);
  link.level = level;
  // That port now wants more than it has.
  if (link.paused_by != kNone && link.paused_by != earlier) MarkLink(ports_[link.paused_by].to);
  for (const int32_t port : full_ports_) UpdatePort(port, level);
  for (const User& user : link.users) {
    const Flow& flow = flows_[user.flow];
    const bool held = flow.bottleneck == index;
    if (IsFull(user.port) ? held
                          : flow.rate > level * (1 + kTolerance) ||
                                (held && flow.rate < level * (1 - kTolerance))) {
      MarkFlow(user.flow);
    }
    if (held && (was_paused || link.paused_by != kNone)) MarkChanged(user.flow);
  }
}

void PauseSolver::UpdateRate(int32_t index) {
  Flow& flow = flows_[index];
  flow.stale = false;
  double rate = flow.max_rate;
  int32_t bottleneck = kNone;
  for (const Crossing& crossing : CrossingsOf(flow)) {
    if (links_[crossing.link].level >= rate || IsFull(crossing.port)) continue;
    rate = links_[crossing.link].level;
    bottleneck = crossing.link;
  }
  if (falling_only_ && rate > flow.rate) return;
  const bool moved = flow.bottleneck != bottleneck;
  if (moved && flow.bottleneck != kNone) MarkLink(flow.bottleneck);
  flow.bottleneck = bottleneck;
  const double step = rate - flow.rate;
  if (std::abs(step) <= rate * kTolerance / 2) return;
  flow.rate = rate;
  MarkChanged(index);
  for (const Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    link.load += crossing.weight * step;
    if (crossing.port != kNone) ports_[crossing.port].load += crossing.weight * step;
    // As in incremental_solver.cc, the bottleneck's level may already allow for the new rate.
    if (crossing.link == bottleneck && !(moved && step > 0) && !IsFull(crossing.port)) continue;
    if (link.level != kOpen || link.load > link.capacity * (1 + kTolerance))
      MarkLink(crossing.link);
  }
}

void PauseSolver::Sweep() {
  for (std::vector<int32_t>& stale : stale_links_) {
    if (stale.empty()) continue;
    taken_.swap(stale);
    stale_count_ -= taken_.size();
    for (const int32_t link : taken_) UpdateLevel(link);
    taken_.clear();
  }
  for (const int32_t flow : stale_flows_) UpdateRate(flow);
  stale_flows_.clear();
}

std::span<const RouteId> PauseSolver::Solve(double now_s) {
  ++solves_;
  for (int sweep = 0; stale_count_ > 0 && sweep < 4 * kMostSweeps; ++sweep) {
    falling_only_ = sweep >= kMostSweeps;
    Sweep();
  }
  Account(now_s);
  reported_.clear();
  for (const RouteId id : changed_) {
    flows_[Index(id)].changed = false;
    if (flows_[Index(id)].rate > 0) reported_.push_back(id);
  }
  changed_.clear();
  return reported_;
}

int32_t PauseSolver::RootOf(int32_t link) const {
  for (int depth = 0; depth < kDeepest && links_[link].paused_by != kNone; ++depth)
    link = ports_[links_[link].paused_by].to;
  return link;
}

// A link with a queue behind it sends at its full rate whenever it is not paused.
void PauseSolver::Account(double now_s) {
  for (const int32_t index : noted_links_) {
    LinkState& link = links_[index];
    link.noted = false;
    const double used = link.load / system_.links()[index].capacity.bytes_per_s();
    paused_.Set(index, now_s, link.paused_by != kNone ? 1 - used : 0, RootOf(index));
  }
  noted_links_.clear();
  for (const RouteId id : changed_) {
    const Flow& flow = flows_[Index(id)];
    const bool is_held =
        flow.rate > 0 && flow.bottleneck != kNone && links_[flow.bottleneck].paused_by != kNone;
    const int32_t root = is_held ? RootOf(flow.bottleneck) : kNone;
    const bool is_victim = is_held && CrossingsOn(flow, root).empty();
    lost_.Set(Index(id), now_s,
              is_victim ? 1 - flow.rate / std::min(flow.max_rate, flow.solo_rate) : 0, root);
  }
}

CongestionReport PauseSolver::Report(double until_s) const {
  CongestionReport report;
  const auto origin = [&](int32_t link) { return system_.origin(MakeId<LinkId>(link)); };
  for (const Tally::Total& total : paused_.Totals(until_s))
    report.links.push_back({origin(total.index), total.seconds, origin(total.cause)});
  for (const Tally::Total& total : lost_.Totals(until_s))
    report.victims.push_back({total.index, total.seconds, origin(total.cause)});
  return report;
}

}  // namespace goodputsim::sim
