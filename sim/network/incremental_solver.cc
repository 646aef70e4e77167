#include "sim/network/incremental_solver.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::sim {

IncrementalSolver::IncrementalSolver(const FlowSystem& system)
    : links_(system.links().size()), flows_(system.route_count()) {
  for (size_t f = 0; f < flows_.size(); ++f) {
    const std::span<const LinkShare> shares = system.shares(MakeId<RouteId>(f));
    flows_[f].first_crossing = static_cast<uint32_t>(crossings_.size());
    flows_[f].crossings = static_cast<uint32_t>(shares.size());
    for (const LinkShare& share : shares) {
      crossings_.push_back({share.weight, static_cast<int32_t>(share.link), 0});
      ++links_[Index(share.link)].users;
    }
  }
  uint32_t next_user = 0;
  uint32_t most_users = 0;
  for (size_t l = 0; l < links_.size(); ++l) {
    const uint32_t users = links_[l].users;
    links_[l] = {.capacity = system.links()[l].capacity.bytes_per_s(), .first_user = next_user};
    next_user += users;
    most_users = std::max(most_users, users);
  }
  users_.resize(next_user);
  demands_.resize(most_users);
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
  // Starting at the levels that stand keeps the flow from flooding links that it will not fill.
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

void IncrementalSolver::Prefetch(std::span<const RouteId> flows) {
  // The processor finds its own way through a longer route.
  constexpr uint32_t kMostLinks = 8;
  for (const RouteId id : flows) {
    const Crossing* const first = crossings_.data() + flows_[Index(id)].first_crossing;
    goodputsim::Prefetch(first);
    goodputsim::Prefetch(first + flows_[Index(id)].crossings);
  }
  for (const RouteId id : flows) {
    const FlowState& flow = flows_[Index(id)];
    for (const Crossing& crossing : CrossingsOf(flow).first(std::min(flow.crossings, kMostLinks))) {
      goodputsim::Prefetch(&links_[crossing.link]);
      goodputsim::Prefetch(users_.data() + crossing.user);
    }
  }
}

inline void IncrementalSolver::UpdateLevel(int32_t index) {
  LinkState& link = links_[index];
  link.stale = 0;
  const std::span<const User> users(users_.data() + link.first_user, link.users);
  double load = 0;
  double wanted = 0;
  double weight = 0;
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
    // Flows that want less than an equal share leave the rest to the others, until none does.
    level = link.capacity / weight;
    while (true) {
      double room = link.capacity;
      double held_back = 0;
      for (size_t u = 0; u < users.size(); ++u) {
        const bool content = demands_[u] < level;
        room -= content ? users[u].weight * demands_[u] : 0;
        held_back += content ? 0 : users[u].weight;
      }
      if (held_back >= weight || held_back == 0) break;
      weight = held_back;
      level = room / held_back;
    }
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
  // A new bottleneck has counted the flow as held back only if it wanted more than it now gets.
  const int32_t prepared = moved && step > 0 ? kOwnLimit : bottleneck;
  if (std::fabs(step) <= rate * tolerance_ / 2) return;
  flow.rate = rate;
  MarkChanged(index);
  for (const Crossing& crossing : CrossingsOf(flow)) {
    LinkState& link = links_[crossing.link];
    link.load += crossing.weight * step;
    if (crossing.link == prepared) continue;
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
