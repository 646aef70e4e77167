// Results as text for the terminal. X_view.cc defines XView, beside the command that prints it.
#pragma once

#include <string>

#include <ostream>
#include <span>
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/run_result.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "tools/terminal/style.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

// A whole result: the answers first, then where the time went. The next views are its sections.
std::string ResultView(const schema::Result& result, const Style& style);

// What ResultView gives for a service.
std::string ServiceView(const schema::Result& result, const Style& style);

// What ResultView gives for a shared cluster.
std::string FleetView(const schema::Result& result, const Style& style);

// The answers in a line each: "6.42 s, 41.3% MFU, 2.61M tokens/s, bound by compute" and
// "77.7 GiB of 80.0 GiB: fits". The second is empty without a model.
std::string StepHeadline(const schema::Result& result);
std::string MemoryHeadline(const schema::Result& result);

// The layout, where the time went, and the Fleet Law beside the simulation. Empty for a
// step_time that nothing changes.
std::string StepView(const schema::Result& result, const Style& style);

// Empty if the job has neither a model nor microbatches.
std::string MemoryView(const schema::Result& result, const Style& style);

// The answer in a line: "71.3 days, goodput 88.1%, 553 interruptions".
// The rows that lead the result of a run.
void AddForecast(const schema::Result& result, TextTable& answers);
std::string RunHeadline(const schema::Result& result);

// Where the time went, the closed forms beside the simulation, causes, spares, trace and policies.
// Empty if the result has no run.
std::string RunView(const schema::Result& result, const Style& style);

// What became of a failure trace: the counts, the map from records to effects, and how
// nodes were mapped.
std::string FailureTraceView(const schema::TraceSummary& trace, const Style& style);

// Utilisation by tier, the busiest links, and what congestion did. Empty if nothing was sent.
std::string NetworkView(const schema::NetworkResult& network, const std::string& heading,
                        const Style& style);

// What crosses between sites, and a round of local steps. Empty on one site.
std::string SitesView(const schema::Result& result, const Style& style);

// The cost of a run or of a step, with the prices that were assumed.
std::string CostView(const schema::Result& result, const Style& style);

// These two are empty for a result without phases, or without a limit on power.
std::string PhasesView(const schema::Result& result, const Style& style);
std::string PowerView(const schema::Result& result, const Style& style);

// The design that was chosen among those that were tried, and the closed form.
std::string BudgetView(const schema::BudgetResult& budget, const Style& style);

// A heading, and a line for each lever. Empty without levers.
std::string LeversView(const schema::Result& result, const Style& style);

// The winner, the leaders with why each loses, and the sizes that were tried.
std::string PlanView(const schema::PlanResult& plan, const Style& style);

// The best design, the figures side by side, and each design against the first.
std::string CompareView(const schema::CompareResult& comparison, const Style& style);

// "day   3 04:11:52"
std::string DayAndTime(double time_s);

// Tells the story of a run as lines of text.
// With `paced`, pauses before each fault, for half a minute in all at most.
void Watch(std::span<const schema::RunEvent> events, bool paced, const Style& style,
           std::ostream& out);

}  // namespace goodputsim::tools
