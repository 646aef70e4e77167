// Which layout and checkpoint interval train a model soonest, or for the least cost or energy.
//
//   ASSIGN_OR_RETURN(schema::PlanResult plan, Plan(scenario, {}, options));
//   const schema::Scenario& winner = plan.candidates(0).scenario();
//
// Layouts are ranked at Daly's checkpoint interval. The leaders then get better ones by simulation
// (intervals.h), and are ranked again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/plan/stop.h"

namespace goodputsim::scenarios {

inline constexpr int kUsualLeaders = 5;

struct PlanRequest {
  std::string objective = "time";  // Or "cost" or "energy".
  std::vector<std::string> pins = {};
  int leaders = kUsualLeaders;
  std::optional<int64_t> most_simulations = {};  // Unset: the more, the smaller the cluster.
  // Only layouts whose mean run takes no longer.
  std::optional<double> deadline_s = {};
  // Whether layouts that are tight in memory fill up the leaders, after all that fit.
  bool allows_tight = true;
  // Once it gives a reason, the plan ends with the best layouts so far, at Daly's interval. If it
  // has none yet, it still simulates one.
  StopCheck stop = {};
};

// `written` is not resolved. If no layout fits or meets the deadline, the plan has no candidates.
absl::StatusOr<schema::PlanResult> Plan(const schema::Scenario& written, const PlanRequest& request,
                                        const Options& options);

// An error that says why, if the plan has no candidates.
absl::Status CheckHasWinner(const schema::PlanResult& plan);

// The scenario with the batch that it implies as a global batch, which no layout changes.
absl::StatusOr<schema::Scenario> WithGlobalBatch(schema::Scenario scenario, Warnings& warnings);

}  // namespace goodputsim::scenarios
