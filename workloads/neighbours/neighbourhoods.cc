#include "workloads/neighbours/neighbourhoods.h"

#include <algorithm>
#include <set>
#include <utility>

namespace goodputsim::workloads {
namespace {

// These were chosen on seeded random fleets, against all jobs simulated together.
constexpr double kLeastWeight = 0.004;  // As a share of the step.
// What a job does to others changes by this share of its sending that is disturbed.
constexpr double kPassedOn = 0.8;
// A transfer that hides behind computing can take two delays one at a time, but not both. This
// share of the smaller is expected to show.
constexpr double kBeyondSlack = 0.1;
// In a crowd, so many times as much of a delay shows as in pairs, and at least this share.
constexpr double kExposedInCrowd = 5;
constexpr double kLeastExposed = 0.2;
// Sets are simulated as one if a job would otherwise be simulated so often, on average.
constexpr double kMostRepeats = 1.5;

}  // namespace

std::vector<int> NeighbourhoodOf(int tenant, std::span<const std::vector<Influence>> influences,
                                 bool thorough) {
  double pair_delays = 0;
  double delays = 0;
  for (const Influence& one : influences[tenant]) {
    pair_delays += one.pair_delay;
    delays += one.effect.delay;
  }
  // The estimates do not know how much is hidden, but the pairs show it.
  const double exposed =
      delays > 0 ? std::clamp(kExposedInCrowd * pair_delays / delays, kLeastExposed, 1.0) : 1;
  std::vector<std::pair<int, double>> open;
  for (const auto& [from, effect, pair_delay] : influences[tenant]) {
    open.emplace_back(from,
                      std::max({pair_delay, exposed * effect.delay_in_crowd,
                                kPassedOn * effect.disturbed * (pair_delays - pair_delay),
                                kBeyondSlack * std::min(effect.delay, delays - effect.delay)}));
  }
  std::set<int> members = {tenant};
  while (!open.empty()) {
    const auto heaviest = std::ranges::max_element(open, {}, &std::pair<int, double>::second);
    const auto [member, weight] = *heaviest;
    open.erase(heaviest);
    if (!thorough && weight < kLeastWeight * (1 + pair_delays)) break;
    if (!members.insert(member).second) continue;
    for (const Influence& one : influences[member])
      open.emplace_back(one.from, kPassedOn * weight * one.effect.disturbed);
  }
  return {members.begin(), members.end()};
}

std::vector<std::vector<int>> ShareSimulations(size_t tenants, std::vector<std::vector<int>> sets) {
  std::vector<Contact> joins;
  for (std::vector<int>& set : sets) {
    for (const std::vector<int>& other : sets) {
      if (other.size() > set.size() && std::ranges::includes(other, set)) set = other;
    }
    for (const int member : set) joins.push_back({{set.front(), member}});
  }
  for (const std::vector<int>& joined : JoinedSets(tenants, joins)) {
    const auto is_part = [&](const auto& set) { return std::ranges::includes(joined, set); };
    size_t members = 0;
    for (const std::vector<int>& set : std::set(sets.begin(), sets.end()))
      members += is_part(set) ? set.size() : 0;
    if (static_cast<double>(members) > kMostRepeats * static_cast<double>(joined.size()))
      std::ranges::replace_if(sets, is_part, joined);
  }
  return sets;
}

}  // namespace goodputsim::workloads
