// Which accelerator each rank runs on. Ranks fill a node before they take the next. An aligned
// placement passes over the rest of a scale-up domain that has no room for another group: groups
// of 16 take 64 of each 72.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

struct PlacementSpec {
  enum class Kind : uint8_t { kPacked, kRandom, kExplicit, kAligned };
  Kind kind = Kind::kPacked;
  uint64_t seed = 1;                    // kRandom.
  std::vector<std::string> nodes = {};  // kExplicit: "3", "node3" or a host name.
  int group = 1;                        // kAligned: every so many ranks share a domain.
  // The ranks are dealt to the sites in equal runs, and lie alike in each.
  bool in_every_site = false;
};

struct AlignedRoom {
  int64_t ranks = 0;
  int64_t like_packed = 0;  // So many ranks have the same places as when they are packed.
};
AlignedRoom RoomFor(const Cluster& cluster, int group);

// In accelerators, and without faults.
int LargestDomain(const Cluster& cluster);

// The accelerators of so many ranks that fill these nodes in order. The nodes must hold them.
std::vector<AcceleratorId> FillNodes(const Cluster& cluster, std::span<const int> nodes,
                                     int64_t ranks);

absl::StatusOr<std::vector<AcceleratorId>> PlaceRanks(const Cluster& cluster,
                                                      const PlacementSpec& placement,
                                                      int64_t ranks);

}  // namespace goodputsim::topology
