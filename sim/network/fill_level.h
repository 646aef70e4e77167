// The level of a full link: the rate at which its capacity runs out, if all who want more than that
// get it alike.
#pragma once

#include <cstddef>

namespace goodputsim::sim {

struct Claim {
  double weight;
  double demand;  // For a unit of weight.
};

// `claim_at` gives each of `count` claims, which together have this weight and want more than the
// capacity. Those that want less than an equal share leave the rest to the others, until none does.
// On a link of 12, demands of 1, 5 and 9 take the level from 4 to 5.5 and then to 6.
template <typename ClaimAt>
double FillLevel(double capacity, double weight, size_t count, ClaimAt claim_at) {
  double level = capacity / weight;
  while (true) {
    double room = capacity;
    double held_back = 0;
    for (size_t c = 0; c < count; ++c) {
      const Claim claim = claim_at(c);
      const bool content = claim.demand < level;
      room -= content ? claim.weight * claim.demand : 0;
      held_back += content ? 0 : claim.weight;
    }
    if (held_back >= weight || held_back == 0) return level;
    weight = held_back;
    level = room / held_back;
  }
}

}  // namespace goodputsim::sim
