#include "sim/network/incremental_solver.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/base/status.h"
#include "sim/network/fill_level.h"

namespace goodputsim::sim {

IncrementalSolver::IncrementalSolver(const FlowSystem& system)
    : links_(system.links().size()), flows_(system.route_count()), places_(links_.size()) {
  for (size_t f = 0; f < flows_.size(); ++f) {
    const std::span<const LinkShare> shares = system.shares(MakeId<RouteId>(f));
    flows_[f].first_crossing = static_cast<uint32_t>(crossings_.size());
    flows_[f].crossings = static_cast<uint32_t>(shares.size());
    for (const LinkShare& share : shares) {
      crossings_.push_back({share.weight, static_cast<int32_t>(share.link), 0});
      ++places_[Index(share.link)].needed;
    }
  }
  uint32_t next_user = 0;
  for (size_t l = 0; l < links_.size(); ++l) {
    links_[l] = {.capacity = system.links()[l].limit().bytes_per_s(), .first_user = next_user};
    places_[l].held = places_[l].needed;
    next_user += places_[l].held;
  }
  users_.resize(next_user);
}

RouteId IncrementalSolver::AddRoute(std::span<const LinkShare> shares) {
  const auto size_class = std::bit_width(shares.size());
  std::vector<RouteId>& free = free_routes_[size_class];
  if (free.empty()) {
    free.push_back(MakeId<RouteId>(flows_.size()));
    flows_.push_back({.first_crossing = static_cast<uint32_t>(crossings_.size())});
    crossings_.resize(crossings_.size() + (size_t{1} << size_class) - 1);
  }
  const RouteId id = free.back();
  free.pop_back();
  flows_[Index(id)].crossings = static_cast<uint32_t>(shares.size());
  auto crossing = CrossingsOf(flows_[Index(id)]).begin();
  for (const LinkShare& share : shares) {
    GOODPUT_CHECK(Index(share.link) < links_.size() && share.weight > 0);
    *crossing++ = {share.weight, static_cast<int32_t>(share.link), 0};
    AddPlace(Index(share.link));
  }
  return id;
}

void IncrementalSolver::RemoveRoute(RouteId id) {
  const FlowState& flow = flows_[Index(id)];
  for (const Crossing& crossing : CrossingsOf(flow)) --places_[crossing.link].needed;
  free_routes_[std::bit_width(flow.crossings)].push_back(id);
}

// A link without a spare place moves to a run twice as long. The runs that it has left behind then
// add up to less than the new one, so storage follows the peak number of routes.
void IncrementalSolver::AddPlace(size_t index) {
  Places& places = places_[index];
  if (++places.needed <= places.held) return;
  places.held = 2 * places.needed;
  LinkState& link = links_[index];
  const auto first = static_cast<uint32_t>(users_.size());
  users_.resize(first + places.held);
  for (uint32_t u = 0; u < link.users; ++u) {
    users_[first + u] = users_[link.first_user + u];
    crossings_[users_[first + u].crossing].user = first + u;
  }
  link.first_user = first;
}

inline void IncrementalSolver::MarkLink(int32_t link) {
  if (links_[link].stale != 0) return;
  links_[link].stale = 1;
  stale_links_.push_back(link);
}

inline void IncrementalSolver::MarkFlow(int32_t flow) {
  if (flows_[flow].stale) return;
  flows_[flow].stale = true;
  stale_flows_.push_back(flow);
}

inline void IncrementalSolver::MarkChanged(int32_t flow) {
  if (flows_[flow].changed) return;
  flows_[flow].changed = true;
  changed_.push_back(MakeId<RouteId>(flow));
}

void IncrementalSolver::Add(RouteId id, Bandwidth max_rate) {
  FlowState& flow = flows_[Index(id)];
  flow.rate = flow.max_rate = max_rate.bytes_per_s();
  flow.bottleneck = kOwnLimit;
  // Start at the lowest level on the route. A higher guess would make other links look full.
  for (const Crossing& crossing : CrossingsOf(flow)) {
    if (links_[crossing.link].level < flow.rate) {
      flow.rate = links_[crossing.link].level;
      flow.bottleneck = crossing.link;
    }
  }
  uint32_t index = flow.first_crossing;
  for (Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    crossing.user = link.first_user + link.users++;
    users_[crossing.user] = {crossing.weight, static_cast<int32_t>(id), index++};
    link.load += crossing.weight * flow.rate;
    if (link.level != kNotFull || link.load > link.capacity * (1 + kTolerance)) {
      MarkLink(crossing.link);
    }
  }
  MarkChanged(static_cast<int32_t>(id));
}

void IncrementalSolver::Remove(RouteId id) {
  FlowState& flow = flows_[Index(id)];
  for (const Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    if (--link.users == 0) {
      link.load = 0;
      link.level = kNotFull;
      continue;
    }
    if (const uint32_t last = link.first_user + link.users; crossing.user != last) {
      users_[crossing.user] = users_[last];
      crossings_[users_[last].crossing].user = crossing.user;
    }
    link.load -= crossing.weight * flow.rate;
    if (link.level != kNotFull) MarkLink(crossing.link);
  }
  flow.rate = 0;
}

inline void IncrementalSolver::UpdateLevel(int32_t index) {
  LinkState& link = links_[index];
  link.stale = 0;
  const std::span<const User> users(users_.data() + link.first_user, link.users);
  if (demands_.size() < users.size()) demands_.resize(users.size());
  double load = 0;
  double wanted = 0;
  double weight = 0;
  // A flow that this link holds back wants its own limit. Any other wants the rate that it has.
  for (size_t u = 0; u < users.size(); ++u) {
    const FlowState& flow = flows_[users[u].flow];
    demands_[u] = flow.bottleneck == index ? flow.max_rate : flow.rate;
    load += users[u].weight * flow.rate;
    wanted += users[u].weight * demands_[u];
    weight += users[u].weight;
  }
  link.load = load;  // Sheds the rounding of many small updates.

  double level = kNotFull;
  if (wanted > link.capacity * (1 + tolerance_)) {
    level = FillLevel(link.capacity, weight, users.size(), [&](size_t u) {
      return Claim{users[u].weight, demands_[u]};
    });
  }
  link.level = level;
  const double low = level * (1 - tolerance_);
  const double high = level * (1 + tolerance_);
  for (const User& user : users) {
    const FlowState& flow = flows_[user.flow];
    if (flow.rate > high || (flow.bottleneck == index && flow.rate < low)) MarkFlow(user.flow);
  }
}

inline void IncrementalSolver::UpdateRate(int32_t index) {
  FlowState& flow = flows_[index];
  flow.stale = false;
  double rate = flow.max_rate;
  int32_t bottleneck = kOwnLimit;
  for (const Crossing& crossing : CrossingsOf(flow)) {
    const double level = links_[crossing.link].level;
    bottleneck = level < rate ? crossing.link : bottleneck;
    rate = std::min(rate, level);
  }
  // The old bottleneck set its level as if this flow would take all that it was offered.
  const bool moved = flow.bottleneck != bottleneck;
  if (moved && flow.bottleneck != kOwnLimit) MarkLink(flow.bottleneck);
  flow.bottleneck = bottleneck;
  const double step = rate - flow.rate;
  // Invariant: a link is marked unless its level already allows for the flow's new rate. The
  // bottleneck's does, if it counted the flow as wanting at least that rate. A new bottleneck took
  // the old rate for the demand: it allows for a fall from 5 to 3, but not for a rise from 2 to 3.
  const int32_t up_to_date = moved && step > 0 ? kOwnLimit : bottleneck;
  if (std::fabs(step) <= rate * tolerance_ / 2) return;
  flow.rate = rate;
  MarkChanged(index);
  for (const Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    link.load += crossing.weight * step;
    if (crossing.link == up_to_date) continue;
    if (link.level != kNotFull || link.load > link.capacity * (1 + tolerance_)) {
      MarkLink(crossing.link);
    }
  }
}

std::span<const RouteId> IncrementalSolver::Solve() {
  tolerance_ = kTolerance;
  for (size_t turn = 1; !stale_links_.empty(); ++turn) {
    for (const int32_t link : stale_links_) UpdateLevel(link);
    stale_links_.clear();
    for (const int32_t flow : stale_flows_) UpdateRate(flow);
    stale_flows_.clear();
    // Exact arithmetic needs a few turns per link at most. Beyond that only rounding still moves.
    if (turn > 4 * links_.size() + 64) tolerance_ *= 2;
  }
  reported_.clear();
  for (const RouteId id : changed_) {
    flows_[Index(id)].changed = false;
    if (flows_[Index(id)].rate > 0) reported_.push_back(id);
  }
  changed_.clear();
  return reported_;
}

}  // namespace goodputsim::sim
