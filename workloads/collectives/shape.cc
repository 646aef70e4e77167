#include "workloads/collectives/shape.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

absl::StatusOr<Duration> LatencyTo(const topology::Cluster& cluster,
                                   std::span<const AcceleratorId> members,
                                   const std::vector<int>& island) {
  std::vector<sim::LinkShare> unused;
  return cluster.Route(members[0], members[island[0]], 0, 1, unused);
}

}  // namespace

Bandwidth NetworkBandwidthEach(const topology::Cluster& cluster, int senders) {
  const int per_node = cluster.accelerators_per_node();
  const double nics_each = static_cast<double>(cluster.nics_per_node()) / per_node;
  return cluster.nic_bandwidth().Scaled(std::max(nics_each, 1.0 / std::min(senders, per_node)));
}

double ScaleUpShare(const topology::Cluster& cluster, int members) {
  const topology::ScaleUpSpec& scale_up = cluster.spec().scale_up;
  const int domain = scale_up.domain > 0 ? scale_up.domain : cluster.accelerators_per_node();
  if (!scale_up.mesh || members >= domain) return 1;
  return std::max(1.0, members - 1.0) / (domain - 1);
}

absl::StatusOr<Shape> ShapeOf(const topology::Cluster& cluster,
                              std::span<const AcceleratorId> members) {
  Shape shape;
  shape.members = static_cast<int>(members.size());
  shape.scale_up_reduces = cluster.scale_up_reduces();
  shape.fabric_reduces = cluster.fabric_reduces();
  absl::flat_hash_map<int, int> island_of_domain;
  for (int m = 0; m < shape.members; ++m) {
    const auto [entry, is_new] =
        island_of_domain.try_emplace(cluster.ScaleUpDomain(members[m]), shape.island_count());
    if (is_new) shape.islands.emplace_back();
    shape.islands[entry->second].push_back(m);
  }
  int smallest_island = shape.members;
  for (const std::vector<int>& island : shape.islands) {
    shape.largest_island = std::max(shape.largest_island, static_cast<int>(island.size()));
    smallest_island = std::min(smallest_island, static_cast<int>(island.size()));
  }
  shape.scale_up_share = ScaleUpShare(cluster, shape.largest_island);
  shape.scale_up_pair_share = ScaleUpShare(cluster, 2);
  shape.wires.inside = {cluster.scale_up_latency().seconds(),
                        cluster.scale_up_bandwidth().bytes_per_s()};
  if (shape.island_count() < 2) return shape;

  shape.channels = smallest_island;
  const double bandwidth = NetworkBandwidthEach(cluster, shape.channels).bytes_per_s();
  ASSIGN_OR_RETURN(const Duration near, LatencyTo(cluster, members, shape.islands[1]));
  ASSIGN_OR_RETURN(const Duration far,
                   LatencyTo(cluster, members, shape.islands[shape.island_count() / 2]));
  shape.wires.near = {near.seconds(), bandwidth};
  shape.wires.far = {far.seconds(), bandwidth};
  return shape;
}

bool HasShape(const topology::Cluster& cluster, std::span<const AcceleratorId> members,
              const Shape& shape) {
  if (std::ssize(members) != shape.members) return false;
  int last = -1;
  for (const std::vector<int>& island : shape.islands) {
    const int domain = cluster.ScaleUpDomain(members[island.front()]);
    const auto is_inside = [&](int m) { return cluster.ScaleUpDomain(members[m]) == domain; };
    if (std::exchange(last, domain) >= domain || !std::ranges::all_of(island, is_inside))
      return false;
  }
  const auto takes = [&](int island, sim::AlphaBeta hop) {
    const absl::StatusOr<Duration> latency = LatencyTo(cluster, members, shape.islands[island]);
    return latency.ok() && latency->seconds() == hop.alpha_s;
  };
  return shape.island_count() < 2 ||
         (takes(1, shape.wires.near) && takes(shape.island_count() / 2, shape.wires.far));
}

}  // namespace goodputsim::workloads
