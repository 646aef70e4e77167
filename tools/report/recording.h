// What a simulation must record for a report or a trace to be drawn from it.
//
//   ASSIGN_OR_RETURN(const auto timeline, TimelineToRecord(prepared, {.report = true}));
//   ASSIGN_OR_RETURN(const auto step, SimulateStep(scenario, std::move(prepared), options,
//   timeline)); ASSIGN_OR_RETURN(const auto all, SimulateFromStep(resolved, step, options,
//   RunToRecord()));
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "scenarios/simulate/run/simulate_run.h"
#include "sim/program/outcome.h"

namespace goodputsim::tools {

struct Drawings {
  bool report = false;
  bool trace = false;
  std::string trace_ranks = "";  // "0,8,16-23" or "all". Empty: one rank of each pipeline stage.
};

// Empty, at no cost, if nothing is to be drawn. Errors have the flag as their key.
absl::StatusOr<sim::TimelineRequest> TimelineToRecord(const workloads::PreparedStep& step,
                                                      const Drawings& drawings);

inline scenarios::RunRequest RunToRecord() { return {.story_of = 0, .interval_curve = true}; }

}  // namespace goodputsim::tools
