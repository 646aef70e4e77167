// Goodput against the checkpoint interval, by simulation.
//
// The points are a geometric grid from an eighth to eight times Daly's interval, refined twice
// around the best. All meet the same failures, so their differences are far surer than their
// confidence intervals suggest.
#pragma once

#include <map>

#include "sim/closed_forms/reliability.h"
#include "sim/run/ensemble.h"

namespace goodputsim::sim {

struct IntervalSearch {
  size_t tier = 0;            // The others stay as they are.
  CheckpointProblem problem;  // The tier as the closed forms see it.
  double step_s = 0;
  double work_s = 0;  // No interval is longer.
  int64_t replications = 1;
  int threads = 0;
  ProgressCallback progress;
};

struct IntervalCurve {
  std::map<double, Statistic> goodput_by_interval_s;
  double best_interval_s = 0;
};

IntervalCurve SearchInterval(RunModel model, const IntervalSearch& search);

}  // namespace goodputsim::sim
