// Sizes and wires a folded Clos network: the tree behind fat_tree, rail_optimized and rail_only.
//
// A switch below the top splits its ports down:up by its tier's ratio, and leaves the rest unused:
// 42:21 for 2:1 on 64 ports. Tier by tier, the subtrees below are dealt evenly to the fewest groups
// that hold them, until one group with all its ports facing down holds the rest. Every group of a
// tier has the same switches and uplinks; the last may have fewer subtrees. Where a switch has
// ports for several cables from each subtree, it takes them, and the tier needs fewer switches.
//
// 1,024 NICs on radix 64 give 32 leaves of 32:32, and 16 spines with 2 cables to each leaf.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

enum class LeafLayout : uint8_t {
  kByNode,       // A leaf takes consecutive NICs.
  kByRail,       // A leaf takes one NIC index of consecutive nodes; a pod holds all rails.
  kTreePerRail,  // Each NIC index has a tree of its own.
};

absl::StatusOr<Wiring> WireClos(const ClusterSpec& spec, LeafLayout layout);

}  // namespace goodputsim::topology
