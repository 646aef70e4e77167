// Which jobs have to be simulated together.
#pragma once

#include <span>
#include <vector>

#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

struct Tenant {
  const PlacedStep* step;
  double alone_s;
};

// Sets of two or more, by their places in `tenants`, ascending. Two jobs are neighbours if they
// share a link that can fill, and one of them could delay the other there by more than
// `least_delay` of its step. Pauses spread, so under a model of congestion any shared link will do.
std::vector<std::vector<int>> FindNeighbourhoods(std::span<const Tenant> tenants,
                                                 const PlacedStep& background, double least_delay);

}  // namespace goodputsim::workloads
