#include "workloads/execution/relay.h"

#include <algorithm>

#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

// Members that all send to each other: i sends send[i] x receive[j] to j.
struct Leg {
  void Add(int member, double sends, double receives) {
    members.push_back(member);
    send.push_back(sends);
    receive.push_back(receives);
  }

  bool between_islands;
  std::vector<int> members = {};
  std::vector<double> send = {};
  std::vector<double> receive = {};
};

std::vector<Leg> LegsOf(const GroupRoutes& routes) {
  const Shape& shape = *routes.relay().shape;
  const bool equal = shape.largest_island * shape.island_count() == shape.members;
  std::vector<Leg> legs(equal ? shape.largest_island : 1, {.between_islands = true});
  const double share = 1.0 / (equal ? shape.island_count() : shape.members);
  for (const std::vector<int>& island : shape.islands) {
    const auto size = static_cast<double>(island.size());
    Leg inside = {.between_islands = false};
    double sends = 0;
    double receives = 0;
    for (const int member : island) {
      inside.Add(member, routes.SendFactor(member) * routes.relay().fan_out / size,
                 routes.ReceiveFactor(member));
      sends += routes.SendFactor(member) / size;
      receives += routes.ReceiveFactor(member) / size;
    }
    // A busy expert's copies come through all of its island's NICs.
    for (size_t place = 0; place < island.size(); ++place)
      legs[equal ? place : 0].Add(island[place], share * sends, receives);
    legs.push_back(std::move(inside));
  }
  std::erase_if(legs, [](const Leg& leg) { return leg.members.size() < 2; });
  return legs;
}

}  // namespace

absl::StatusOr<Duration> RouteRelay(const GroupRoutes& routes, sim::ShareSum& sum) {
  const topology::Cluster& cluster = routes.cluster();
  Duration latency;
  std::vector<AcceleratorId> accelerators;
  std::vector<sim::LinkShare> shares;
  for (const Leg& leg : LegsOf(routes)) {
    accelerators.clear();
    shares.clear();
    for (const int member : leg.members) accelerators.push_back(routes.accelerator(member));
    ASSIGN_OR_RETURN(const Duration wire,
                     cluster.RouteAllPairs(accelerators, leg.send, leg.receive, shares));
    latency = std::max(latency, wire);
    for (const sim::LinkShare& share : shares) {
      if (!leg.between_islands || !cluster.IsScaleUp(share.link)) sum.Add(share.link, share.weight);
    }
  }
  return latency;
}

std::vector<Edge> RelayEdges(const GroupRoutes& routes) {
  std::vector<Edge> edges;
  for (const Leg& leg : LegsOf(routes)) {
    for (size_t i = 0; i < leg.members.size(); ++i) {
      for (size_t j = 0; j < leg.members.size(); ++j) {
        const Edge edge = {leg.members[i], leg.members[j], 0, leg.send[i] * leg.receive[j]};
        if (i != j && routes.LeavesIsland(edge.from, edge.to) == leg.between_islands)
          edges.push_back(edge);
      }
    }
  }
  return edges;
}

}  // namespace goodputsim::workloads
