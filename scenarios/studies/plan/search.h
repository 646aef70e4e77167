// Finds the best layouts by branch and bound.
//
// A queue holds branches of the layouts, ordered by a lower bound on their score. The one in front
// is taken out and split or given a tighter bound (step_bounds.h), or, once its bound is the
// tightest, simulated. It is dropped if its bound is no better than the last of the leaders so far.
// Branches are taken in batches of a fixed size, so that the outcome does not depend on the number
// of threads. Layouts that are tight in memory come after all that fit, in the queue and among the
// leaders. A leader that cannot come first may rest on a coarse sketch of its step.
//
// That order simulates nothing until late. So a search that is stopped, or has gone on for long,
// without a leader dives for one: it follows a few of the best branches down to their layouts.
//
// Where tensor and expert traffic share links, a leader that is over 2.5% behind the first is
// simulated only to about 2%, and a warning names it. If it is the last leader, a layout that beats
// it by less than 2.5% may be missed. Where gangs are known to be too fast, their time less 0.5% is
// a last bound, and where they are rougher still, nine tenths of it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/plan/layout_space.h"
#include "scenarios/studies/plan/stop.h"
#include "scenarios/studies/plan/trial.h"

namespace goodputsim::scenarios {

struct SearchGoal {
  const Metric* objective = nullptr;
  size_t leaders = 1;
  int64_t most_simulations = std::numeric_limits<int64_t>::max();
  // Layouts that cannot score below this are of no interest.
  double cutoff = std::numeric_limits<double>::infinity();
  bool allows_tight = true;
  StopCheck stop = {};
  // May be null. Progress shows it as the best so far until a leader beats it.
  const Trial* given = nullptr;
};

struct SearchOutcome {
  std::vector<Trial> leaders;  // Best first. They all fit, or are tight.
  schema::PlanResult::Search counts;
  // If counts.left is not 0: why, and a score that no layout that was left can beat.
  std::optional<StopReason> stopped_by;
  double least_score_left = 0;
  absl::Status first_failure;
};

absl::StatusOr<SearchOutcome> SearchLayouts(const LayoutSpace& space, const SearchGoal& goal,
                                            const Options& options);

}  // namespace goodputsim::scenarios
