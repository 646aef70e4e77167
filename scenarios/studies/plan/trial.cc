#include "scenarios/studies/plan/trial.h"

#include "scenarios/studies/plan/score_bound.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<TriedStep> TryStep(schema::Scenario scenario, const Options& options) {
  ASSIGN_OR_RETURN(Resolved resolved, Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(SimulatedStep step, SimulateOneStep(resolved, options));
  return TriedStep{std::move(resolved), std::move(step)};
}

absl::StatusOr<Trial> TryRun(TriedStep tried, const Metric& objective, const Options& options) {
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(tried.resolved, tried.step, options));
  const double score = ScoreOf(simulation.result, objective);
  return Trial{std::move(tried.step), std::move(simulation.result), score};
}

absl::StatusOr<Trial> TryScenario(schema::Scenario scenario, const Metric& objective,
                                  const Options& options) {
  ASSIGN_OR_RETURN(TriedStep tried, TryStep(std::move(scenario), options));
  return TryRun(std::move(tried), objective, options);
}

}  // namespace goodputsim::scenarios
