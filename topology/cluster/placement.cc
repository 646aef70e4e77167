#include "topology/cluster/placement.h"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <numeric>
#include <utility>
#include <vector>

#include "sim/base/format.h"
#include "sim/base/random.h"
#include "sim/base/status.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {
namespace {

absl::StatusOr<std::vector<int>> ListedNodes(const Cluster& cluster, const PlacementSpec& placement,
                                             int64_t ranks, int needed) {
  constexpr char kKey[] = "cluster.placement.nodes";
  std::vector<int> nodes;
  std::vector<bool> taken(cluster.nodes());
  for (const std::string& name : placement.nodes) {
    const absl::StatusOr<int> node = cluster.parts().names().FindNode(name);
    if (!node.ok()) return BadInput(kKey, node.status().message());
    if (taken[*node]) {
      return BadInput(kKey, NodeName(cluster.spec(), *node),
                      " is listed twice. List each node once.");
    }
    taken[*node] = true;
    nodes.push_back(*node);
  }
  if (std::ssize(nodes) >= needed) return nodes;
  return BadInput(kKey, FormatCount(ranks), " ranks need ", FormatCount(needed),
                  " nodes, but the list has ", FormatCount(std::ssize(nodes)),
                  ". List more nodes, or use fewer ranks.");
}

// At least `needed` nodes, in rank order.
absl::StatusOr<std::vector<int>> ChooseNodes(const Cluster& cluster, const PlacementSpec& placement,
                                             int64_t ranks, int needed) {
  if (placement.kind == PlacementSpec::Kind::kExplicit) {
    return ListedNodes(cluster, placement, ranks, needed);
  }
  std::vector<int> nodes(cluster.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  if (placement.kind == PlacementSpec::Kind::kRandom) {
    // std::shuffle differs between standard libraries.
    RandomStream stream = MakeRandomStream(placement.seed, "placement", 0);
    for (int i = 0; i < needed; ++i) {
      std::swap(
          nodes[i],
          nodes[boost::random::uniform_int_distribution<int>(i, cluster.nodes() - 1)(stream)]);
    }
  }
  return nodes;
}

absl::StatusOr<std::vector<AcceleratorId>> PlaceAligned(const Cluster& cluster, int group,
                                                        int64_t ranks) {
  if (group > LargestDomain(cluster)) {
    return BadInput("cluster.placement.group", FormatCount(group),
                    " ranks do not fit in a scale-up domain. Use at most ",
                    FormatCount(LargestDomain(cluster)), ".");
  }
  const std::vector<int32_t>& starts = cluster.parts().scale_up.starts;
  std::vector<AcceleratorId> accelerators;
  accelerators.reserve(ranks);
  for (size_t domain = 0; domain + 1 < starts.size(); ++domain) {
    const int end = starts[domain + 1] - (starts[domain + 1] - starts[domain]) % group;
    for (int at = starts[domain]; at < end && std::ssize(accelerators) < ranks; ++at)
      accelerators.push_back(MakeId<AcceleratorId>(at));
  }
  if (std::ssize(accelerators) == ranks) return accelerators;
  return BadInput("cluster.placement", "in groups of ", FormatCount(group),
                  ", the scale-up domains hold ", FormatCount(std::ssize(accelerators)),
                  " ranks, not ", FormatCount(ranks), ". Use a smaller group, or fewer ranks.");
}

absl::StatusOr<std::vector<AcceleratorId>> PlaceInEverySite(const Cluster& cluster,
                                                            PlacementSpec placement,
                                                            int64_t ranks) {
  const int sites = cluster.spec().sites.count;
  const int64_t each = (ranks + sites - 1) / sites;
  const bool is_listed = placement.kind == PlacementSpec::Kind::kExplicit;
  placement.in_every_site = false;
  const int64_t placed = is_listed                                        ? ranks
                         : placement.kind == PlacementSpec::Kind::kRandom ? cluster.accelerators()
                                                                          : each;
  ASSIGN_OR_RETURN(std::vector<AcceleratorId> places, PlaceRanks(cluster, placement, placed));
  if (!is_listed) {
    std::erase_if(places, [&](AcceleratorId place) { return cluster.SiteOf(place) > 0; });
    if (std::ssize(places) < each) {
      return BadInput("cluster.placement", "a site holds ", FormatCount(std::ssize(places)),
                      " ranks in such groups, not ", FormatCount(each), ". Use fewer ranks.");
    }
    places.resize(ranks);
    for (int64_t rank = each; rank < ranks; ++rank)
      places[rank] =
          MakeId<AcceleratorId>(Index(places[rank - each]) + cluster.accelerators() / sites);
  }
  for (int64_t rank = 0; rank < ranks; ++rank) {
    if (cluster.SiteOf(places[rank]) == rank / each) continue;
    return BadInput("cluster.placement.nodes", "under job.local_steps each site takes ",
                    FormatCount(each), " ranks in turn, but rank ", rank, " is in site ",
                    cluster.SiteOf(places[rank]), ". List as many nodes of each site, in order.");
  }
  return places;
}

}  // namespace

AlignedRoom RoomFor(const Cluster& cluster, int group) {
  const std::vector<int32_t>& starts = cluster.parts().scale_up.starts;
  AlignedRoom room;
  for (size_t domain = 0; domain + 1 < starts.size(); ++domain) {
    const bool unbroken = room.ranks == starts[domain];
    room.ranks += (starts[domain + 1] - starts[domain]) / group * int64_t{group};
    if (unbroken) room.like_packed = room.ranks;
  }
  return room;
}

int LargestDomain(const Cluster& cluster) {
  const std::vector<int32_t>& starts = cluster.parts().scale_up.starts;
  int largest = 0;
  for (size_t domain = 0; domain + 1 < starts.size(); ++domain)
    largest = std::max(largest, starts[domain + 1] - starts[domain]);
  return largest;
}

std::vector<AcceleratorId> FillNodes(const Cluster& cluster, std::span<const int> nodes,
                                     int64_t ranks) {
  const int per_node = cluster.accelerators_per_node();
  std::vector<AcceleratorId> accelerators;
  accelerators.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    accelerators.push_back(
        MakeId<AcceleratorId>(nodes[rank / per_node] * per_node + rank % per_node));
  }
  return accelerators;
}

absl::StatusOr<std::vector<AcceleratorId>> PlaceRanks(const Cluster& cluster,
                                                      const PlacementSpec& placement,
                                                      int64_t ranks) {
  const int per_node = cluster.accelerators_per_node();
  const int64_t needed = ranks / per_node + (ranks % per_node > 0 ? 1 : 0);
  if (ranks > cluster.accelerators()) {
    return BadInput("cluster.nodes", FormatCount(ranks), " ranks do not fit on ",
                    FormatCount(cluster.accelerators()), " accelerators. Use ", FormatCount(needed),
                    " nodes, or fewer ranks.");
  }
  if (placement.in_every_site) return PlaceInEverySite(cluster, placement, ranks);
  if (placement.kind == PlacementSpec::Kind::kAligned)
    return PlaceAligned(cluster, placement.group, ranks);
  ASSIGN_OR_RETURN(const std::vector<int> nodes,
                   ChooseNodes(cluster, placement, ranks, static_cast<int>(needed)));
  return FillNodes(cluster, nodes, ranks);
}

}  // namespace goodputsim::topology
