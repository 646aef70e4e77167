// How traffic between scale-up domains gets onto the fabric and off it again.
//
// An accelerator uses its own NICs. With PXN on a fabric with rails, it first hands its data to the
// accelerator of its node that has the receiver's index, so that the data keeps to one rail. If a
// fault has separated those NICs, the traffic spreads over the rails that still join the two nodes,
// and failing that takes any two joined NICs of the two domains.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/hash.h"
#include "sim/base/units.h"
#include "sim/network/link.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {

// A NIC, and the accelerator beside it that passes the data on.
struct Gateway {
  int32_t accelerator;
  int32_t nic;
};

inline Gateway OwnGateway(const ClusterParts& parts, int accelerator, int lane) {
  const int per_node = parts.spec.accelerators_per_node;
  return {accelerator, accelerator / per_node * parts.spec.nics_per_node() +
                           parts.lane_nics[accelerator % per_node * parts.lanes + lane]};
}

inline bool ChangesRail(const ClusterParts& parts) {
  return parts.wiring.has_rails && parts.spec.fabric.pxn;
}

// Where `from` enters an intact fabric, towards an accelerator with this index in its node.
inline Gateway SendingGateway(const ClusterParts& parts, int from, int to_index, int lane) {
  const Gateway own = OwnGateway(parts, from, lane);
  if (!ChangesRail(parts)) return own;
  const int peer = from - from % parts.spec.accelerators_per_node + to_index;
  if (parts.scale_up.domains[peer] != parts.scale_up.domains[from]) return own;
  const Gateway beside = OwnGateway(parts, peer, lane);
  return beside.nic == own.nic ? own : beside;
}

// With its host, if that limits such traffic.
inline void AddNic(const ClusterParts& parts, int nic, bool inward, bool between_sites,
                   double weight, std::vector<sim::LinkShare>& shares) {
  shares.push_back({parts.NicLink(nic, inward), weight});
  if (parts.host_pairs == 0 || parts.HostWeight(between_sites) == 0) return;
  shares.push_back({parts.HostLink(nic / parts.spec.nics_per_node(), inward),
                    weight * parts.HostWeight(between_sites)});
}

// Appends the links between an accelerator and the link to another site: its NICs, and not its
// site's fabric. Returns the latency of a relay on the way, or nothing if it can reach no NIC.
std::optional<Duration> RouteSiteEnd(const ClusterParts& parts, int accelerator, bool inward,
                                     double weight, std::vector<sim::LinkShare>& shares);

inline Duration LatencyBetweenSites(const ClusterParts& parts) {
  const NicSpec& nic = parts.spec.nic;
  return nic.latency + nic.overhead.Times(2) + parts.spec.sites.latency;
}

// A connection's ECMP hash has a part for each end, so an all-to-all hashes once per pair.
inline uint64_t SenderHash(const ClusterParts& parts, int from, int lane, uint32_t connection) {
  return StableHash(parts.spec.seed, uint64_t{connection} << 32 | static_cast<uint32_t>(from),
                    lane);
}

// Appends the paths between two switches that a pair's connections hash to.
inline Duration HashConnections(const ClusterParts& parts, int from_leaf, int to_leaf,
                                uint64_t sender_hash, int to, double weight,
                                std::vector<sim::LinkShare>& shares) {
  const int count = parts.spec.fabric.connections_per_peer;
  Duration latency;
  for (int i = 0; i < count; ++i) {
    const uint64_t hash = ConnectionHash(sender_hash, to, i);
    latency =
        std::max(latency, parts.router->Hash(from_leaf, to_leaf, hash, weight / count, shares));
  }
  return latency;
}

// Cluster::Route for one lane of two accelerators in different domains.
absl::StatusOr<Duration> RouteLane(const ClusterParts& parts, int from, int to, int lane,
                                   uint32_t connection, double weight,
                                   std::vector<sim::LinkShare>& shares);

}  // namespace goodputsim::topology
