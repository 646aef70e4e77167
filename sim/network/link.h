// What the flow network knows of the hardware: directed links, and the share of a flow on each.
#pragma once

#include "sim/base/units.h"

namespace goodputsim::sim {

struct Link {
  // The capacity that limits flows.
  Bandwidth limit() const { return can_bind ? capacity : Bandwidth::Unlimited(); }

  Bandwidth capacity;
  // False where the link cannot fill before others do, as in a non-blocking tier with adaptive
  // routing. Such a link slows no flow, but its bytes are still counted.
  bool can_bind = true;
};

// A flow at rate r loads `link` with weight x r.
struct LinkShare {
  LinkId link;
  double weight;
};

}  // namespace goodputsim::sim
