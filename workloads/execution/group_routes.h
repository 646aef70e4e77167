// Routes between the members of one group, with a protocol's costs applied.
#pragma once

#include <span>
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
  // `loads` holds each member's share of the tokens, and matters only with a `skew`.
  GroupRoutes(const topology::Cluster& cluster, const ProtocolCosts& costs,
              std::span<const AcceleratorId> members,
              sim::Transfer::Skew skew = sim::Transfer::Skew::kEven,
              std::span<const double> loads = {}, Relay relay = {})
      : cluster_(cluster),
        costs_(costs),
        members_(members),
        skew_(skew),
        loads_(loads),
        relay_(relay) {}

  int members() const { return static_cast<int>(members_.size()); }
  const topology::Cluster& cluster() const { return cluster_; }
  AcceleratorId accelerator(int member) const { return members_[member]; }
  const Relay& relay() const { return relay_; }
  bool LeavesIsland(int from, int to) const {
    return cluster_.ScaleUpDomain(members_[from]) != cluster_.ScaleUpDomain(members_[to]);
  }
  // One pair's edge in an all-to-all, where `share` is what a pair sends under even loads.
  Edge ExchangeEdge(int from, int to, double share) const {
    return {from, to, 0, share * SendFactor(from) * ReceiveFactor(to)};
  }

  // Appends `weight` of payload on the edge's links. Returns the wires' and protocol's latency.
  absl::StatusOr<Duration> Route(const Edge& edge, double weight,
                                 std::vector<sim::LinkShare>& payload) const {
    if (edge.from == edge.to) return Duration();
    ASSIGN_OR_RETURN(const Duration wire, cluster_.Route(members_[edge.from], members_[edge.to],
                                                         edge.channel, weight, payload));
    return wire + HopOverhead(LeavesIsland(edge.from, edge.to));
  }
  // The same for all pairs at once, each link once. Returns the largest latency.
  absl::StatusOr<Duration> RouteExchange(double share, std::vector<sim::LinkShare>& payload) const;

  // The share of a link's capacity that carries payload.
  double Efficiency(LinkId link) const {
    return cluster_.IsScaleUp(link) ? costs_.scale_up_efficiency : costs_.network_efficiency;
  }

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
  const topology::Cluster& cluster_;
  ProtocolCosts costs_;
  std::span<const AcceleratorId> members_;
  sim::Transfer::Skew skew_;
  std::span<const double> loads_;
  Relay relay_;
  Duration network_hop_ = Duration::Seconds(costs_.network_hop_s);
  Duration scale_up_hop_ = Duration::Seconds(costs_.scale_up_hop_s);
};

}  // namespace goodputsim::workloads
