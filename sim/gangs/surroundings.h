// Tells whether the strands of a bundle have the same surroundings, from hashes of their links.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/hash.h"
#include "sim/gangs/gangs.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

class Surroundings {
 public:
  Surroundings(const Gangs& gangs, const Traffic& traffic)
      : traffic_(traffic), links_(traffic.system.links().size()) {
    for (uint32_t bundle = 0; bundle < gangs.bundles.size(); ++bundle) {
      const uint64_t hash = StableHash(bundle);
      const bool is_context = gangs.bundles[bundle].activity == Activity::kContextComm;
      for (const uint32_t group : gangs.bundles[bundle].groups.Of(gangs.groups)) {
        ForEachShare(group, [&](const LinkShare& share) {
          LinkUsers& users = links_[Index(share.link)];
          if (is_context && std::exchange(users.last_context, bundle) != bundle) ++users.contexts;
          users.bundles += hash;
          users.loads += Scramble(hash + HashOf(share));
        });
      }
    }
  }

  bool MeetNobody(std::span<const uint32_t> groups) const {
    bool meet = false;
    for (const uint32_t group : groups)
      ForEachShare(group, [&](const LinkShare& /*share*/) { meet = true; });
    return !meet;
  }

  // Whether they meet the same bundles, on links of the same speed.
  bool HaveSameRivals(std::span<const uint32_t> groups) const {
    return HashAlike(groups, [&](const LinkShare& share) {
      return Scramble(links_[Index(share.link)].bundles + HashOf(share));
    });
  }

  // Whether those also load their links equally.
  bool HaveSameLoads(std::span<const uint32_t> groups) const {
    return HashAlike(groups, [&](const LinkShare& share) {
      return Scramble(links_[Index(share.link)].loads + HashOf(share));
    });
  }

  // For context groups: whether others of that kind use their links.
  bool MeetOtherContexts(std::span<const uint32_t> groups) const {
    bool meet = false;
    for (const uint32_t group : groups) {
      ForEachShare(group, [&](const LinkShare& share) {
        meet = meet || links_[Index(share.link)].contexts > 1;
      });
    }
    return meet;
  }

  bool MeetEachOther(std::span<const uint32_t> groups) {
    bool meet = false;
    for (const uint32_t group : groups) {
      ForEachShare(group, [&](const LinkShare& share) {
        LinkUsers& users = links_[Index(share.link)];
        meet = meet || (users.bundle == groups.front() && users.group != group);
        users.bundle = groups.front();
        users.group = group;
      });
    }
    return meet;
  }

 private:
  struct LinkUsers {
    uint64_t bundles = 0;
    uint64_t loads = 0;
    int32_t contexts = 0;  // Bundles of context groups.
    uint32_t last_context = UINT32_MAX;
    // The last that MeetEachOther saw here. A bundle is known by its first group.
    uint32_t bundle = UINT32_MAX;
    uint32_t group = 0;
  };

  uint64_t HashOf(const LinkShare& share) const {
    return RoundedBits(traffic_.system.SoloRateOn(share).bytes_per_s());
  }

  template <typename Visit>
  void ForEachShare(uint32_t group, Visit visit) const {
    std::optional<RouteId> last;
    for (const RoutedTransfer& routed : traffic_.group_transfers[group].Of(traffic_.transfers)) {
      for (const Phase& phase : routed.phases.Of(traffic_.phases)) {
        if (last >= phase.route) continue;
        last = phase.route;
        for (const LinkShare& share : traffic_.system.shares(phase.route)) visit(share);
      }
    }
  }

  template <typename Hash>
  bool HashAlike(std::span<const uint32_t> groups, Hash hash) const {
    const auto sum_of = [&](uint32_t group) {
      uint64_t sum = 0;
      ForEachShare(group, [&](const LinkShare& share) { sum += hash(share); });
      return sum;
    };
    return std::ranges::all_of(
        groups.subspan(1),
        [&, first = sum_of(groups.front())](uint32_t group) { return sum_of(group) == first; });
  }

  const Traffic& traffic_;
  std::vector<LinkUsers> links_;
};

}  // namespace goodputsim::sim
