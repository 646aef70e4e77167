// The reports of `sweep`, `plan` and `compare`, each one HTML page that needs no other file.
#pragma once

#include <string>

#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::tools {

// Simulates the steps of a small sweep again, to draw them.
std::string SweepPage(const schema::SweepResult& result, const scenarios::Options& options);

std::string PlanPage(const schema::PlanResult& result);

std::string ComparePage(const schema::CompareResult& result);

}  // namespace goodputsim::tools
