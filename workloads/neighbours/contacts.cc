#include "workloads/neighbours/contacts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace goodputsim::workloads {
namespace {

constexpr double kFull = 1 + 1e-10;

struct LinkUser {
  int tenant;
  double peak;
  double full;  // These two are shares of its step.
  double busy;
};

struct SharedLink {
  double peak = 0;
  absl::InlinedVector<LinkUser, 2> users;
};

using SharedLinks = absl::flat_hash_map<LinkId, SharedLink>;

SharedLinks ListSharedLinks(std::span<const Tenant> tenants, const PlacedStep& background) {
  SharedLinks links;
  for (int tenant = 0; tenant < std::ssize(tenants); ++tenant) {
    const auto [step, alone_s, number, is_rough] = tenants[tenant];
    for (const PlacedStep::OpenLink& open : step->open_links) {
      const auto [peak, full_s, crossed_s, is_scale_up] = step->demands[Index(open.own)];
      SharedLink& link = links[open.link];
      if (open.of_own_node && !link.users.empty()) continue;
      link.peak += peak;
      link.users.push_back(
          {tenant, peak, full_s / alone_s, std::min(1.0, std::max(crossed_s, full_s) / alone_s)});
    }
  }
  for (const PlacedStep::OpenLink& open : background.open_links)
    links[open.link].peak += background.demands[Index(open.own)].peak;
  return links;
}

// The share of steps in which the bursts of two jobs may come together, beyond chance. Periods in a
// ratio of 3 to 2 stay in phase, and meet in every second step of the longer.
double ShareInPhase(double a_s, double b_s) {
  constexpr int kLongestCycle = 4;
  constexpr double kSlowDrift = 0.03;
  constexpr double kInLongerCycles = 0.05;
  const double ratio = std::max(a_s, b_s) / std::min(a_s, b_s);
  for (int steps = 1; steps <= kLongestCycle; ++steps) {
    if (std::abs(ratio * steps - std::round(ratio * steps)) < kSlowDrift) return 1.0 / steps;
  }
  return kInLongerCycles;
}

// The victim loses time only while both send, and no more than the other's bytes take.
Effect EffectOn(const LinkUser& victim, const LinkUser& other, const SharedLink& link,
                double in_phase) {
  double crowd_peak = 0;
  double crowd_busy = 0;
  for (const LinkUser& third : link.users) {
    if (&third == &victim || &third == &other) continue;
    crowd_peak += third.peak;
    crowd_busy = std::min(1.0, crowd_busy + std::max(third.busy, in_phase));
  }
  const double overlap =
      std::lerp(victim.busy * other.busy, std::min(victim.busy, other.busy), in_phase);
  const auto delay_at = [&](double peak) {
    return std::min(other.full, overlap * std::clamp(peak - 1, 0.0, other.peak));
  };
  const double in_crowd = crowd_busy * delay_at(link.peak);
  const double delay = std::max(delay_at(link.peak - crowd_peak), in_crowd);
  return {delay, in_crowd, victim.busy > 0 ? std::min(1.0, delay / victim.busy) : 0};
}

std::vector<Contact> ContactsUnderCongestion(std::span<const Tenant> tenants,
                                             const SharedLinks& links) {
  constexpr Effect kGreatest = {1, 1, 1};
  const auto fills = [](const LinkDemand& demand) { return demand.peak > kFull; };
  std::vector<bool> meets_full_link;
  for (const Tenant& tenant : tenants)
    meets_full_link.push_back(std::ranges::any_of(tenant.step->demands, fills));
  std::map<std::array<int, 2>, Contact> pairs;
  for (const auto& [id, link] : links) {
    for (const LinkUser& user : link.users) {
      if (link.peak > kFull) meets_full_link[user.tenant] = true;
      const std::array pair = {link.users.front().tenant, user.tenant};
      if (pair[0] != pair[1]) pairs[pair] = {pair, {kGreatest, kGreatest}};
    }
  }
  std::vector<Contact> contacts;
  for (const auto& [pair, contact] : pairs) contacts.push_back(contact);
  for (const std::vector<int>& set : JoinedSets(tenants.size(), contacts)) {
    if (std::ranges::any_of(set, [&](int one) -> bool { return meets_full_link[one]; })) continue;
    std::erase_if(contacts, [&](const Contact& contact) {
      return std::ranges::binary_search(set, contact.tenants[0]);
    });
  }
  return contacts;
}

}  // namespace

std::vector<Contact> FindContacts(std::span<const Tenant> tenants, const PlacedStep& background,
                                  double least_delay) {
  const SharedLinks links = ListSharedLinks(tenants, background);
  if (background.traffic.system.congestion().model != sim::Congestion::Model::kNone)
    return ContactsUnderCongestion(tenants, links);
  // Only the largest effects are kept, so the order of the links changes nothing.
  std::map<std::array<int, 2>, Contact> pairs;
  for (const auto& [id, link] : links) {
    for (auto a = link.users.begin(); link.peak > kFull && a != link.users.end(); ++a) {
      for (auto b = a + 1; b != link.users.end(); ++b) {
        const double in_phase =
            ShareInPhase(tenants[a->tenant].alone_s, tenants[b->tenant].alone_s);
        const std::array effects = {EffectOn(*a, *b, link, in_phase),
                                    EffectOn(*b, *a, link, in_phase)};
        if (std::max(effects[0].delay, effects[1].delay) <= least_delay) continue;
        const std::array pair = {a->tenant, b->tenant};
        Contact& contact = pairs.try_emplace(pair, Contact{pair}).first->second;
        for (size_t end = 0; end < effects.size(); ++end) {
          Effect& worst = contact.effects[end];
          worst = {std::max(worst.delay, effects[end].delay),
                   std::max(worst.delay_in_crowd, effects[end].delay_in_crowd),
                   std::max(worst.disturbed, effects[end].disturbed)};
        }
      }
    }
  }
  std::vector<Contact> contacts;
  for (const auto& [pair, contact] : pairs) contacts.push_back(contact);
  return contacts;
}

std::vector<std::vector<int>> JoinedSets(size_t tenants, std::span<const Contact> contacts) {
  std::vector<int> first(tenants);  // Of each one's set.
  std::iota(first.begin(), first.end(), 0);
  for (const Contact& contact : contacts) {
    const auto [low, high] = std::minmax({first[contact.tenants[0]], first[contact.tenants[1]]});
    if (low != high) std::ranges::replace(first, high, low);
  }
  std::vector<std::vector<int>> sets(tenants);
  for (size_t tenant = 0; tenant < tenants; ++tenant)
    sets[first[tenant]].push_back(static_cast<int>(tenant));
  std::erase_if(sets, [](const std::vector<int>& set) { return set.size() < 2; });
  return sets;
}

}  // namespace goodputsim::workloads
