// The network in which each flow drains at its max-min fair rate.
#pragma once

#include "sim/network/incremental_solver.h"
#include "sim/network/steady_network.h"

namespace goodputsim::sim {

using MaxMinNetwork = SteadyNetwork<IncrementalSolver>;

}  // namespace goodputsim::sim
