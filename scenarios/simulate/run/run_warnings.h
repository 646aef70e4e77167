// What a simulated run shows that the user should hear of.
#pragma once

#include "scenarios/schema/run_result.pb.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {

// Where the failure rate of idle hardware may decide the answer, this simulates another.
void WarnOfOutcome(const PreparedRun& run, const sim::Ensemble& ensemble,
                   const schema::RunResult& result, int threads, Warnings& warnings);

// Names the mechanisms in use that no measurement stands behind.
void WarnOfUnvalidatedRun(const PreparedRun& run, const schema::RunResult& result,
                          Warnings& warnings);

}  // namespace goodputsim::scenarios
