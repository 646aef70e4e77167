#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "scenarios/simulate/cluster/cluster.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kBusiestLinksShown = 10;

struct TierTotals {
  int64_t links = 0;
  double bytes = 0;
  double bytes_per_s = 0;
  double max_utilisation = 0;
};

}  // namespace

schema::NetworkResult SummariseNetwork(const topology::Cluster& cluster,
                                       std::span<const double> link_bytes, double elapsed_s) {
  const std::span<const sim::Link> links = cluster.links();
  const auto utilisation = [&](double bytes, double bytes_per_s) {
    return elapsed_s > 0 ? bytes / (bytes_per_s * elapsed_s) : 0;
  };
  std::vector<TierTotals> totals(cluster.tier_names().size());
  // Ranked at float precision, so that rounding error does not reorder links that are alike.
  std::set<std::pair<float, size_t>> busiest;
  float least_busy = 0;
  // Links of a tier come in runs, and a copy of its totals stays in registers.
  int at = 0;
  TierTotals tier;
  for (size_t link = 0; link < link_bytes.size(); ++link) {
    const double bytes_per_s = links[link].capacity.bytes_per_s();
    if (bytes_per_s == 0) continue;
    if (const int own = cluster.TierOf(MakeId<LinkId>(link)); own != at) {
      totals[std::exchange(at, own)] = tier;
      tier = totals[own];
    }
    ++tier.links;
    tier.bytes_per_s += bytes_per_s;
    if (link_bytes[link] == 0) continue;
    tier.bytes += link_bytes[link];
    const double used = utilisation(link_bytes[link], bytes_per_s);
    tier.max_utilisation = std::max(tier.max_utilisation, used);
    if (static_cast<float>(used) <= least_busy) continue;
    busiest.emplace(-static_cast<float>(used), link);
    if (busiest.size() > kBusiestLinksShown) busiest.erase(std::prev(busiest.end()));
    if (busiest.size() == kBusiestLinksShown) least_busy = -busiest.rbegin()->first;
  }
  totals[at] = tier;

  schema::NetworkResult result;
  for (size_t i = 0; i < totals.size(); ++i) {
    if (totals[i].links == 0) continue;
    schema::NetworkResult::Tier& out = *result.add_tiers();
    out.set_name(cluster.tier_names()[i]);
    out.set_links(totals[i].links);
    out.set_carried_bytes(totals[i].bytes);
    out.set_mean_utilisation(utilisation(totals[i].bytes, totals[i].bytes_per_s));
    out.set_max_utilisation(totals[i].max_utilisation);
  }
  for (const auto& [rank, index] : busiest) {
    schema::NetworkResult::Link& link = *result.add_busiest_links();
    link.set_name(cluster.LinkName(MakeId<LinkId>(index)));
    link.set_tier(cluster.tier_names()[cluster.TierOf(MakeId<LinkId>(index))]);
    link.set_carried_bytes(link_bytes[index]);
    link.set_utilisation(utilisation(link_bytes[index], links[index].capacity.bytes_per_s()));
  }
  return result;
}

}  // namespace goodputsim::scenarios
