// Clusters and routes in a form that tests can compare.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "topology/cluster/cluster.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {

inline ClusterSpec SpecOf(absl::string_view kind, int nodes, int per_node, int radix = 64) {
  return {.nodes = nodes,
          .accelerators_per_node = per_node,
          .fabric = {.kind = FindFabricKind(kind), .radix = radix}};
}

inline Cluster Built(const ClusterSpec& spec) {
  absl::StatusOr<Cluster> cluster = BuildCluster(spec);
  EXPECT_TRUE(cluster.ok()) << cluster.status();
  GOODPUT_CHECK(cluster.ok());
  return *cluster;
}

// "key: message"
inline std::string Explained(const absl::Status& status) {
  return absl::StrCat(KeyOf(status), ": ", status.message());
}

inline std::string Refusal(const ClusterSpec& spec) {
  return Explained(BuildCluster(spec).status());
}

struct NamedRoute {
  absl::Status status;
  std::map<std::string, double> weights;  // By link name.
  double latency_us = 0;
};

inline NamedRoute RouteOf(const Cluster& cluster, int from, int to, uint32_t connection = 0) {
  std::vector<sim::LinkShare> shares;
  const absl::StatusOr<Duration> latency =
      cluster.Route(MakeId<AcceleratorId>(from), MakeId<AcceleratorId>(to), connection, 1, shares);
  NamedRoute route{
      latency.status(), {}, latency.ok() ? static_cast<double>(latency->ticks()) / 1e6 : 0};
  for (const sim::LinkShare& share : shares)
    route.weights[cluster.LinkName(share.link)] += share.weight;
  return route;
}

inline sim::Link LinkCalled(const Cluster& cluster, const std::string& name) {
  for (size_t link = 0; link < cluster.links().size(); ++link) {
    if (cluster.LinkName(MakeId<LinkId>(link)) == name) return cluster.links()[link];
  }
  ADD_FAILURE() << "no link " << name;
  return {};
}

}  // namespace goodputsim::topology
