// The lossless network, in which a full link pauses those that feed it.
#pragma once

#include "sim/network/pause_solver.h"
#include "sim/network/steady_network.h"

namespace goodputsim::sim {

using PfcNetwork = SteadyNetwork<PauseSolver>;

}  // namespace goodputsim::sim
