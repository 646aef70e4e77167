// The list of network models.
#pragma once

#include <memory>

#include "sim/engine/engine.h"
#include "sim/network/flow_system.h"
#include "sim/network/network.h"

namespace goodputsim::sim {

// The model that the system's congestion names, attached to `engine`. Both must outlive it.
std::unique_ptr<Network> MakeNetwork(Engine& engine, const FlowSystem& system,
                                     Network::RateObserver observer = nullptr);

}  // namespace goodputsim::sim
