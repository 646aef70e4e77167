// Layouts for a run in phases. The main phase's are searched. Another phase takes the same layout
// if only its batch differs and that fits, since a change of layout costs a restart. Otherwise it
// gets its own best one.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {

struct PhaseLayouts {
  schema::PlanResult of_main;               // The plan of the main phase alone.
  std::vector<schema::Scenario> scenarios;  // With all phases, for each of its leaders that serves.
};

absl::StatusOr<PhaseLayouts> LayOutPhases(const schema::Scenario& written,
                                          const PlanRequest& request, const Options& options);

}  // namespace goodputsim::scenarios
