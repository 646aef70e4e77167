// Routes on a Clos network, by arithmetic: up to the lowest group above both ends, and down again.
//
// Adaptive routing balances a group's uplinks, so they are one trunk with the sum of their
// bandwidths. An all-to-all needs no loop over pairs: what leaves a group is the weight of its
// senders times that of the receivers outside it.
//
// ECMP draws an uplink at each switch on the way up, and one of the parallel cables on the way
// down. A path over a removed cable is drawn again, so that only the connections on that cable
// move. If draws keep failing, a search of the graph finds what is left, even a longer path.
// The paths of an all-to-all are counted in bulk, and the loads of a very large one are drawn.
#pragma once

#include <memory>

#include "topology/routing/router.h"

namespace goodputsim::topology {

std::unique_ptr<Router> MakeClosRouter(const RouterInputs& inputs);

}  // namespace goodputsim::topology
