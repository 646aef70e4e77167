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

void SizeIslands(Shape& shape) {
  const auto [smallest, largest] =
      std::ranges::minmax_element(shape.islands, {}, &std::vector<int>::size);
  shape.largest_island = static_cast<int>(largest->size());
  shape.channels = shape.island_count() > 1 ? static_cast<int>(smallest->size()) : 1;
}

absl::Status AddSites(const topology::Cluster& cluster, std::span<const AcceleratorId> members,
                      Shape& shape) {
  const topology::SitesSpec& spec = cluster.spec().sites;
  if (spec.count == 1) return absl::OkStatus();
  absl::flat_hash_map<int, size_t> numbers;
  for (const std::vector<int>& island : shape.islands) {
    const auto [entry, is_new] =
        numbers.try_emplace(cluster.SiteOf(members[island[0]]), numbers.size());
    Shape& site = is_new ? shape.sites.emplace_back() : shape.sites[entry->second];
    site.islands.push_back(island);
    site.members += static_cast<int>(island.size());
  }
  if (shape.sites.size() == 1) shape.sites.clear();
  if (shape.sites.empty()) return absl::OkStatus();
  for (Shape& site : shape.sites) SizeIslands(site);
  ASSIGN_OR_RETURN(const Duration latency, LatencyTo(cluster, members, shape.sites[1].islands[0]));
  shape.wires.between_sites = {latency.seconds(), spec.payload_bytes_per_s()};
  shape.wires.site_pair_bytes_per_s = cluster.WindowRate(true, latency).bytes_per_s();
  return absl::OkStatus();
}

}  // namespace

Bandwidth NetworkBandwidthEach(const topology::Cluster& cluster, int senders) {
  const int per_node = cluster.accelerators_per_node();
  const double nics_each = static_cast<double>(cluster.nics_per_node()) / per_node;
  const double share = 1.0 / std::min(senders, per_node);
  return std::min(cluster.nic_bandwidth().Scaled(std::max(nics_each, share)),
                  cluster.spec().nic.host_limit.value_or(Bandwidth::Unlimited()).Scaled(share));
}

double ScaleUpShare(const topology::Cluster& cluster, int members) {
  return cluster.is_mesh() ? std::max(1.0, members - 1.0) / cluster.spec().scale_up.mesh_links : 1;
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
  SizeIslands(shape);
  shape.scale_up_share = ScaleUpShare(cluster, shape.largest_island);
  shape.scale_up_pair_share = ScaleUpShare(cluster, 2);
  shape.wires.inside = {cluster.scale_up_latency().seconds(),
                        cluster.scale_up_bandwidth().bytes_per_s()};
  if (shape.island_count() < 2) return shape;

  RETURN_IF_ERROR(AddSites(cluster, members, shape));
  const double bandwidth = NetworkBandwidthEach(cluster, shape.channels).bytes_per_s();
  ASSIGN_OR_RETURN(const Duration near, LatencyTo(cluster, members, shape.islands[1]));
  ASSIGN_OR_RETURN(const Duration far,
                   LatencyTo(cluster, members, shape.islands[shape.island_count() / 2]));
  // Those who use the near hop send to one peer.
  const bool near_leaves_site =
      cluster.SiteOf(members[0]) != cluster.SiteOf(members[shape.islands[1][0]]);
  shape.wires.near = {
      near.seconds(),
      std::min(bandwidth, cluster.WindowRate(near_leaves_site, near).bytes_per_s())};
  if (near_leaves_site) {
    shape.wires.near.beta_bytes_per_s =
        std::min(shape.wires.near.beta_bytes_per_s, shape.wires.between_sites.beta_bytes_per_s);
  }
  shape.wires.far = {far.seconds(), bandwidth};
  return shape;
}

bool HasShape(const topology::Cluster& cluster, std::span<const AcceleratorId> members,
              const Shape& shape) {
  if (std::ssize(members) != shape.members) return false;
  if (shape.island_count() > 1 && cluster.spec().sites.count > 1) return false;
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
