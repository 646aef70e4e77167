// Folding: simulates one of each class of ranks, groups, flows and links that cannot be told apart.
//
// Classes come from colour refinement. Everything starts with a colour for what it is: a rank's
// program and speed, a group's transfers, a link's capacity. Each then mixes in the colours of what
// it touches, until no class splits any more. Members of a class then see the same surroundings, so
// by induction over time they behave alike, and max-min rates are equal within a class. The folded
// system has one of each class, and a flow's weight on a link counts all the flows that it stands
// for. The answer is exact, whatever the workload and the topology; an asymmetry only splits
// classes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/executor/colouring.h"
#include "sim/program/program.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

// How the simulated system stands for the full one. Empty where nothing is folded.
struct Classes {
  size_t OfRank(size_t rank) const { return of_rank.empty() ? rank : of_rank[rank]; }
  size_t OfRoute(size_t index) const { return of_route.empty() ? index : of_route[index]; }
  size_t FirstRank(size_t type) const { return first_rank.empty() ? type : first_rank[type]; }

  std::vector<uint32_t> of_rank;
  std::vector<uint32_t> of_route;
  std::vector<uint32_t> first_rank;
};

struct Folded {
  Workload workload;
  Traffic traffic;
  Classes classes;
};

// One rank and one group of each class.
Workload FoldWorkload(const Workload& full, const Partition& ranks, const Partition& groups);

// Empty if there is too little symmetry to be worth it.
std::optional<Folded> Fold(const Workload& workload, const Traffic& traffic);

}  // namespace goodputsim::sim
