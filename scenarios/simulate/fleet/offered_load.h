// The work that arrives in a time, over the capacity that is open to it: the highest on any
// partition, quota or cohort, or on the places that jobs of one size have.
#pragma once

#include <cstdint>

#include "scenarios/simulate/fleet/replications.h"

namespace goodputsim::scenarios {

// By the streams' own rates and means. A stream that is brief, and has few of the jobs, is a burst:
// its work counts as spread over the others' time.
double LoadOfStreams(const ResolvedFleet& fleet, const FleetSums& sums);
// From its first submission to its last. 0 if there is none.
double LoadOfTrace(const ResolvedFleet& fleet, const FleetSums& sums);

// How many such jobs can run at once.
int64_t ServersFor(const sim::FleetModel& model, const sim::FleetJob& job);
// For how long the job held its nodes, at its full size, given its accelerator-seconds.
double HeldSeconds(const sim::FleetModel& model, int job, double held);

}  // namespace goodputsim::scenarios
