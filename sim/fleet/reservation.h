// The earliest time at which a job can start if all end as expected, and the nodes that are free by
// then. It is worked out with the real placement, so it holds for blocks and shared nodes too.
#pragma once

#include "sim/fleet/job_queue.h"
#include "sim/fleet/placement.h"

namespace goodputsim::sim {

// Where a job could start now.
struct Offer {
  Allocation allocation;
  RunDuration end;
};

struct Reservation {
  // A quick test by counts, which spares a placement.
  bool MayAdmit(const Waiting& other, RunDuration now) const {
    if (now + other.estimate <= time) return true;
    const int64_t per_node = then.per_node();
    const bool both_whole = demand.each == per_node && other.least >= per_node;
    return other.least + demand.accelerators() <=
           (both_whole ? then.whole_nodes() * per_node : then.free_accelerators());
  }

  // Whether the job can still start then if another takes these nodes now. If so, it notes that.
  bool Admit(const Offer& offer) {
    if (offer.end <= time) return true;
    then.Take(offer.allocation);
    if (Fits(*placement, then, demand)) return true;
    then.Release(offer.allocation);
    return false;
  }

  int32_t job = 0;
  Demand demand;
  RunDuration time;  // Never() if it protects nothing.
  NodeMap then;
  const PlacementRules* placement = nullptr;
};

}  // namespace goodputsim::sim
