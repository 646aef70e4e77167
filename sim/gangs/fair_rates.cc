#include "sim/gangs/fair_rates.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace goodputsim::sim {

FairRates::FairRates(const FlowSystem& system)
    : flows_(system.route_count() + 1),
      running_(system.route_count()),
      stale_links_(system.links().size()),
      stale_flows_(system.route_count()),
      changed_(system.route_count()) {
  // Links are numbered as routes meet them, so that those of neighbouring routes lie together.
  std::vector<uint32_t> numbers(system.links().size(), UINT32_MAX);
  std::vector<uint32_t> first_route(system.links().size() + 2);
  for (uint32_t route = 0; route < system.route_count(); ++route) {
    for (const LinkShare& share : system.shares(MakeId<RouteId>(route))) {
      uint32_t& link = numbers[Index(share.link)];
      if (link == UINT32_MAX) {
        link = NextIndex(links_);
        links_.emplace_back();
      }
      links_of_routes_.push_back(
          {link, static_cast<float>(1 / system.SoloRateOn(share).bytes_per_s())});
      ++first_route[link + 2];
    }
    flows_[route + 1].first_link = NextIndex(links_of_routes_);
  }
  demands_.resize(std::ranges::max(first_route) + 1);
  std::partial_sum(first_route.begin(), first_route.end(), first_route.begin());
  routes_of_links_.resize(links_of_routes_.size());
  for (uint32_t route = 0; route < system.route_count(); ++route) {
    for (const auto [link, share] : LinksOf(route))
      routes_of_links_[first_route[link + 1]++] = {route, share};
  }
  links_.emplace_back();
  for (size_t link = 0; link < links_.size(); ++link) links_[link].first_route = first_route[link];
}

std::span<const uint32_t> FairRates::Marks::Take() {
  const std::span<const uint32_t> taken(list.data(), std::exchange(count, 0));
  for (const uint32_t index : taken) marked[index].set = false;
  return taken;
}

inline void FairRates::Load(uint32_t route, float step, uint32_t settled) {
  constexpr size_t kLongRoute = 16;
  const std::span<const Crossing> crossings = LinksOf(route);
  const float full = 1 + tolerance_;
  if (crossings.size() < kLongRoute) {
    for (const auto [index, share] : crossings) {
      LinkState& link = links_[index];
      link.load += share * step;
      stale_links_.MarkIf((link.level != kNotFull || link.load > full) && index != settled, index);
    }
    return;
  }
  // Relieving the fullest link often relieves all, as when two rings share their every hop.
  float most = full;
  uint32_t fullest = 0;
  for (const auto [index, share] : crossings) {
    LinkState& link = links_[index];
    link.load += share * step;
    if (link.level != kNotFull) {
      stale_links_.MarkIf(index != settled, index);
    } else if (link.load > most) {
      most = link.load;
      fullest = index;
    }
  }
  if (most == full) return;
  stale_links_.MarkIf(true, fullest);
  unchecked_.push_back(route);
}

void FairRates::Add(uint32_t route, float max_rate) {
  float rate = max_rate;
  uint32_t bottleneck = kOwnLimit;
  const std::span<const Crossing> crossings = LinksOf(route);
  for (const auto [link, share] : crossings) {
    if (links_[link].level >= rate) continue;
    rate = links_[link].level;
    bottleneck = link;
  }
  Load(route, rate, kOwnLimit);
  running_[route] = true;
  flows_[route] = {rate, max_rate, bottleneck, flows_[route].first_link};
  changed_.MarkIf(bottleneck != kOwnLimit, route);
}

void FairRates::Remove(uint32_t route) {
  const float rate = std::exchange(flows_[route].rate, 0);
  running_[route] = false;
  for (const auto [index, share] : LinksOf(route)) {
    LinkState& link = links_[index];
    link.load -= share * rate;
    stale_links_.MarkIf(link.level != kNotFull, index);
  }
}

inline void FairRates::UpdateLevel(uint32_t link) {
  float load = 0;
  float wanted = 0;
  float shares = 0;
  Demand* end = demands_.data();
  for (const auto [route, share] :
       Range{links_[link].first_route, links_[link + 1].first_route}.Of(routes_of_links_)) {
    *end = {0, share, route};
    end += static_cast<int>(running_[route]);
  }
  for (Demand& demand : std::span(demands_.data(), end)) {
    const Flow& flow = flows_[demand.route];
    demand.rate = flow.bottleneck == link ? flow.max_rate : flow.rate;
    load += demand.share * flow.rate;
    wanted += demand.share * demand.rate;
    shares += demand.share;
  }
  const std::span<const Demand> demands(demands_.data(), end);
  float level = kNotFull;
  if (wanted > 1 + tolerance_) {
    level = 1 / shares;
    while (true) {
      float room = 1;
      float held_back = 0;
      for (const Demand& demand : demands) {
        const auto content = static_cast<float>(demand.rate < level);
        room -= content * demand.share * demand.rate;
        held_back += (1 - content) * demand.share;
      }
      if (held_back >= shares || held_back == 0) break;
      shares = held_back;
      level = std::max(level, room / held_back);
    }
  }
  links_[link].load = load;
  links_[link].level = level;
  const float low = level * (1 - tolerance_);
  const float high = level * (1 + tolerance_);
  for (const Demand& demand : demands) {
    const Flow& flow = flows_[demand.route];
    stale_flows_.MarkIf(flow.rate > high || (flow.bottleneck == link && flow.rate < low),
                        demand.route);
  }
}

inline void FairRates::UpdateRate(uint32_t route) {
  Flow& flow = flows_[route];
  const std::span<const Crossing> crossings = LinksOf(route);
  float rate = flow.max_rate;
  uint32_t bottleneck = kOwnLimit;
  for (const auto [link, share] : crossings) {
    const float level = links_[link].level;
    bottleneck = level < rate ? link : bottleneck;
    rate = std::min(rate, level);
  }
  const bool moved = flow.bottleneck != bottleneck;
  // A bottleneck that is no longer full has allowed for all that the flow can take.
  if (moved && flow.bottleneck != kOwnLimit)
    stale_links_.MarkIf(links_[flow.bottleneck].level != kNotFull, flow.bottleneck);
  flow.bottleneck = bottleneck;
  const float step = rate - flow.rate;
  if (std::fabs(step) <= rate * tolerance_ / 2) return;
  const uint32_t up_to_date = moved && step > 0 ? kOwnLimit : bottleneck;
  flow.rate = rate;
  changed_.MarkIf(true, route);
  Load(route, step, up_to_date);
}

std::span<const uint32_t> FairRates::Solve() {
  constexpr size_t kTurnsBeforeEasing = 64;
  for (size_t turn = 1; stale_links_.count > 0; ++turn) {
    for (const uint32_t link : stale_links_.Take()) UpdateLevel(link);
    for (const uint32_t route : stale_flows_.Take()) UpdateRate(route);
    for (; !unchecked_.empty(); unchecked_.pop_back()) {
      for (const auto [link, share] : LinksOf(unchecked_.back()))
        stale_links_.MarkIf(links_[link].load > 1 + tolerance_ && links_[link].level == kNotFull,
                            link);
    }
    if (turn > 4 * links_.size() + kTurnsBeforeEasing) tolerance_ *= 2;
  }
  tolerance_ = kTolerance;
  return changed_.Take();
}

}  // namespace goodputsim::sim
