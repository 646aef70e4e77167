// The ECMP paths of many connections on a Clos network, counted instead of listed.
//
// Below its top, a tree mostly has one cable between two switches. The highest cable of a path's
// way up then tells all the others, and so does the highest of its way down. A connection so costs
// its draws and two additions, to small tables of its two leaves, and the tables are laid on the
// links at the end. The paths are exactly those of Router::Hash, which also takes what does not
// fit: a draw over a removed cable, any other tree, and too few connections to fill the tables.
#pragma once

#include <span>

#include "sim/base/units.h"
#include "topology/routing/hashed_pairs.h"
#include "topology/routing/link_loads.h"
#include "topology/routing/router.h"

namespace goodputsim::topology {

// Adds the connections between these of the leaves of `pairs`, and returns their largest latency.
Duration CountClosPaths(const Router& router, const RouterInputs& inputs, bool damaged,
                        const HashedPairs& pairs, std::span<const LeafEnds> senders,
                        std::span<const LeafEnds> receivers, LinkLoads& loads);

}  // namespace goodputsim::topology
