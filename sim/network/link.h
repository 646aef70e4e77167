// What the flow network knows of the hardware: directed links, and the share of a flow on each.
#pragma once

#include <cstdint>

#include "sim/base/units.h"

namespace goodputsim::sim {

struct Link {
  // The capacity that limits flows.
  Bandwidth limit() const { return can_bind ? capacity : Bandwidth::Unlimited(); }

  Bandwidth capacity;
  // False where the link cannot fill before others do, as in a non-blocking tier with adaptive
  // routing. Such a link slows no flow, but its bytes are still counted.
  bool can_bind = true;
  // For the models of congestion.h. A switch queues packets for a link that leaves it, and can
  // pause one that enters it. A link may stand for several parallel cables.
  bool leaves_switch = false;
  bool enters_switch = false;
  int32_t cables = 1;
};

// A flow at rate r loads `link` with weight x r.
struct LinkShare {
  LinkId link;
  double weight;
};

// Of a route's weight on the link `to`, so much comes to its switch over the link `from`.
struct Turn {
  LinkId from;
  LinkId to;
  double weight;
};

}  // namespace goodputsim::sim
