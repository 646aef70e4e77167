// A scenario's result with the story of its first replication.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

inline absl::StatusOr<Simulation> TellRun(const std::string& text,
                                          const std::vector<Setting>& settings = {}) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text, settings));
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  const Options options = {.threads = 1};
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, options));
  return SimulateFromStep(resolved, step, options, {.story_of = 0});
}

// Without failures, saves end at 1,100 s, 2,200 s, 3,300 s and 4,400 s, and the run at 5,400 s.
inline constexpr char kRunOfFourSaves[] = R"(
cluster: {accelerator: h100-sxm, nodes: 8}
job: {step_time: 10 s, steps: 500}
checkpoint: {interval: 1000 s, write_time: 100 s}
recovery: {extends: instant, restart: 100 s}
)";

}  // namespace goodputsim::scenarios
