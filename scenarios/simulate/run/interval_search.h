// Goodput against the checkpoint interval, by simulation.
//
// The points are a geometric grid from an eighth to eight times Daly's interval, refined twice
// around the best. All meet the same failures, so their differences are far surer than their
// confidence intervals suggest.
#pragma once

#include <cstddef>

#include "scenarios/schema/run_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/run/prepared_run.h"

namespace goodputsim::scenarios {

// Varies one tier and leaves the others as they are. Empty if nothing interrupts the job.
schema::IntervalCurve SimulateIntervalCurve(const PreparedRun& run, size_t tier,
                                            const Options& options);

}  // namespace goodputsim::scenarios
