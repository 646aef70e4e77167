#include "scenarios/simulate/simulate.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/schema/choices.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/fleet/fleet.h"
#include "scenarios/simulate/phased_run.h"
#include "scenarios/simulate/run/job_maps.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/serving/service.h"
#include "scenarios/simulate/site_power.h"
#include "scenarios/simulate/step/alignment.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/memory.h"
#include "scenarios/simulate/step/shared_fabric.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<JobMaker> ResolveJobOn(const topology::Cluster& cluster, schema::Scenario& scenario,
                                      Warnings& warnings) {
  const JobKind& kind = KindOf(scenario.job());
  if (scenario.cluster().has_power_limit() && (&kind == &kSyntheticJob || &kind == &kChakraJob)) {
    return BadInput("cluster.power_limit", "it slows only a model or a step_time, and this job's ",
                    "times are given. Remove it, and give the times under that limit.");
  }
  ChooseReplicas(scenario, cluster);
  absl::StatusOr<JobMaker> make = ResolveJob(scenario, warnings);
  absl::Status status = make.ok() ? CheckAlignment(scenario, cluster) : make.status();
  if (status.ok()) return make;
  const std::string key = KeyOf(status);
  if (!scenario.cluster().has_site_power_limit() ||
      (key != "job.parallelism" && key != "cluster.placement")) {
    return status;
  }
  return BadInput(key, status.message(), " Within cluster.site_power_limit it has ",
                  FormatCount(cluster.nodes()), " nodes.");
}

absl::StatusOr<Resolved> ResolveSections(schema::Scenario scenario) {
  if (IsFleet(scenario)) {
    return BadInput(scenario.has_job_trace()  ? "job_trace"
                    : scenario.jobs().empty() ? "scheduler"
                                              : "jobs",
                    "this needs a single training job. ",
                    "A shared cluster works with run, check, replay, sweep and compare.");
  }
  if (scenario.has_serving()) {
    return BadInput("serving", "this needs a training job. A service works with run, check, ",
                    "sweep, compare, plan and calibrate.");
  }
  if (scenario.has_budget()) {
    return BadInput("budget", "only run, plan, sweep and compare spend a budget. Remove it, or ",
                    "take the scenario that `plan --out` writes.");
  }
  Warnings warnings;
  std::vector<schema::RecordCounts> inputs;
  RETURN_IF_ERROR(FitClusterToSite(scenario, warnings));
  ASSIGN_OR_RETURN(workloads::Network network, ResolveNetwork(scenario, warnings, &inputs));
  const JobResolver resolve = std::bind_front(ResolveJobOn, network.cluster);
  std::vector<ResolvedPhase> phases;
  JobMaker make_job;
  if (scenario.job().phases().empty()) {
    ASSIGN_OR_RETURN(make_job, resolve(scenario, warnings));
  } else {
    ASSIGN_OR_RETURN(phases, ResolvePhases(scenario, resolve, warnings));
    make_job = std::ranges::find_if(phases, &ResolvedPhase::main)->make_job;
  }
  RETURN_IF_ERROR(ResolveRun(scenario, warnings));
  ResolveCost(scenario);
  return Resolved{.scenario = std::move(scenario),
                  .warnings = std::move(warnings),
                  .network = std::move(network),
                  .make_job = std::move(make_job),
                  .inputs = std::move(inputs),
                  .phases = std::move(phases)};
}

absl::Status CheckMemory(const schema::Scenario& resolved, const JobMaker& make,
                         Warnings& warnings) {
  ASSIGN_OR_RETURN(const auto job, CreateJob(resolved, make));
  RETURN_IF_ERROR(CheckReplicas(resolved, *job));
  const schema::MemoryResult memory = MemoryOf(*job, RankConditionsOf(resolved));
  if (Is(memory.verdict(), MemoryVerdict::kFits)) return absl::OkStatus();
  warnings.push_back(absl::StrCat(memory.fits() ? "Memory is tight: the job needs about "
                                                : "The job does not fit in memory: it needs ",
                                  FormatBinaryBytes(static_cast<double>(memory.peak_bytes())),
                                  " of ",
                                  FormatBinaryBytes(static_cast<double>(memory.capacity_bytes())),
                                  ". `run` says what would make it fit."));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Resolved> Resolve(schema::Scenario scenario) {
  ASSIGN_OR_RETURN(Resolved resolved, ResolveSections(std::move(scenario)));
  const schema::Failures& failures = resolved.scenario.failures();
  if (HasRun(resolved.scenario) && HasTrace(failures)) {
    ASSIGN_OR_RETURN(resolved.trace, ReadFailureTrace(failures, resolved.trace_warnings));
  }
  return resolved;
}

absl::Status Check(schema::Scenario& scenario, Warnings& warnings) {
  if (IsFleet(scenario)) return CheckFleet(scenario, warnings);
  if (scenario.has_serving()) {
    ASSIGN_OR_RETURN(const ResolvedService service, ResolveService(scenario));
    scenario = service.scenario;
    warnings = service.warnings;
    return absl::OkStatus();
  }
  if (!scenario.has_job()) {
    RETURN_IF_ERROR(FitClusterToSite(scenario, warnings));
    ASSIGN_OR_RETURN(const topology::Cluster cluster, ResolveCluster(scenario, warnings));
    return cluster.CheckConnected();
  }
  ASSIGN_OR_RETURN(const Resolved resolved, ResolveSections(scenario));
  scenario = resolved.scenario;
  warnings = resolved.warnings;
  // A cut matters only if the job's traffic crosses it, so that takes routing.
  if (!resolved.network.cluster.CheckConnected().ok())
    RETURN_IF_ERROR(PrepareStep(resolved, {}).status());
  if (resolved.phases.empty()) return CheckMemory(scenario, resolved.make_job, warnings);
  std::vector<Warnings> by_phase;
  schema::Scenario in_phase = scenario;
  for (const ResolvedPhase& phase : resolved.phases) {
    *in_phase.mutable_job() = phase.job;
    RETURN_IF_ERROR(CheckMemory(in_phase, phase.make_job, by_phase.emplace_back()));
  }
  AddPhaseWarnings(by_phase, warnings);
  return absl::OkStatus();
}

absl::StatusOr<workloads::PreparedStep> PrepareStep(const Resolved& resolved,
                                                    const Options& options, bool watches_links) {
  const schema::Scenario& scenario = resolved.scenario;
  ASSIGN_OR_RETURN(auto job, CreateJob(scenario, resolved.make_job));
  ASSIGN_OR_RETURN(auto placement, PlaceJob(scenario, resolved.network.cluster, job->layout()));
  workloads::ExecutionOptions execution = ExecutionOf(options);
  execution.watches_links = watches_links;
  workloads::Network network = resolved.network;
  RETURN_IF_ERROR(AddInputTraffic(scenario, *job, placement, network));
  return workloads::PreparedStep::Of(std::move(job), std::move(network), std::move(placement),
                                     RankConditionsOf(scenario), execution);
}

absl::StatusOr<SimulatedStep> SimulateOneStep(const Resolved& resolved, const Options& options) {
  ASSIGN_OR_RETURN(auto prepared, PrepareStep(resolved, options));
  return SimulateStep(resolved.scenario, std::move(prepared), options);
}

absl::StatusOr<Simulation> SimulateFromStep(const Resolved& resolved, const SimulatedStep& step,
                                            const Options& options, const RunRequest& request) {
  const schema::Scenario& scenario = resolved.scenario;
  Simulation simulation;
  schema::Result& result = simulation.result;
  result.set_format(kFormatVersion);
  result.set_version(kVersion);
  result.set_seed(scenario.seed());
  *result.mutable_scenario() = scenario;
  result.set_ranks(step.ranks);
  if (step.model) *result.mutable_model() = *step.model;
  result.mutable_inputs()->Add(resolved.inputs.begin(), resolved.inputs.end());
  if (const JobKind& kind = KindOf(scenario.job()); kind.inputs != nullptr) {
    for (const schema::RecordCounts& input : kind.inputs(scenario.job(), step.prepared.job()))
      *result.add_inputs() = input;
  }
  *result.mutable_step() = step.result;
  *result.mutable_memory() = step.memory;
  *result.mutable_network() = step.traffic;
  *result.mutable_placement() = step.placement;
  if (step.sites) *result.mutable_sites() = *step.sites;
  simulation.activity = {step.ranks, step.result.time_s(), step.busy_fraction,
                         step.result.model_flops()};

  Warnings warnings = resolved.warnings;
  if (resolved.phases.empty())
    warnings.insert(warnings.end(), step.warnings.begin(), step.warnings.end());
  warnings.insert(warnings.end(), resolved.trace_warnings.begin(), resolved.trace_warnings.end());
  if (!resolved.phases.empty()) {
    RETURN_IF_ERROR(SimulatePhases(resolved, step, options, simulation, warnings));
  } else if (HasRun(scenario)) {
    const FailureTrace* trace = resolved.trace ? &*resolved.trace : nullptr;
    ASSIGN_OR_RETURN(simulation.run,
                     SimulateRun(scenario, trace, step, options, warnings, request));
  }
  if (simulation.run) *result.mutable_run() = simulation.run->result;
  if (auto power = DescribePower(scenario, step, options, warnings))
    *result.mutable_power() = *std::move(power);
  *result.mutable_cost() =
      CostOf(scenario, step.prepared.cluster(),
             ActivityOf(simulation.activity, result.has_run() ? &result.run() : nullptr));
  *result.mutable_cost()->mutable_forecast() = ForecastCost(result);
  WarnOfUncountedCheckpoints(result, warnings);
  for (const std::string& warning : warnings) {
    if (std::ranges::count(result.warnings(), warning) == 0) result.add_warnings(warning);
  }
  return simulation;
}

absl::StatusOr<schema::Result> Simulate(const schema::Scenario& scenario, const Options& options) {
  if (IsFleet(scenario)) return SimulateFleet(scenario, options);
  if (scenario.has_serving()) {
    ASSIGN_OR_RETURN(const ResolvedService service, ResolveService(scenario));
    return SimulateService(service, options);
  }
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(scenario));
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, options));
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, step, options));
  return std::move(simulation.result);
}

}  // namespace goodputsim::scenarios
