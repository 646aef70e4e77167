// The runs of a job's phases as one run: replication by replication, their times add up.
#pragma once

#include <span>

#include "scenarios/schema/step_result.pb.h"
#include "scenarios/simulate/run/simulate_run.h"

namespace goodputsim::scenarios {

struct PhaseRun {
  const schema::StepResult* step = nullptr;
  Run run;
  bool main = false;
};

// The phases' steps, weighed by their number. It has the time, breakdown, tokens, FLOP, MFU and
// error band.
schema::StepResult MeanStepOf(std::span<const PhaseRun> phases);

// Lengthens every replication, and the result's wall time.
void AddToRun(const sim::Breakdown& time, Run& run);

// What cannot be added up, such as the interval between checkpoints, is the main phase's.
Run JoinRuns(const schema::Scenario& resolved, std::span<const PhaseRun> phases);

}  // namespace goodputsim::scenarios
