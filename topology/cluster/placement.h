// Which accelerator each rank runs on. Ranks fill a node before they take the next.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

struct PlacementSpec {
  enum class Kind : uint8_t { kPacked, kRandom, kExplicit };
  Kind kind = Kind::kPacked;
  uint64_t seed = 1;                    // kRandom.
  std::vector<std::string> nodes = {};  // kExplicit: "3", "node3" or a host name.
};

absl::StatusOr<std::vector<AcceleratorId>> PlaceRanks(const Cluster& cluster,
                                                      const PlacementSpec& placement,
                                                      int64_t ranks);

}  // namespace goodputsim::topology
