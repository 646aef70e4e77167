// Each command's report, as one HTML page that needs no other file and no network.
//
//   if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", CollectivePage(result)));
#pragma once

#include <string>

#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::tools {

// Simulate with the requests of tools/report/recording.h.
std::string RunPage(const scenarios::SimulatedStep& step, const scenarios::Simulation& simulation);

// Simulate with ServiceExtras::report.
std::string ServicePage(const schema::Result& result);

// Simulate with FleetExtras::story.
std::string FleetPage(schema::Result result);

// Needs only the story: simulate with RunRequest::story_of set.
std::string ReplayPage(const scenarios::Simulation& simulation);

std::string CollectivePage(const schema::CollectiveResult& result);

std::string ValidationPage(const schema::Validation& validation);

// A sweep keeps no timelines, so this simulates its steps again: all of them if that takes no more
// than a few seconds, and otherwise the best.
std::string SweepPage(const schema::SweepResult& result, const scenarios::Options& options);
std::string PlanPage(const schema::PlanResult& result);
std::string ComparePage(const schema::CompareResult& result);

}  // namespace goodputsim::tools
