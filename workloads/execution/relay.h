// An AllToAll that is relayed within islands, as DeepEP sends tokens (sim::Transfer::fan_out).
//
// A member sends one copy to each other island, to the member at its own place there, so traffic
// stays on its rail. That member passes it on to those of its island that need it. Both legs run at
// once. With 2 islands of 8 and a fan-out of 3, a member's NIC sends 1/2 of the size, and its
// scale-up links 3 x 7/8 of it. Islands of unequal size have no common places, and there a member
// spreads its copies over the whole island.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/network/flow_system.h"
#include "workloads/collectives/pattern.h"
#include "workloads/execution/group_routes.h"

namespace goodputsim::workloads {

// Adds the payload of an exchange of size 1 to `sum`, and returns the wires' largest latency.
absl::StatusOr<Duration> RouteRelay(const GroupRoutes& routes, sim::ShareSum& sum);

// The same, pair by pair.
std::vector<Edge> RelayEdges(const GroupRoutes& routes);

}  // namespace goodputsim::workloads
