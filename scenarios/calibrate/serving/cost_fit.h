// Fits a few of an engine's costs to replayed runs.
//
// Each cost moves by a factor exp(x) from the scenario's value. The fit minimises
//
//   sum over the runs' figures of  loss(log(simulated / measured) / noise)
// + sum over the costs of          loss(x / spread)
//
// where the loss is Student-t, so that one odd figure cannot drag the rest, and one cost may move
// far rather than all of them. A cost that the runs do not determine stays where it was.
//
// A simulation jumps a little when a request misses a step. So slopes are taken over several
// percent, the least is found on that linear model, and the move is kept only if it helps.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/serving/replayed_run.h"
#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

struct FittedCosts {
  schema::EngineCosts costs;
  std::vector<schema::Calibration::Change> changes;
  std::vector<std::string> keys_at_edge;  // Of their ranges.
  // By run. The last is by a fit without the run's fold, and is empty with one fold.
  std::vector<RunFigures> before;
  std::vector<RunFigures> after;
  std::vector<RunFigures> held_out;
};

// `folds` has a number for each run, counted from 0.
absl::StatusOr<FittedCosts> FitEngineCosts(std::span<ReplayedRun> runs, std::span<const int> folds,
                                           const schema::EngineCosts& start,
                                           const Options& options);

}  // namespace goodputsim::scenarios
