// Chooses a job's nodes among the free ones. A part of a node always goes where it leaves least.
//
//   best fit  The shortest run of consecutive free nodes that holds the job. If none does, the
//             longest runs, and the best fit for the rest.
//   tree      The lowest switch with enough free nodes below it, and of those the fullest. Its
//             leaves are then taken as runs are.
//   block     The job, or each of its segments, has to lie within one block of the lowest level
//             whose blocks are large enough. It takes the fullest that has room.
//
// Ties go to the lowest number. With leaves of 4 that have 1, 3 and 4 nodes free, tree puts a job
// of 2 on the second leaf, and a job of 5 on the third and the first.
#pragma once

#include <cstdint>
#include <span>

#include "sim/fleet/node_map.h"

namespace goodputsim::sim {

struct Demand {
  int64_t accelerators() const { return int64_t{nodes} * each; }

  int32_t nodes = 1;
  int32_t each = 1;  // Accelerators of each. All, unless it is a single node.
  int32_t segment = 0;
  std::span<const int32_t> hosts = {};
};

bool Fits(const PlacementRules& rules, const NodeMap& map, const Demand& demand);

// It must fit.
Allocation Place(const PlacementRules& rules, const NodeMap& map, const Demand& demand);

// The free accelerators that lie in pieces of which such a job could be made.
int64_t UsableAccelerators(const PlacementRules& rules, const NodeMap& map, const Demand& demand);

}  // namespace goodputsim::sim
