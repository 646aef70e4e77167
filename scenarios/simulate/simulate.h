// The one function from a scenario to its result, and its stages for callers that share work.
//
//   ASSIGN_OR_RETURN(const schema::Result result, Simulate(scenario, options));
//
// is Resolve, PrepareStep, SimulateStep and SimulateFromStep in turn. A scenario with `serving` has
// the two stages of serving/service.h instead.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/resolve_phases.h"
#include "scenarios/simulate/run/simulate_run.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/step.h"

namespace goodputsim::scenarios {

absl::StatusOr<schema::Result> Simulate(const schema::Scenario& scenario, const Options& options);

// A scenario with every default filled in and every section checked against the others, with the
// cluster that it describes and the failure trace that its run meets.
struct Resolved {
  schema::Scenario scenario;
  Warnings warnings;
  workloads::Network network;
  JobMaker make_job;
  std::vector<schema::RecordCounts> inputs = {};  // Of the cluster's files.
  std::optional<FailureTrace> trace = {};
  Warnings trace_warnings = {};
  std::vector<ResolvedPhase> phases = {};  // The scenario's job is then the main phase's.
};

// A budget is not resolved but spent: see studies/budget.
absl::StatusOr<Resolved> Resolve(schema::Scenario scenario);

// Resolves, and finds what else can be wrong short of simulating: a parted network, a job that does
// not fit in memory. The scenario need not have a job. Its failure trace is not read.
absl::Status Check(schema::Scenario& scenario, Warnings& warnings);

// Creates the job, places it on the cluster, and builds and routes its programs. The last input to
// be read is a Chakra trace, here. `watches_links` allows a timeline to record links.
absl::StatusOr<workloads::PreparedStep> PrepareStep(const Resolved& resolved,
                                                    const Options& options,
                                                    bool watches_links = false);

// PrepareStep, then SimulateStep.
absl::StatusOr<SimulatedStep> SimulateOneStep(const Resolved& resolved, const Options& options);

// The result, and the run behind it if the job has one.
struct Simulation {
  schema::Result result;
  std::optional<Run> run;
  StepActivity activity = {};  // Of the average step.
};

absl::StatusOr<Simulation> SimulateFromStep(const Resolved& resolved, const SimulatedStep& step,
                                            const Options& options, const RunRequest& request = {});

}  // namespace goodputsim::scenarios
