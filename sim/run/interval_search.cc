#include "sim/run/interval_search.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::sim {

IntervalCurve SearchInterval(RunModel model, const IntervalSearch& search) {
  constexpr int64_t kMaxReplications = 200;
  constexpr double kMostPoints = 17;
  TierPolicy& tier = model.tiers[search.tier];
  tier.adapt = nullptr;
  IntervalCurve curve;
  auto& points = curve.goodput_by_interval_s;
  double best_goodput = -1;
  const auto try_interval = [&](double wanted_s) {
    tier.interval_s = std::min(wanted_s, search.work_s);
    const double interval_s = tier.UsedIntervalSeconds(search.step_s);
    if (points.contains(interval_s)) return;
    const Ensemble ensemble =
        SimulateEnsemble(model, std::min(search.replications, kMaxReplications), search.threads);
    if (ensemble.given_up) return;
    const Statistic& goodput = points[interval_s] = ensemble.Of(&RunTotals::goodput);
    if (goodput.mean > best_goodput) {
      best_goodput = goodput.mean;
      curve.best_interval_s = interval_s;
    }
    if (!search.progress) return;
    search.progress("Trying checkpoint intervals",
                    static_cast<double>(points.size()) / kMostPoints);
  };

  const double shortest_s = std::max(search.step_s, tier.background.seconds());
  const double centre_s =
      std::min(std::max(DalyInterval(search.problem), shortest_s), search.work_s);
  try_interval(centre_s);
  // Far out, where the closed form sees little hope, a simulation would take very long.
  const double hopeless = DalyGoodput(search.problem, centre_s) / 10;
  for (int half_octaves = -6; half_octaves <= 6; ++half_octaves) {
    const double interval_s = centre_s * std::exp2(half_octaves / 2.0);
    if (DalyGoodput(search.problem, interval_s) >= hopeless) try_interval(interval_s);
  }
  for (const double octaves : {0.25, 0.125}) {
    const double around_s = curve.best_interval_s;
    try_interval(around_s * std::exp2(-octaves));
    try_interval(around_s * std::exp2(octaves));
  }
  return curve;
}

}  // namespace goodputsim::sim
