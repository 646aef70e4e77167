// Closed forms for a job under exponential failures. Times are seconds.
//
// The job works for an interval t, then writes for d. A failure, on average every M, loses the
// segment and costs a recovery R, which can itself fail and start again. A segment then takes
//
//   M exp(R / M) (exp((t + d) / M) - 1)
//
// on average (Daly, 2006). To first order the waste is d / t + (t / 2 + R) / M (Young, 1974).
#pragma once

#include <cstdint>

namespace goodputsim::sim {

struct CheckpointProblem {
  double mtbf_s = 0;  // May be infinite.
  double write_s = 0;
  double recovery_s = 0;
};

// Above this waste the first-order form is out by more than half a point.
inline constexpr double kFirstOrderWasteLimit = 0.08;

// sqrt(2 d M).
double YoungDalyInterval(const CheckpointProblem& problem);
// It goes negative far outside its range.
double YoungDalyGoodput(const CheckpointProblem& problem, double interval_s);

// The exact optimum, M (1 + W0(-exp(-1 - d / M))). It does not depend on R.
double DalyInterval(const CheckpointProblem& problem);
// In a run of many intervals.
double DalyGoodput(const CheckpointProblem& problem, double interval_s);
// The mean time for `work_s`, with no checkpoint after the last segment. Either may be infinite.
double DalyWallSeconds(const CheckpointProblem& problem, double interval_s, double work_s);

// The share of time outside recovery: exp(-R / M), which is M / (M + MTTR) with the restarted
// recoveries counted in MTTR.
double Availability(double mtbf_s, double recovery_s);
// The chance of no failure in that time.
double SurvivalProbability(double mtbf_s, double seconds);

// The steady state of a pool of spares. Nodes in service fail; spares and nodes in repair do not.
// The number in repair is a birth-death process. With unlimited crews only the mean of the repair
// time matters; with few, it must be exponential.
struct SparePoolProblem {
  int64_t nodes = 0;
  int64_t spares = 0;
  double node_mttf_s = 0;
  double repair_s = 0;
  int64_t crews = INT64_MAX;
};
struct SparePoolState {
  double mean_in_use = 0;
  double share_complete = 0;  // Of the time: no position is empty.
};
SparePoolState SolveSparePool(const SparePoolProblem& problem);

}  // namespace goodputsim::sim
