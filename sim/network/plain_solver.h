// Max-min fair rates from scratch, by progressive filling: the oracle for IncrementalSolver.
//
// All rates rise together from zero. When a link fills, the flows that cross it stop rising; so
// does a flow that reaches its own limit. With links A = 10 and B = 4, and flows x on A, y on A and
// B, and z on B: B fills first, at y = z = 2, and x then takes the 8 that is left of A.
#pragma once

#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/flow_system.h"

namespace goodputsim::sim {

struct ActiveFlow {
  RouteId route;
  Bandwidth max_rate = Bandwidth::Unlimited();
};

// The rate of each flow, in order.
std::vector<Bandwidth> SolveMaxMin(const FlowSystem& system, std::span<const ActiveFlow> flows);

}  // namespace goodputsim::sim
