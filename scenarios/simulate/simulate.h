// The one function from a scenario to its result, and its steps for callers that share work.
//
//   ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text));
//   ASSIGN_OR_RETURN(schema::Result result, Simulate(scenario, Options()));
#pragma once

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/run/simulate_run.h"
#include "scenarios/simulate/step/step.h"
#include "sim/program/outcome.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

absl::StatusOr<schema::Result> Simulate(const schema::Scenario& scenario, const Options& options);

// A scenario with every default filled in and every section checked against the others.
struct Resolved {
  schema::Scenario scenario;
  Warnings warnings;
};
absl::StatusOr<Resolved> Resolve(schema::Scenario scenario);

// Resolves, and finds what else can be wrong short of simulating: a parted network, a job that does
// not fit in memory. The scenario need not have a job.
absl::StatusOr<Resolved> Check(schema::Scenario scenario);

// A step on its network. It depends only on the seed, the cluster, the job and the conditions.
struct SimulatedStep {
  workloads::Network network;
  Step step;
  schema::NetworkResult traffic;
  std::shared_ptr<SharedDegradedSteps> degraded = std::make_shared<SharedDegradedSteps>();
};
absl::StatusOr<SimulatedStep> SimulateOneStep(const schema::Scenario& resolved,
                                              const Options& options,
                                              const sim::TimelineRequest& timeline = {});

// The result, and the run behind it if the job has one.
struct Simulation {
  schema::Result result;
  std::optional<Run> run;
};
absl::StatusOr<Simulation> SimulateFromStep(const Resolved& resolved,
                                            const SimulatedStep& simulated, const Options& options,
                                            const RunRequest& request = {});

}  // namespace goodputsim::scenarios
