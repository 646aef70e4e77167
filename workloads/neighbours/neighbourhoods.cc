#include "workloads/neighbours/neighbourhoods.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace goodputsim::workloads {
namespace {

constexpr double kFull = 1 + 1e-10;

struct LinkUser {
  int tenant;
  double peak;
  double full;  // These two are shares of its step.
  double crossed;
};

struct SharedLink {
  double peak = 0;
  absl::InlinedVector<LinkUser, 2> users;
};

// The victim loses no more than the time of the other's bytes, and only while both send. Without
// the other, each second of its own sending would have needed at most the other's peak less.
double MostDelay(const LinkUser& victim, const LinkUser& other, double peak) {
  return std::min(other.full,
                  victim.crossed * std::max(1.0, victim.peak) * std::min(other.peak, peak - 1));
}

absl::flat_hash_map<LinkId, SharedLink> ListSharedLinks(std::span<const Tenant> tenants,
                                                        const PlacedStep& background) {
  absl::flat_hash_map<LinkId, SharedLink> links;
  for (int tenant = 0; tenant < std::ssize(tenants); ++tenant) {
    const auto [step, alone_s] = tenants[tenant];
    for (const PlacedStep::OpenLink& open : step->open_links) {
      const LinkDemand& demand = step->demands[Index(open.own)];
      SharedLink& link = links[open.link];
      link.peak += demand.peak;
      if (open.of_own_node && !link.users.empty()) continue;
      link.users.push_back({tenant, demand.peak, demand.full_s / alone_s,
                            std::min(1.0, demand.crossed_s / alone_s)});
    }
  }
  for (const PlacedStep::OpenLink& open : background.open_links)
    links[open.link].peak += background.demands[Index(open.own)].peak;
  return links;
}

}  // namespace

std::vector<std::vector<int>> FindNeighbourhoods(std::span<const Tenant> tenants,
                                                 const PlacedStep& background, double least_delay) {
  const bool congests =
      background.traffic.system.congestion().model != sim::Congestion::Model::kNone;
  // Each tenant has the number of the first in its set, whatever the order of the links.
  std::vector<int> first(tenants.size());
  std::iota(first.begin(), first.end(), 0);
  const auto join = [&](int a, int b) {
    const int low = std::min(first[a], first[b]);
    const int high = std::max(first[a], first[b]);
    if (low != high) std::ranges::replace(first, high, low);
  };
  std::vector<bool> meets_full_link(tenants.size());
  for (const auto& [id, link] : ListSharedLinks(tenants, background)) {
    if (link.peak <= kFull && !congests) continue;
    for (const LinkUser& victim : link.users) {
      if (link.peak > kFull) meets_full_link[victim.tenant] = true;
      for (const LinkUser& other : link.users) {
        if (congests || MostDelay(victim, other, link.peak) > least_delay)
          join(victim.tenant, other.tenant);
      }
    }
  }
  std::vector<std::vector<int>> sets(tenants.size());
  for (int tenant = 0; tenant < std::ssize(tenants); ++tenant) {
    sets[first[tenant]].push_back(tenant);
    const auto fills = [](const LinkDemand& demand) { return demand.peak > kFull; };
    if (congests && std::ranges::any_of(tenants[tenant].step->demands, fills))
      meets_full_link[tenant] = true;
  }
  std::erase_if(sets, [&](const std::vector<int>& set) {
    return set.size() < 2 ||
           std::ranges::none_of(set, [&](int one) { return meets_full_link[one]; });
  });
  return sets;
}

}  // namespace goodputsim::workloads
