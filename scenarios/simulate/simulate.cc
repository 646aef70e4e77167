#include "scenarios/simulate/simulate.h"

#include <algorithm>
#include <string>
#include <utility>

#include "scenarios/schema/version.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/step/estimates.h"
#include "scenarios/simulate/step/resolve_job.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::scenarios {
namespace {

// A pinned algorithm cannot serve every collective, and the user must know where it did not.
void WarnOfOtherAlgorithms(const workloads::Algorithm* pinned, const sim::Outcome& outcome,
                           Warnings& warnings) {
  if (pinned == nullptr) return;
  for (const sim::AlgorithmUse& use : outcome.algorithms) {
    if (use.algorithm == pinned->name || use.collective == sim::Collective::kSendRecv) continue;
    warnings.push_back(absl::StrCat("job.collective_algorithm is ", pinned->name, ", which has no ",
                                    sim::NameOf(use.collective),
                                    " for some of the job's groups. Those use ", use.algorithm,
                                    "."));
  }
}

}  // namespace

absl::StatusOr<Resolved> Resolve(schema::Scenario scenario) {
  Resolved resolved{std::move(scenario), {}};
  RETURN_IF_ERROR(ResolveCluster(resolved.scenario, resolved.warnings));
  RETURN_IF_ERROR(ResolveLibrary(*resolved.scenario.mutable_cluster()));
  RETURN_IF_ERROR(ResolveJob(resolved.scenario, resolved.warnings));
  RETURN_IF_ERROR(ResolveRun(resolved.scenario, resolved.warnings));
  ResolveCost(resolved.scenario);
  return resolved;
}

absl::StatusOr<Resolved> Check(schema::Scenario scenario) {
  Resolved resolved{std::move(scenario), {}};
  if (!resolved.scenario.has_job()) {
    ASSIGN_OR_RETURN(const topology::Cluster cluster,
                     ResolveAndBuildCluster(resolved.scenario, resolved.warnings));
    RETURN_IF_ERROR(cluster.CheckConnected());
    return resolved;
  }
  ASSIGN_OR_RETURN(resolved, Resolve(std::move(resolved.scenario)));
  ASSIGN_OR_RETURN(const workloads::Network network, BuildNetwork(resolved.scenario));
  // A cut matters only if the job's traffic crosses it, so that takes the step.
  if (!network.cluster.CheckConnected().ok())
    RETURN_IF_ERROR(StepSeconds(resolved.scenario, network, {}).status());
  ASSIGN_OR_RETURN(const schema::MemoryResult memory, EstimateMemory(resolved.scenario));
  if (!memory.fits()) {
    resolved.warnings.push_back(
        absl::StrCat("The job does not fit in memory: it needs ",
                     FormatBinaryBytes(static_cast<double>(memory.peak_bytes())), " of ",
                     FormatBinaryBytes(static_cast<double>(memory.capacity_bytes())),
                     ". `run` says what would make it fit."));
  }
  return resolved;
}

absl::StatusOr<SimulatedStep> SimulateOneStep(const schema::Scenario& resolved,
                                              const Options& options,
                                              const sim::TimelineRequest& timeline) {
  ASSIGN_OR_RETURN(workloads::Network network, BuildNetwork(resolved));
  ASSIGN_OR_RETURN(Step step, SimulateStep(resolved, network, options, timeline));
  WarnOfOtherAlgorithms(network.library.algorithm, step.outcome, step.warnings);
  schema::NetworkResult traffic;
  if (!step.outcome.link_bytes.empty()) {
    traffic =
        SummariseNetwork(network.cluster, step.outcome.link_bytes, step.outcome.time.seconds());
  }
  return SimulatedStep{std::move(network), std::move(step), std::move(traffic)};
}

absl::StatusOr<Simulation> SimulateFromStep(const Resolved& resolved,
                                            const SimulatedStep& simulated, const Options& options,
                                            const RunRequest& request) {
  const schema::Scenario& scenario = resolved.scenario;
  const Step& step = simulated.step;
  Simulation simulation;
  schema::Result& result = simulation.result;
  result.set_format(kFormatVersion);
  result.set_version(kVersion);
  result.set_seed(scenario.seed());
  *result.mutable_scenario() = scenario;
  result.set_ranks(step.ranks);
  if (step.model) *result.mutable_model() = *step.model;
  *result.mutable_step() = step.result;
  *result.mutable_memory() = step.memory;
  *result.mutable_network() = simulated.traffic;

  Warnings warnings = resolved.warnings;
  warnings.insert(warnings.end(), step.warnings.begin(), step.warnings.end());
  if (HasRun(scenario)) {
    ASSIGN_OR_RETURN(simulation.run, SimulateRun(scenario, simulated.network, step,
                                                 *simulated.degraded, options, warnings, request));
    *result.mutable_run() = simulation.run->result;
  }
  const StepActivity activity = {step.ranks, step.result.time_s(), step.busy_fraction,
                                 step.result.model_flops()};
  *result.mutable_cost() = CostOf(scenario, simulated.network.cluster,
                                  ActivityOf(activity, result.has_run() ? &result.run() : nullptr));
  for (const std::string& warning : warnings) {
    if (std::ranges::count(result.warnings(), warning) == 0) result.add_warnings(warning);
  }
  return simulation;
}

absl::StatusOr<schema::Result> Simulate(const schema::Scenario& scenario, const Options& options) {
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(scenario));
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved.scenario, options));
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, step, options));
  return std::move(simulation.result);
}

}  // namespace goodputsim::scenarios
