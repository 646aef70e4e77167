// Gathers the data of each kind of page.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/simulate.h"
#include "tools/report/pages.pb.h"

namespace goodputsim::scenarios {

// Both were simulated with the requests of recording.h.
schema::RunPageData GatherRun(const SimulatedStep& step, const Simulation& simulation);
schema::RunPageData GatherReplay(const Simulation& simulation);
schema::CollectivePageData GatherCollective(const schema::CollectiveResult& result);

// A sweep keeps no timelines, so this simulates its steps again: all of them if that takes no more
// than a few seconds, and otherwise the best.
schema::SweepPageData GatherSweep(const schema::SweepResult& result, const Options& options);
schema::PlanPageData GatherPlan(const schema::PlanResult& result);
schema::ComparePageData GatherComparison(const schema::CompareResult& result);

}  // namespace goodputsim::scenarios
