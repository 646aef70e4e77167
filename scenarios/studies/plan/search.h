// Finds the best layouts by branch and bound.
//
// A queue holds families and layouts, ordered by a lower bound on their score. The one in front is
// taken out and given a tighter bound (step_bounds.h), or split into its layouts, or, once its
// bound is the tightest, simulated. It is dropped if its bound is no better than the last of the
// leaders so far. Entries are taken in batches of a fixed size, so that the outcome does not depend
// on the number of threads. Layouts that are tight in memory come after all that fit, in the queue
// and among the leaders.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/plan/layout_space.h"

namespace goodputsim::scenarios {

// A simulated scenario, with its step kept for trying other run settings.
struct Trial {
  SimulatedStep step;
  schema::Result result;
  double score = 0;

  bool tight() const { return IsTight(Summarise(result)); }
};
absl::StatusOr<Trial> TryScenario(schema::Scenario scenario, const Metric& objective,
                                  const Options& options);

struct SearchGoal {
  const Metric* objective = nullptr;
  size_t leaders = 1;
  int64_t most_simulations = std::numeric_limits<int64_t>::max();
  // Layouts that cannot score below this are of no interest.
  double cutoff = std::numeric_limits<double>::infinity();
  bool allows_tight = true;
};

struct SearchOutcome {
  std::vector<Trial> leaders;  // Best first. They all fit, or are tight.
  schema::PlanResult::Search counts;
  double least_score_left = 0;  // If counts.left is not 0: no layout that was left scores less.
  absl::Status first_failure;
};

absl::StatusOr<SearchOutcome> SearchLayouts(const LayoutSpace& space, const SearchGoal& goal,
                                            const Options& options);

}  // namespace goodputsim::scenarios
