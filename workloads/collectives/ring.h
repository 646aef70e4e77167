// The closed form of a ring's passes, which other algorithms build on.
#pragma once

#include "workloads/collectives/shape.h"

namespace goodputsim::workloads {

struct RingSize {
  int members;
  int islands;
  int largest_island;
  int channels;
};

// Every round takes at least as long as the slowest hop needs for its message. A chunk's way over a
// hop may take longer than that, or less. The ring pays for the run of hops that adds the most: so
// small messages pay the latency of every hop, and a queue at the NICs hides it from large ones.
double RingSeconds(const RingSize& ring, int passes, const Hops& hops, double bytes);

}  // namespace goodputsim::workloads
