// From a bound on a layout's step to a bound on its score: its time, cost or energy for each step
// that the run keeps.
//
// Failures add to every step, and by how much is found by simulating an easier run: a slightly
// shorter step on no more nodes, checkpoints spread evenly over all ranks, no fault that only slows
// the job, and no shrinking. That run's losses, less three times their confidence interval, are
// the least that the real one can have. This part of the bound is statistical, so it is left out
// for a failure trace and for few replications, where luck does not average out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "scenarios/schema/result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/plan/step_bounds.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::scenarios {

// `objective` is time, cost or energy. Less is better.
double ScoreOf(const schema::Result& result, const Metric& objective);

class ScoreBound {
 public:
  // `resolved` has any layout. The arguments must outlive this.
  ScoreBound(const schema::Scenario& resolved, const topology::Cluster& cluster,
             const Metric& objective, const Options& options);

  // From any thread.
  double WithoutFailures(const StepBound& step, int64_t ranks) const;

  // The same as WithoutFailures, until Learn has been given any layout's result.
  double WithFailures(const StepBound& step, int64_t ranks);
  // Whether that exceeds `threshold`. It does not try where failures are unlikely to add so much.
  bool FailuresLiftAbove(const StepBound& step, int64_t ranks, double threshold);
  void Learn(const schema::Result& result);

 private:
  // For each step that is kept.
  struct Losses {
    double wall_s = 0;
    double repeated_steps = 0;
  };
  double Score(const StepBound& step, int64_t ranks, const Losses& losses) const;
  Losses SimulateLosses(double step_s, int64_t ranks) const;

  const schema::Scenario& resolved_;
  const topology::Cluster& cluster_;
  const Metric& objective_;
  const Options& options_;
  std::optional<schema::Scenario> easier_;
  double most_lost_share_ = 0;                        // Over the useful time, in any result so far.
  std::map<std::pair<int, int64_t>, Losses> losses_;  // By rounded step time and ranks.
};

}  // namespace goodputsim::scenarios
