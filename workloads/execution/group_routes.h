// Routes between the members of one group, with a protocol's costs applied.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/status.h"
#include "sim/base/units.h"
#include "sim/network/link.h"
#include "sim/program/program.h"
#include "topology/cluster/cluster.h"
#include "workloads/collectives/library.h"
#include "workloads/collectives/pattern.h"
#include "workloads/collectives/shape.h"

namespace goodputsim::workloads {

// See relay.h. In use when fan_out > 0.
struct Relay {
  double fan_out = 0;
  const Shape* shape = nullptr;
};

class GroupRoutes {
 public:
  // `loads` holds each member's share of the tokens, and matters only with a `skew`. On a mesh, an
  // algorithm that `stripes` runs one copy of itself over each of the links to a member's island.
  GroupRoutes(const topology::Cluster& cluster, const ProtocolCosts& costs,
              std::span<const AcceleratorId> members,
              sim::Transfer::Skew skew = sim::Transfer::Skew::kEven,
              std::span<const double> loads = {}, Relay relay = {}, bool stripes = false)
      : cluster_(cluster),
        costs_(costs),
        members_(members),
        skew_(skew),
        loads_(loads),
        relay_(relay),
        stripes_(stripes && cluster.is_mesh()) {}

  int members() const { return static_cast<int>(members_.size()); }
  const topology::Cluster& cluster() const { return cluster_; }
  AcceleratorId accelerator(int member) const { return members_[member]; }
  const ProtocolCosts& costs() const { return costs_; }
  const Relay& relay() const { return relay_; }
  bool LeavesIsland(int from, int to) const {
    return cluster_.ScaleUpDomain(members_[from]) != cluster_.ScaleUpDomain(members_[to]);
  }
  // One pair's edge in an all-to-all, where `share` is what a pair sends under even loads.
  Edge ExchangeEdge(int from, int to, double share) const {
    return {from, to, 0, share * SendFactor(from) * ReceiveFactor(to)};
  }

  struct Path {
    Duration latency;  // Of the wires and the protocol.
    Bandwidth window_rate = Bandwidth::Unlimited();
  };
  // Appends `weight` of payload on the edge's links.
  absl::StatusOr<Path> Route(const Edge& edge, double weight,
                             std::vector<sim::LinkShare>& payload) const {
    if (edge.from == edge.to) return Path();
    const size_t first = payload.size();
    ASSIGN_OR_RETURN(const Duration wire, cluster_.Route(members_[edge.from], members_[edge.to],
                                                         edge.channel, weight, payload));
    if (stripes_) Stripe(edge.from, first, payload);
    return PathOf(wire, LeavesIsland(edge.from, edge.to), LeavesSite(edge.from, edge.to));
  }
  // The same for all pairs at once, each link once. Returns the longest path.
  absl::StatusOr<Path> RouteExchange(double share, std::vector<sim::LinkShare>& payload) const;
  // For the longest path within the group, whose wires take this long.
  Path LongestPath(Duration wire) const;

  double SendFactor(int member) const {
    return skew_ == sim::Transfer::Skew::kBySenderLoad ? loads_[member] : 1;
  }
  double ReceiveFactor(int member) const {
    return skew_ == sim::Transfer::Skew::kByReceiverLoad ? loads_[member] : 1;
  }
  Duration HopOverhead(bool leaves_island) const {
    return leaves_island ? network_hop_ : scale_up_hop_;
  }

 private:
  bool LeavesSite(int from, int to) const {
    return has_sites_ && cluster_.SiteOf(members_[from]) != cluster_.SiteOf(members_[to]);
  }
  Path PathOf(Duration wire, bool leaves_island, bool leaves_site) const {
    if (!leaves_island) return {wire + scale_up_hop_};
    if (leaves_site) return {wire + network_hop_, cluster_.WindowRate(true, wire)};
    // Hops in a row are mostly alike.
    if (wire != last_window_.first) last_window_ = {wire, cluster_.WindowRate(false, wire)};
    return {wire + network_hop_, last_window_.second};
  }
  // Spreads what the member sends on its mesh links, in `payload` from `first` on.
  void Stripe(int member, size_t first, std::vector<sim::LinkShare>& payload) const;

  const topology::Cluster& cluster_;
  ProtocolCosts costs_;
  std::span<const AcceleratorId> members_;
  sim::Transfer::Skew skew_;
  std::span<const double> loads_;
  Relay relay_;
  mutable std::pair<Duration, Bandwidth> last_window_ = {Duration(), Bandwidth::Unlimited()};
  bool stripes_;
  mutable std::vector<const std::vector<int>*> island_of_;  // By member, once Stripe needs it.
  bool has_sites_ = cluster_.spec().sites.count > 1;
  Duration network_hop_ = Duration::Seconds(costs_.network_hop_s);
  Duration scale_up_hop_ = Duration::Seconds(costs_.scale_up_hop_s);
};

}  // namespace goodputsim::workloads
