// The ECMP loads of a very large all-to-all on a Clos network, drawn link by link.
//
// Each connection that leaves a group takes one of its n uplinks, all alike. If their weights add
// up to W, and their squares to Q, the uplinks' loads are as good as normal: W / n + sqrt(Q / n) (z
// - mean z), with a standard normal z for each. So they still add up to W, and the busiest is as
// far above the mean as hashing would put it. It is another uplink, though, and so loads are drawn
// only where chance hardly matters: where no link's deviation is above 1/256 of the highest mean,
// which takes 65,536 equal connections on a link.
#pragma once

#include <cstdint>
#include <span>

#include "topology/routing/link_loads.h"
#include "topology/routing/router.h"

namespace goodputsim::topology {

// What crosses the uplinks of one group, in one direction.
struct GroupCrossing {
  int tier = 0;
  int group = 0;
  bool down = false;
  double weight = 0;
  double squares = 0;
};

// Returns false, and adds nothing, if chance matters or a group's uplinks are not all alike. None
// of them may be removed.
bool SampleClosLoads(const RouterInputs& inputs, std::span<const GroupCrossing> crossings,
                     uint64_t seed, LinkLoads& loads);

}  // namespace goodputsim::topology
