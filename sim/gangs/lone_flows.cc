#include "sim/gangs/lone_flows.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace goodputsim::sim {

LoneFlows::LoneFlows(const FlowSystem& system) : words_(system.route_count() / kBits + 1) {
  constexpr size_t kMostWordsOfLink = 16;
  std::vector<absl::InlinedVector<Rivals, 3>> by_link(system.links().size());
  for (uint32_t route = 0; route < system.route_count(); ++route) {
    for (const LinkShare& share : system.shares(MakeId<RouteId>(route))) {
      auto& users = by_link[Index(share.link)];
      if (users.empty() || users.back().word != route / kBits) users.push_back({0, route / kBits});
      users.back().routes |= BitOf(route);
    }
  }
  std::vector<uint64_t> met(words_.size());
  // Appends the route's rivals to rivals_. False if it has to leave some out.
  const auto list_rivals = [&](uint32_t route) {
    const size_t first = rivals_.size();
    bool complete = true;
    for (const LinkShare& share : system.shares(MakeId<RouteId>(route))) {
      const auto& users = by_link[Index(share.link)];
      complete = complete && users.size() <= kMostWordsOfLink;
      for (size_t i = 0; i < users.size() && users.size() <= kMostWordsOfLink; ++i) {
        if (met[users[i].word] == 0) rivals_.push_back({0, users[i].word});
        met[users[i].word] |= users[i].routes;
      }
    }
    for (Rivals& rivals : std::span(rivals_).subspan(first))
      rivals.routes = std::exchange(met[rivals.word], 0);
    return complete;
  };
  for (uint32_t route = 0; route < system.route_count(); ++route) {
    if (!list_rivals(route) ||
        rivals_.size() > 1 + system.shares(MakeId<RouteId>(route)).size() / 2)
      words_[route / kBits].crowded |= BitOf(route);
    rivals_.clear();
  }
  // A crowded route lists only the rivals that it may have to wake.
  const auto is_crowded = [&](Rivals rivals) {
    return (rivals.routes & ~words_[rivals.word].crowded) == 0;
  };
  for (uint32_t route = 0; route < system.route_count(); ++route) {
    list_rivals(route);
    if (is_crowded({BitOf(route), route / kBits})) {
      rivals_.erase(std::remove_if(rivals_.begin() + first_.back(), rivals_.end(), is_crowded),
                    rivals_.end());
    }
    first_.push_back(NextIndex(rivals_));
  }
}

}  // namespace goodputsim::sim
