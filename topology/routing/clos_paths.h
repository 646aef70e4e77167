// What the ways to route ECMP on a Clos network have in common.
#pragma once

#include <cstdint>

#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

inline uint64_t NextBits(uint64_t bits) {
  return bits * 6364136223846793005U + 1442695040888963407U;
}

// A number below `count`. What is left in `bits` serves for the next draw.
inline uint64_t DrawBelow(uint64_t count, uint64_t& bits) {
  const uint64_t drawn = ((bits >> 32) * count) >> 32;
  bits = NextBits(bits);
  return drawn;
}

// The cable that is uplink q of a group.
inline int UplinkOf(const ClosTier& tier, int group, uint32_t q) {
  return tier.first_cable + group * tier.group_uplinks() + static_cast<int>(q);
}

// How many uplinks of a group reach the switch at `position` of the group above, which is `width`
// wide. They are position, position + width, and so on.
inline uint32_t ParallelCables(const ClosTier& tier, uint32_t width, uint32_t position) {
  return (tier.group_uplinks() - position + width - 1) / width;
}

}  // namespace goodputsim::topology
