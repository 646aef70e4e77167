#include "sim/closed_forms/reliability.h"

#include <algorithm>
#include <boost/math/special_functions/lambert_w.hpp>
#include <cmath>
#include <vector>

namespace goodputsim::sim {
namespace {

// The mean time to get through `exposed_s` without a failure.
double MeanSecondsToSurvive(const CheckpointProblem& problem, double exposed_s) {
  const double mtbf = problem.mtbf_s;
  if (std::isinf(mtbf)) return exposed_s;
  return mtbf * std::exp(problem.recovery_s / mtbf) * std::expm1(exposed_s / mtbf);
}

}  // namespace

double YoungDalyInterval(const CheckpointProblem& problem) {
  if (std::isinf(problem.mtbf_s)) return INFINITY;
  return std::sqrt(2 * problem.write_s * problem.mtbf_s);
}

double YoungDalyGoodput(const CheckpointProblem& problem, double interval_s) {
  return 1 - problem.write_s / interval_s - (interval_s / 2 + problem.recovery_s) / problem.mtbf_s;
}

double DalyInterval(const CheckpointProblem& problem) {
  const double ratio = problem.write_s / problem.mtbf_s;
  // At Lambert's branch point doubles lose the digits that matter, and the series is exact.
  if (ratio < 1e-8) return YoungDalyInterval(problem) - 2 * problem.write_s / 3;
  return problem.mtbf_s * (1 + boost::math::lambert_w0(-std::exp(-1 - std::min(ratio, 100.0))));
}

double DalyGoodput(const CheckpointProblem& problem, double interval_s) {
  return interval_s / MeanSecondsToSurvive(problem, interval_s + problem.write_s);
}

double DalyWallSeconds(const CheckpointProblem& problem, double interval_s, double work_s) {
  // The margin keeps a whole number of intervals from counting one more.
  const double saved_segments = std::ceil(work_s / interval_s * (1 - 1e-12)) - 1;
  if (saved_segments < 1) return MeanSecondsToSurvive(problem, work_s);
  return saved_segments * MeanSecondsToSurvive(problem, interval_s + problem.write_s) +
         MeanSecondsToSurvive(problem, work_s - saved_segments * interval_s);
}

double Availability(double mtbf_s, double recovery_s) { return std::exp(-recovery_s / mtbf_s); }

double SurvivalProbability(double mtbf_s, double seconds) { return std::exp(-seconds / mtbf_s); }

SparePoolState SolveSparePool(const SparePoolProblem& problem) {
  // Logarithms, since the weights of a large cluster overflow.
  std::vector<double> log_weights = {0};
  for (int64_t down = 0; down < problem.nodes + problem.spares; ++down) {
    const int64_t in_service = std::min(problem.nodes, problem.nodes + problem.spares - down);
    const double failures = static_cast<double>(in_service) / problem.node_mttf_s;
    const double repairs =
        static_cast<double>(std::min(down + 1, problem.crews)) / problem.repair_s;
    log_weights.push_back(log_weights.back() + std::log(failures / repairs));
  }
  const double largest = *std::max_element(log_weights.begin(), log_weights.end());
  SparePoolState state;
  double total = 0;
  for (int64_t down = 0; down < std::ssize(log_weights); ++down) {
    const double weight = std::exp(log_weights[down] - largest);
    total += weight;
    state.mean_in_use += weight * static_cast<double>(std::min(down, problem.spares));
    if (down <= problem.spares) state.share_complete += weight;
  }
  state.mean_in_use /= total;
  state.share_complete /= total;
  return state;
}

}  // namespace goodputsim::sim
