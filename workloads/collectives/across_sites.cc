// For a group that spans sites: a ring reduce-scatters within each site, members at the same place
// in their sites exchange their parts directly, and a ring gathers within each site. Every byte
// crosses between sites once for each pass, on as many connections as the smallest site has
// members. An all-reduce of two sites crosses once in all: each sends its whole sum.
#include <algorithm>
#include <vector>

#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

bool AcrossSitesSupports(sim::Collective collective, const Shape& shape) {
  return IsMadeOfPasses(collective) && shape.sites.size() > 1;
}

int CrossingsOf(sim::Collective collective, const Shape& shape) {
  return shape.sites.size() == 2 ? 1 : PassesOf(collective);
}

int LanesOf(const Shape& shape) {
  return std::ranges::min_element(shape.sites, {}, &Shape::members)->members;
}

void AddPassWithinSites(const Shape& shape, Pattern& pattern) {
  pattern.BeginPhase();
  for (const Shape& site : shape.sites) kRing.describe(sim::Collective::kAllGather, site, pattern);
}

void DescribeAcrossSites(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  if (collective != sim::Collective::kAllGather) AddPassWithinSites(shape, pattern);
  const int lanes = LanesOf(shape);
  std::vector<std::vector<int>> by_lane(lanes);
  for (const Shape& site : shape.sites) {
    std::vector<int> members;
    for (const std::vector<int>& island : site.islands)
      members.insert(members.end(), island.begin(), island.end());
    for (int lane = 0; lane < lanes; ++lane)
      by_lane[lane].push_back(members[int64_t{lane} * site.members / lanes]);
  }
  const int crossings = CrossingsOf(collective, shape);
  const double share =
      1.0 * PassesOf(collective) / crossings / lanes / static_cast<double>(shape.sites.size());
  for (int crossing = 0; crossing < crossings; ++crossing) {
    pattern.BeginPhase();
    for (const std::vector<int>& lane : by_lane) {
      for (const int from : lane) {
        for (const int to : lane) {
          if (from != to) pattern.Connect({from, to, 0, share});
        }
      }
    }
  }
  if (collective != sim::Collective::kReduceScatter) AddPassWithinSites(shape, pattern);
}

double AcrossSitesForm(sim::Collective collective, const Shape& shape, const Hops& hops,
                       double bytes) {
  const auto sites = static_cast<double>(shape.sites.size());
  const double lanes = LanesOf(shape);
  const double link_bytes = PassesOf(collective) * bytes / sites;
  const double rate =
      std::min({hops.between_sites.beta_bytes_per_s, lanes * hops.site_pair_bytes_per_s,
                lanes * hops.far.beta_bytes_per_s / (sites - 1)});
  return PassesOf(collective) *
             kRing.closed_form(sim::Collective::kAllGather, shape.sites.front(), hops, bytes) +
         CrossingsOf(collective, shape) * hops.between_sites.alpha_s + link_bytes / rate;
}

}  // namespace

const Algorithm kAcrossSites = {"across_sites", AcrossSitesSupports, DescribeAcrossSites,
                                AcrossSitesForm};

}  // namespace goodputsim::workloads
