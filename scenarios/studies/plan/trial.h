// A simulated scenario with its score, and with its step kept for trying other run settings.
#pragma once

#include <utility>

#include "absl/status/statusor.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/metrics.h"

namespace goodputsim::scenarios {

struct Trial {
  bool tight() const { return IsTight(Summarise(result)); }
  // The lesser is the better.
  std::pair<bool, double> standing() const { return {tight(), score}; }

  SimulatedStep step;
  schema::Result result;
  double score = 0;
};

absl::StatusOr<Trial> TryScenario(schema::Scenario scenario, const Metric& objective,
                                  const Options& options);

// The same in two halves, for a caller that may not want the run once it has seen the step.
struct TriedStep {
  Resolved resolved;
  SimulatedStep step;
};
absl::StatusOr<TriedStep> TryStep(schema::Scenario scenario, const Options& options);
absl::StatusOr<Trial> TryRun(TriedStep tried, const Metric& objective, const Options& options);

}  // namespace goodputsim::scenarios
