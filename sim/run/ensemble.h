// Many replications of one run, on threads, and their statistics.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/base/progress.h"
#include "sim/run/replication.h"

namespace goodputsim::sim {

struct Statistic {
  double mean = 0;
  double ci95 = 0;  // Half the width for the mean, by Student's t. Zero for a single value.
  double p05 = 0;
  double p50 = 0;
  double p95 = 0;
};

struct Ensemble {
  std::vector<RunTotals> runs;  // Just one where nothing is random.
  // Sums over the runs.
  std::vector<CauseTally> causes;
  std::array<TierTally, kMaxTiers> tiers = {};
  RecoveryTally recovery;
  // The first replication that did not finish. If there is one, the rest is incomplete.
  std::optional<RunOutcome> given_up;

  double MeanGoodput() const;
  Statistic Of(const std::function<double(const RunTotals&)>& figure) const;
};

// The outcome does not depend on `threads`.
Ensemble SimulateEnsemble(const RunModel& model, int64_t replications, int threads,
                          const ProgressCallback& progress = nullptr);

Statistic Summarise(std::vector<double> values);

// Half the width of the 95% confidence interval of a mean of `count` values.
double ConfidenceHalfWidth(double standard_deviation, int64_t count);

// Interpolates between the two nearest values. `sorted` is not empty.
double Quantile(const std::vector<double>& sorted, double share);

}  // namespace goodputsim::sim
