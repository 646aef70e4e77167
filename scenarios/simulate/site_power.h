// The facility's power: how many nodes a site's limit feeds, and how the draw swings in a step.
//
// The swing comes from one rank of each pipeline stage, in 120 slices of a healthy step. An
// accelerator has just two levels, and nothing smooths them. No measurement confirms it; Meta
// reports 30 to 40% for its jobs (arXiv 2605.24461, at second hand).
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/site_result.pb.h"
#include "scenarios/simulate/step/step.h"

namespace goodputsim::scenarios {

// Call before ResolveCluster. Under cluster.site_power_limit, gives the cluster the most nodes
// whose peak power is within it, in whole scale-up domains, but no more than it has.
absl::Status FitClusterToSite(schema::Scenario& scenario, Warnings& warnings);

// Over the ranks that `recorded` has a timeline of. Empty if it has none.
std::optional<schema::PowerSwing> SwingOf(const schema::Scenario& resolved,
                                          const SimulatedStep& step, const sim::Outcome& recorded);

// Empty unless the scenario has a limit on power. It runs the step again, to record it.
std::optional<schema::PowerResult> DescribePower(const schema::Scenario& resolved,
                                                 const SimulatedStep& step, const Options& options,
                                                 Warnings& warnings);

}  // namespace goodputsim::scenarios
