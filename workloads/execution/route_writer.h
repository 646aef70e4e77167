// Adds routes to a workload's traffic: payload with a protocol's costs, and what a model of
// congestion needs to know of it.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/network/flow_system.h"
#include "sim/program/traffic.h"
#include "topology/cluster/cluster.h"
#include "workloads/collectives/library.h"

namespace goodputsim::workloads {

// The share of a link's capacity that carries payload.
inline double EfficiencyOf(const topology::Cluster& cluster, LinkId link,
                           const ProtocolCosts& costs) {
  return cluster.IsScaleUp(link) ? costs.scale_up_efficiency : costs.network_efficiency;
}

// Adds up how paths pass their switches. Only pauses depend on that.
class TurnSum {
 public:
  static bool IsNeeded(const topology::Cluster& cluster) {
    return cluster.spec().fabric.congestion.model == sim::Congestion::Model::kPfc;
  }

  // The links of one pair's paths, in any order. A switch mixes what reaches it.
  void Add(const topology::Cluster& cluster, std::span<const sim::LinkShare> paths);
  // Sorted by the link after the switch. Starts a new sum.
  std::vector<sim::Turn> Take();

 private:
  // By the links after and before.
  absl::flat_hash_map<std::pair<LinkId, LinkId>, double> weights_;
  std::vector<std::pair<int, sim::LinkShare>> arriving_;  // With the switch.
};

class RouteWriter {
 public:
  // `sum` is room to work in, over the cluster's links.
  RouteWriter(const topology::Cluster& cluster, sim::ShareSum& sum, sim::Traffic& traffic)
      : cluster_(cluster), sum_(sum), traffic_(traffic) {}

  // A unit of the flow is `scale` times the payload, and has `window_bytes` in flight on each of
  // its connections. `turns`, from TurnSum, need only be in the right proportions at each link.
  sim::RouteId Add(std::span<const sim::LinkShare> payload, std::vector<sim::Turn> turns,
                   double scale, const ProtocolCosts& costs, double window_bytes, int32_t owner);
  // The same for the payload of one pair.
  sim::RouteId AddPath(std::span<const sim::LinkShare> payload, double scale,
                       const ProtocolCosts& costs, double window_bytes, int32_t owner);

  // An owner that no route has yet.
  int32_t next_owner() const { return static_cast<int32_t>(traffic_.system.route_count()); }
  sim::Traffic& traffic() { return traffic_; }
  // As Add, for a payload that has each link once.
  sim::RouteId AddPhase(std::span<const sim::LinkShare> payload, std::vector<sim::Turn> turns,
                        double scale, const ProtocolCosts& costs, double window_bytes,
                        int32_t owner);

 private:
  const topology::Cluster& cluster_;
  sim::ShareSum& sum_;
  sim::Traffic& traffic_;
  TurnSum turns_;
  std::vector<sim::LinkShare> scaled_;
};

}  // namespace goodputsim::workloads
