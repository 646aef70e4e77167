#include "scenarios/simulate/run/forecast.h"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <vector>

#include "scenarios/simulate/run/calendar.h"
#include "scenarios/simulate/step/error_band.h"

namespace goodputsim::scenarios {
namespace {

// More replications than this are thinned to as many quantiles.
constexpr size_t kMostOutcomes = 200;

// The chance that the log of the factor is at most `log_factor`.
double ChanceOfFactor(LogBand band, double log_factor) {
  constexpr double kT95 = 2.1318467863;
  const double t = kT95 * log_factor / (log_factor < 0 ? band.below : band.above);
  const double x = t / std::sqrt(4 + t * t);
  return 0.5 + x * (3 - x * x) / 4;
}

// Equally likely outcomes, each times the factor.
class Stretched {
 public:
  Stretched(std::vector<double> outcomes, LogBand band) : band_(band) {
    std::ranges::sort(outcomes);
    const size_t count = std::min(outcomes.size(), kMostOutcomes);
    for (size_t i = 0; i < count; ++i) {
      logs_.push_back(std::log(outcomes[(2 * i + 1) * outcomes.size() / (2 * count)]));
    }
  }

  double ChanceOfAtMost(double log_value) const {
    double sum = 0;
    for (const double log : logs_) sum += ChanceOfFactor(band_, log_value - log);
    return sum / static_cast<double>(logs_.size());
  }

  schema::Range Quantiles() const {
    const auto quantile = [&](double share) {
      uintmax_t iterations = 60;
      const auto [low, high] = boost::math::tools::toms748_solve(
          [&](double log_value) { return ChanceOfAtMost(log_value) - share; },
          logs_.front() - 2 * band_.below, logs_.back() + 2 * band_.above,
          [](double a, double b) { return b - a < 1e-10; }, iterations);
      return std::exp((low + high) / 2);
    };
    schema::Range range;
    range.set_p05(quantile(0.05));
    range.set_p50(quantile(0.5));
    range.set_p95(quantile(0.95));
    return range;
  }

 private:
  LogBand band_;
  std::vector<double> logs_;
};

schema::Range RangeOf(const schema::Stat& stat) {
  schema::Range range;
  range.set_p05(stat.p05());
  range.set_p50(stat.p50());
  range.set_p95(stat.p95());
  return range;
}

void AddModelError(LogBand band, bool fixed_window, const sim::Ensemble& ensemble,
                   const schema::RunResult& failures_only, schema::RunForecast& forecast) {
  std::vector<double> outcomes;
  outcomes.reserve(ensemble.runs.size());
  for (const sim::RunTotals& run : ensemble.runs) {
    // A window in which no step was kept counts as a sliver of one, which has a logarithm.
    outcomes.push_back(fixed_window ? std::max(1e-3, static_cast<double>(run.steps))
                                    : run.wall_time.seconds());
  }
  if (fixed_window) {
    *forecast.mutable_steps() = Stretched(outcomes, {band.above, band.below}).Quantiles();
    return;
  }
  const Stretched wall(outcomes, band);
  *forecast.mutable_wall_time_s() = wall.Quantiles();
  if (failures_only.has_deadline()) {
    forecast.set_deadline_chance(wall.ChanceOfAtMost(std::log(failures_only.deadline().time_s())));
  }
}

}  // namespace

schema::RunForecast ForecastOf(const schema::Scenario& resolved, const schema::StepResult& step,
                               const sim::Ensemble& ensemble,
                               const schema::RunResult& failures_only) {
  const schema::Job& job = resolved.job();
  schema::RunForecast forecast;
  *forecast.mutable_wall_time_s() = RangeOf(failures_only.wall_time_s());
  *forecast.mutable_steps() = RangeOf(failures_only.steps());
  if (failures_only.has_deadline()) forecast.set_deadline_chance(failures_only.deadline().chance());
  forecast.set_has_model_error(step.has_error_band());
  if (step.has_error_band()) {
    AddModelError(LogBandOf(step), job.has_duration(), ensemble, failures_only, forecast);
  }
  if (job.has_start_date()) {
    forecast.set_start_date(job.start_date());
    forecast.mutable_finish_date()->set_p05(DateAfter(job, forecast.wall_time_s().p05()));
    forecast.mutable_finish_date()->set_p50(DateAfter(job, forecast.wall_time_s().p50()));
    forecast.mutable_finish_date()->set_p95(DateAfter(job, forecast.wall_time_s().p95()));
  }
  return forecast;
}

schema::Range TimeRangeOf(const schema::Result& result) {
  if (result.has_run()) {
    // A result that an earlier version stored has no forecast.
    const schema::RunResult& run = result.run();
    return run.has_forecast() ? run.forecast().wall_time_s() : RangeOf(run.wall_time_s());
  }
  const schema::StepResult& step = result.step();
  schema::Range range;
  range.set_p05(step.has_error_band() ? step.error_band().low_s() : step.time_s());
  range.set_p50(step.time_s());
  range.set_p95(step.has_error_band() ? step.error_band().high_s() : step.time_s());
  return range;
}

}  // namespace goodputsim::scenarios
