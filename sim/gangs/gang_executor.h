// Runs rank programs a gang at a time (gangs.h). Every rank keeps its own clock, by the rules of
// sim/executor/executor.h, but an operation is decoded once for all the ranks of a gang.
//
// What transfers do to one another is approximate: see bundled_traffic.h and slotted_network.h.
// Where none meets another, the step's time and its breakdown are exact. A run estimates its own
// error as it goes (doubt.h), and starts again with less merging if that is too large.
#pragma once

#include <functional>
#include <optional>

#include "sim/program/outcome.h"
#include "sim/program/program.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"

namespace goodputsim::sim {

// Empty if the plain executor is needed: the workload has no gangs, does not run to its end, or
// stays in doubt. A `sketch` may be Outcome::optimistic or coarse. `progress` is told the share
// done, now and then.
std::optional<Outcome> ExecuteInGangs(const Workload& workload, const Usage& usage,
                                      const Traffic& traffic, bool sketch,
                                      const std::function<void(double)>& progress);

}  // namespace goodputsim::sim
