// From the replications of a run to its result, with the closed forms beside them.
#pragma once

#include "scenarios/schema/run_result.pb.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {

schema::RunResult SummariseRun(const PreparedRun& run, const sim::Ensemble& ensemble);

// The replications, and their time, goodput, interruptions, steps and availability.
void SetRunStats(const sim::Ensemble& ensemble, schema::RunResult& result);

schema::Stat StatOf(const sim::Statistic& statistic);

}  // namespace goodputsim::scenarios
