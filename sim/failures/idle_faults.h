// Hardware that does not compute fails less often. The stream has the faults of busy hardware, and
// each is kept or dropped by a draw that depends only on its time.
#pragma once

#include <cstdint>

#include "sim/base/hash.h"
#include "sim/failures/fault.h"

namespace goodputsim::sim {

inline bool StrikesWhenIdle(const Fault& fault, double idle_rate, uint64_t seed,
                            uint64_t replication) {
  const uint64_t draw = StableHash(seed, replication, fault.time.ticks());
  return static_cast<double>(draw >> 11) * 0x1p-53 < idle_rate;
}

}  // namespace goodputsim::sim
