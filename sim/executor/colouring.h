// Colour refinement over a workload and its traffic: the first half of folding.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/program/program.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

// Classes are numbered in order of their first members.
struct Partition {
  std::vector<uint32_t> class_of;
  std::vector<uint32_t> first;
  std::vector<uint32_t> size;
};

Partition PartitionBy(const std::vector<uint64_t>& colours);

struct Colouring {
  Partition ranks;
  Partition groups;
  Partition connections;
  Partition routes;
  Partition links;
};

// The coarsest classes whose members have the same surroundings. Empty once most things stand
// alone, or if classes keep splitting, as along a ring with one slow link.
std::optional<Colouring> FindClasses(const Workload& workload, const Traffic& traffic);

}  // namespace goodputsim::sim
