// A group as an algorithm sees it: members sorted into islands, and the nominal links between them.
//
// Between islands there are as many channels as the smallest has members. Channel c uses the NIC of
// each island's member c, and so stays on its rail. Nine ranks on nodes of eight therefore have one
// channel, and the bandwidth of one NIC.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "sim/closed_forms/alpha_beta.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::workloads {

// Latency and bandwidth for one member.
struct Hops {
  sim::AlphaBeta inside;  // Within an island.
  sim::AlphaBeta near;    // To the next island.
  sim::AlphaBeta far;     // To the island halfway round the group.
  // For a group that spans sites: their link, and the most that two members send over it.
  sim::AlphaBeta between_sites = {};
  double site_pair_bytes_per_s = 1;
  // As in ProtocolCosts.
  double network_round_s = 0;
  int chunks_in_flight = 1;
};

// An island is the members that share a scale-up domain: usually a node.
struct Shape {
  int island_count() const { return static_cast<int>(islands.size()); }

  int members = 0;
  std::vector<std::vector<int>> islands;  // In order of their first members.
  int largest_island = 0;
  // Traffic between islands runs on this many channels, channel c through the NIC of each island's
  // member c, so that it uses every rail and stays on it. 1 for a single island.
  int channels = 1;
  Hops wires;
  // The share of a member's scale-up links that lead to other members: below 1 only on a mesh.
  double scale_up_share = 1;
  double scale_up_pair_share = 1;  // The same for one other member.
  bool scale_up_reduces = false;
  bool fabric_reduces = false;
  // If it spans sites, its part in each, without wires. Members keep their numbers.
  std::vector<Shape> sites = {};
};

// The hop between members whose numbers differ by `distance`, in an aligned block.
inline sim::AlphaBeta HopAtDistance(const Shape& shape, const Hops& hops, int distance) {
  return distance < shape.largest_island ? hops.inside : hops.far;
}

// On a mesh of 8, two members have 1 of their 7 links in common.
double ScaleUpShare(const topology::Cluster& cluster, int members);

// For one of `senders` neighbouring accelerators, which may have several NICs or share one, and
// share their host's limit.
Bandwidth NetworkBandwidthEach(const topology::Cluster& cluster, int senders);

absl::StatusOr<Shape> ShapeOf(const topology::Cluster& cluster,
                              std::span<const AcceleratorId> members);
// Whether that would give `shape`, which is quicker to tell. It may deny it for islands out of
// order.
bool HasShape(const topology::Cluster& cluster, std::span<const AcceleratorId> members,
              const Shape& shape);

}  // namespace goodputsim::workloads
