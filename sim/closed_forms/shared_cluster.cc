#include "sim/closed_forms/shared_cluster.h"

#include <boost/math/distributions/poisson.hpp>
#include <cmath>

namespace goodputsim::sim {

double ExactEttr(const EttrProblem& problem) {
  const double mtbf_s = problem.mtbf_s;
  return problem.interval_s / ((mtbf_s + problem.wait_s) * std::exp(problem.restart_s / mtbf_s) *
                               std::expm1((problem.interval_s + problem.write_s) / mtbf_s));
}

int64_t SparesToCover(double mean_in_repair, double cover) {
  if (mean_in_repair <= 0) return 0;
  namespace policies = boost::math::policies;
  using Poisson = boost::math::poisson_distribution<
      double, policies::policy<policies::discrete_quantile<policies::integer_round_up>>>;
  return std::llround(quantile(Poisson(mean_in_repair), cover));
}

}  // namespace goodputsim::sim
