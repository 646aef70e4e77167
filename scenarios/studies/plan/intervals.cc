#include "scenarios/studies/plan/intervals.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "scenarios/files/text/quantity.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/studies/plan/score_bound.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<schema::Result> WithInterval(const Trial& trial, const std::string& interval,
                                            const Options& options) {
  schema::Scenario scenario = trial.result.scenario();
  scenario.mutable_checkpoint()->set_interval(interval);
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, trial.step, options));
  return std::move(simulation.result);
}

bool NeedsSearch(const Trial& trial, std::pair<bool, double> first, const Metric& objective,
                 const Options& options) {
  const double own_s = trial.result.run().checkpoint_interval_s();
  if (trial.standing() <= first || own_s <= 0) return true;
  for (const double ratio : {std::numbers::sqrt2, 1 / std::numbers::sqrt2}) {
    const absl::StatusOr<schema::Result> other =
        WithInterval(trial, WriteQuantity(ratio * own_s, schema::TIME), options);
    if (!other.ok()) return true;
    const double rise = ScoreOf(*other, objective) - trial.score;
    if (rise < 0 || std::pair(trial.tight(), trial.score - rise) <= first) return true;
  }
  return false;
}

std::optional<std::string> SearchedInterval(const Trial& trial, const Options& options) {
  const absl::StatusOr<schema::Result> best = WithInterval(trial, "best", options);
  if (!best.ok() || !best->run().has_checkpoint_interval_s()) return std::nullopt;
  // As a time, so that running the winner does not search again. Whole seconds read better, where
  // they round to the same number of steps.
  const double seconds = best->run().checkpoint_interval_s();
  return WriteQuantity(best->step().time_s() > 2 ? std::round(seconds) : seconds, schema::TIME);
}

void KeepIfBetter(const std::string& interval, const Metric& objective, const Options& options,
                  Trial& trial) {
  if (interval == trial.result.scenario().checkpoint().interval()) return;
  absl::StatusOr<schema::Result> result = WithInterval(trial, interval, options);
  if (!result.ok() || ScoreOf(*result, objective) >= trial.score) return;
  trial.score = ScoreOf(*result, objective);
  trial.result = *std::move(result);
}

}  // namespace

std::optional<StopReason> TuneIntervals(const schema::Scenario& given, const Metric& objective,
                                        const StopCheck& stop, const Options& options,
                                        std::vector<Trial>& leaders) {
  if (leaders.empty()) return std::nullopt;
  const auto first = std::ranges::min_element(leaders, {}, &Trial::standing)->standing();
  OuterProgress progress(options, "Trying checkpoint intervals");
  const Options alone = progress.ForTask();
  std::atomic<size_t> tuned = 0;
  ParallelFor(leaders.size(), options.threads, [&](size_t i) {
    const bool whole = RunUnlessStopped(stop, alone, [&](const Options& own) {
      Trial& trial = leaders[i];
      const std::optional<std::string> best =
          NeedsSearch(trial, first, objective, own) ? SearchedInterval(trial, own) : std::nullopt;
      if (best) KeepIfBetter(*best, objective, own, trial);
      if (given.checkpoint().has_interval())
        KeepIfBetter(given.checkpoint().interval(), objective, own, trial);
    });
    progress.FinishOneOf(leaders.size());
    if (whole) ++tuned;
  });
  return tuned < leaders.size() ? ReasonToStop(stop) : std::nullopt;
}

}  // namespace goodputsim::scenarios
