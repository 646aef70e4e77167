// The policies of scheduling. A new one is a file that defines its SchedulingPolicy from what a
// Pass offers (pass.h). It is declared here and listed in policy.cc.
#pragma once

#include "absl/strings/string_view.h"

namespace goodputsim::sim {

class Pass;

struct SchedulingPolicy {
  const char* name;
  void (*schedule)(Pass& pass);
  // Among jobs of one priority the shortest goes first, and not the one that came first.
  bool shortest_first = false;
  bool strict = false;   // Nothing starts behind a blocked job.
  bool reserves = true;  // A job behind a blocked one must not delay it.
};

extern const SchedulingPolicy kFifo, kShortestFirst, kBestEffort, kEasy, kConservative;

// Null if there is none.
const SchedulingPolicy* FindSchedulingPolicy(absl::string_view name);

}  // namespace goodputsim::sim
