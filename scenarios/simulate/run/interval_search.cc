#include "scenarios/simulate/run/interval_search.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/simulate/run/run_summary.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMaxCurveReplications = 200;

class CurveBuilder {
 public:
  CurveBuilder(const PreparedRun& run, size_t tier, const Options& options)
      : run_(run),
        tier_(tier),
        options_(options),
        problem_(run.ProblemOfTier(tier)),
        model_(run.model) {
    model_.tiers[tier].adapt = nullptr;
    if (run.tiers.size() > 1 && !model_.tiers[tier].in_memory()) {
      problem_.mtbf_s = std::max(problem_.mtbf_s, run.faults.rates.memory_mtbf_s.value_or(0));
    }
  }

  schema::IntervalCurve Build() && {
    const double shortest_s = std::max(run_.job.step_s, model_.tiers[tier_].background.seconds());
    const double centre_s =
        std::min(std::max(sim::DalyInterval(problem_), shortest_s), run_.work_s);
    Try(centre_s);
    // Far out, where the closed form sees little hope, a simulation would take very long.
    const double hopeless = sim::DalyGoodput(problem_, centre_s) / 10;
    for (int half_octaves = -6; half_octaves <= 6; ++half_octaves) {
      const double interval_s = centre_s * std::exp2(half_octaves / 2.0);
      if (sim::DalyGoodput(problem_, interval_s) >= hopeless) Try(interval_s);
    }
    for (const double octaves : {0.25, 0.125}) {
      const double around_s = curve_.best_interval_s();
      Try(around_s * std::exp2(-octaves));
      Try(around_s * std::exp2(octaves));
    }
    for (auto& [interval_s, point] : points_) *curve_.add_points() = std::move(point);
    return std::move(curve_);
  }

 private:
  void Try(double wanted_s) {
    model_.tiers[tier_].interval_s = std::min(wanted_s, run_.work_s);
    const double interval_s = UsedIntervalSeconds(model_.tiers[tier_], run_.job.step_s);
    if (points_.contains(interval_s)) return;
    const sim::Ensemble ensemble = sim::SimulateEnsemble(
        model_, std::min(run_.scenario.replications(), kMaxCurveReplications), options_.threads);
    if (ensemble.given_up) return;
    schema::IntervalCurve::Point& point = points_[interval_s];
    point.set_interval_s(interval_s);
    *point.mutable_goodput() = StatOf(ensemble, &sim::RunTotals::goodput);
    point.set_young_daly_goodput(sim::YoungDalyGoodput(problem_, interval_s));
    point.set_daly_goodput(sim::DalyGoodput(problem_, interval_s));
    if (point.goodput().mean() > best_goodput_) {
      best_goodput_ = point.goodput().mean();
      curve_.set_best_interval_s(interval_s);
    }
    if (!options_.progress) return;
    constexpr double kMostPoints = 17;
    options_.progress("Trying checkpoint intervals",
                      static_cast<double>(points_.size()) / kMostPoints);
  }

  const PreparedRun& run_;
  size_t tier_;
  const Options& options_;
  sim::CheckpointProblem problem_;
  sim::RunModel model_;
  std::map<double, schema::IntervalCurve::Point> points_;
  double best_goodput_ = -1;
  schema::IntervalCurve curve_;
};

}  // namespace

schema::IntervalCurve SimulateIntervalCurve(const PreparedRun& run, size_t tier,
                                            const Options& options) {
  if (std::isinf(run.faults.rates.mtbf_s)) return {};
  return CurveBuilder(run, tier, options).Build();
}

}  // namespace goodputsim::scenarios
