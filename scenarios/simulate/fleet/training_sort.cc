// From an entry with a `job`, or with only a `checkpoint`, to the run that its jobs make. It is
// prepared as a lone job's would be, on the cluster's first nodes or on its `hosts`.
#include <algorithm>
#include <cmath>

#include "scenarios/files/document.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "scenarios/simulate/run/recovery_setup.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/run/simulate_run.h"
#include "scenarios/simulate/serving/resolve.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/format.h"
#include "topology/cluster/placement.h"
#include "workloads/collectives/algorithm.h"
#include "workloads/step/composed_paces.h"

namespace goodputsim::scenarios {
namespace {

absl::Status SetJob(SortDraft& draft, Warnings& warnings) {
  const schema::FleetJob& entry = draft.entry;
  schema::Job& job = *draft.scenario.mutable_job();
  if (!entry.has_job()) {
    job.set_step_time(1);
    // Its runtime is as it was given, whatever would slow a step.
    draft.scenario.mutable_cluster()->clear_power_limit();
    draft.scenario.clear_conditions();
    RETURN_IF_ERROR(Complete(job, Places()));
  } else {
    job = entry.job();
  }
  RETURN_IF_ERROR(RefuseKeys(job, "job", {"phases"},
                             "phases are not simulated in a shared cluster. Make each a job."));
  RETURN_IF_ERROR(RefuseKeys(job, "job", {"local_steps", "outer_step", "start_date"},
                             "it is not simulated in a shared cluster. Remove it."));
  if (HasRun(draft.scenario) && entry.has_runtime()) {
    return BadInput("runtime", "the job gives its own length, in tokens, steps or a duration. ",
                    "Remove one of them. For the time that the scheduler plans with, use `limit`.");
  }
  if (!HasRun(draft.scenario) && !entry.has_runtime()) {
    warnings.emplace_back(
        "It takes a single step. Give job.tokens, job.steps, job.duration or a runtime.");
  }
  if (!HasRun(draft.scenario)) job.set_steps(1);
  return absl::OkStatus();
}

// The job's size and its number of replicas follow from each other.
absl::Status SetReplicas(const topology::Cluster& cluster, SortDraft& draft) {
  schema::Parallelism& degrees = *draft.scenario.mutable_job()->mutable_parallelism();
  if (draft.scenario.job().has_chakra()) return absl::OkStatus();
  const double replica =
      static_cast<double>(degrees.tensor()) * degrees.context() * degrees.pipeline();
  const double room = draft.accelerators > 0 ? draft.accelerators : cluster.accelerators();
  if (!degrees.has_data()) degrees.set_data(std::max<int64_t>(1, std::floor(room / replica)));
  const double ranks = replica * static_cast<double>(degrees.data());
  if (draft.accelerators == 0) draft.accelerators = std::llround(std::min(ranks, 1e15));
  if (ranks <= static_cast<double>(draft.accelerators) || ranks > 1e15) return absl::OkStatus();
  return BadInput("job.parallelism", "it needs ", FormatCount(std::llround(ranks)),
                  " ranks, but the job has ", FormatCount(draft.accelerators),
                  " accelerators. Lower a degree, or give the job more nodes.");
}

// Entries that differ only in their lengths, checkpoints or times share a step.
absl::StatusOr<std::shared_ptr<const SimulatedStep>> StepOf(ResolvedFleet& fleet,
                                                            const SortDraft& draft,
                                                            const JobMaker& make) {
  schema::Job job = draft.scenario.job();
  job.clear_length();
  auto& step = fleet.steps_by_job[absl::StrCat(draft.entry.has_job(), draft.entry.hosts(), "\n",
                                               job.SerializeAsString())];
  if (step != nullptr) return step;
  ASSIGN_OR_RETURN(auto made, CreateJob(draft.scenario, make));
  workloads::Network network = fleet.network;
  network.library.algorithm = workloads::FindAlgorithm(job.collective_algorithm());
  std::vector<int32_t> nodes = draft.sort.hosts;
  for (int32_t node = 0; draft.sort.hosts.empty() && node < fleet.model.nodes; ++node)
    nodes.push_back(node);
  std::vector<AcceleratorId> placement =
      topology::FillNodes(fleet.cluster(), nodes, made->layout().ranks());
  ASSIGN_OR_RETURN(
      auto prepared,
      workloads::PreparedStep::Of(std::move(made), std::move(network), std::move(placement),
                                  RankConditionsOf(draft.scenario), ExecutionOf(fleet.options)));
  ASSIGN_OR_RETURN(SimulatedStep simulated,
                   SimulateStep(draft.scenario, std::move(prepared), fleet.options));
  return step = std::make_shared<const SimulatedStep>(std::move(simulated));
}

// The sizes on which whole replicas fill whole nodes and fit in memory. Of those with equally many
// microbatches only the smallest counts, since more nodes would be no quicker.
absl::Status MakeElastic(const SimulatedStep& step, SortDraft& draft, sim::RunModel& run,
                         Warnings& warnings) {
  if (ReliesOnLiveReplicas(draft.scenario.recovery()) || step.ranks != draft.accelerators ||
      (!step.prepared.job().opaque() && step.prepared.job().OnReplicas(run.replicas) == nullptr)) {
    return BadInput("min_nodes", "an elastic job has a rank on each of its accelerators, is no ",
                    "Chakra trace, and recovers from checkpoints. Change that, or remove it.");
  }
  const std::optional<ShrinkLimit> limit = FindShrinkLimit(step, 1);
  const int64_t batch = int64_t{run.replicas} * step.prepared.job().strategy().microbatches;
  std::vector<int32_t>& sizes = draft.sort.sizes;
  sizes = {run.nodes};
  int64_t microbatches = 0;
  for (int replicas = run.replicas - run.replica_multiple;
       replicas >= (limit ? limit->least_replicas : 1); replicas -= run.replica_multiple) {
    const int64_t share = int64_t{replicas} * run.nodes;
    const auto nodes = static_cast<int32_t>(share / run.replicas);
    if (share % run.replicas != 0 || nodes < draft.entry.min_nodes() ||
        nodes % std::max(1, draft.sort.segment) != 0) {
      continue;
    }
    const int64_t each = (batch + replicas - 1) / replicas;
    if (!step.prepared.job().opaque() && std::exchange(microbatches, each) == each)
      sizes.pop_back();
    sizes.push_back(nodes);
  }
  if (sizes.back() > draft.entry.min_nodes()) {
    warnings.push_back(absl::StrCat("It runs on no fewer than ", FormatCount(sizes.back()),
                                    " nodes: on fewer, whole replicas do not fit."));
  }
  const int least = static_cast<int>(int64_t{sizes.back()} * run.replicas / run.nodes);
  run.recovery.min_replicas =
      std::exchange(run.recovery.shrink, true) ? std::min(run.recovery.min_replicas, least) : least;
  return absl::OkStatus();
}

absl::StatusOr<sim::RunModel> RunOf(ResolvedFleet& fleet, const SimulatedStep& step,
                                    SortDraft& draft, Warnings& warnings) {
  schema::Scenario& scenario = draft.scenario;
  if (draft.entry.has_runtime()) {
    scenario.mutable_job()->set_steps(std::max<int64_t>(
        1, std::llround(std::min(draft.entry.runtime().mean() / step.result.time_s(), 1e15))));
  }
  topology::JobHardware hardware(fleet.cluster(), step.prepared.site().placement);
  const FailureTrace* trace = fleet.failure_trace ? &*fleet.failure_trace : nullptr;
  // The job may come to run on any of the trace's nodes.
  if (const double mtbf_s = fleet.faults.rates.mtbf_s; trace != nullptr && std::isfinite(mtbf_s) &&
                                                       !scenario.failures().has_assumed_mtbf() &&
                                                       hardware.nodes() < fleet.model.nodes) {
    scenario.mutable_failures()->set_assumed_mtbf(mtbf_s * fleet.model.nodes / hardware.nodes());
  }
  scenario.mutable_failures()->clear_lemons();
  if (hardware.nodes() == fleet.model.nodes) *scenario.mutable_failures() = fleet.common.failures();
  // They strike the cluster's nodes, wherever the job may be.
  scenario.mutable_failures()->clear_incidents();
  ASSIGN_OR_RETURN(PreparedRun run, PrepareRun(scenario, step, trace, hardware, warnings));
  workloads::DegradedSteps degraded(step.prepared, step.result.time_s(), hardware, *step.degraded,
                                    ExecutionOf(fleet.options));
  run.model.paces = MakeComposedPaces(degraded, run.model.failures);
  SearchIntervals(trace, fleet.options, run);
  draft.figures.length_s = run.job.work_s;
  // From here on its causes and kinds are the cluster's.
  auto failures = std::make_shared<sim::FailureModel>();
  if (fleet.model.failures) {
    failures->kinds = fleet.faults.model->kinds;
    failures->causes = fleet.faults.model->causes;
    for (size_t kind = 0; kind < failures->kinds.size(); ++kind)
      failures->kinds[kind].delay = draft.sort.delays[kind];
    run.faults.causes = fleet.faults.causes;
    const RunDuration peer_copy = run.model.recovery.peer_copy;
    RETURN_IF_ERROR(SetUpRecovery(run, warnings));
    run.model.recovery.peer_copy = peer_copy;
  }
  sim::RunModel& model = run.model;
  if (model.rack_map) {
    warnings.emplace_back(
        "In a shared cluster any spare takes any place, so spares are not bound to their racks.");
  }
  model.failures = std::move(failures);
  model.paces = nullptr;
  model.rack_map = nullptr;
  model.recovery.spares = model.recovery.repair_crews = std::nullopt;
  model.recovery.quarantine = std::nullopt;
  return model;
}

// A job whose checkpoints have no known cost would save on notice for nothing, so it does not.
void CheckSaves(const ResolvedFleet& fleet, SortDraft& draft, Warnings& warnings) {
  std::vector<sim::TierPolicy>& tiers = draft.sort.training->run.tiers;
  const schema::Checkpoint& checkpoint = draft.scenario.checkpoint();
  const bool unpriced = !draft.scenario.job().has_model() && !checkpoint.has_size() &&
                        !checkpoint.has_write_time() &&
                        tiers[0].stall + tiers[0].background == RunDuration();
  if (unpriced) tiers[0].on_notice = false;
  if (unpriced && draft.entry.has_min_nodes())
    warnings.emplace_back("It saves at no cost when it resizes. Give checkpoint.write_time.");
  const sim::SchedulerRules& rules = fleet.model.rules;
  const bool preempted = rules.preemption.preempts() && draft.sort.preemptible;
  const bool has_notice = !preempted || rules.preemption.grace > RunDuration();
  const auto saves = [&](const sim::TierPolicy& tier) {
    return !tier.in_memory() && (std::isfinite(tier.interval_s) || (tier.on_notice && has_notice));
  };
  if ((!preempted && rules.maintenance.empty()) || std::ranges::any_of(tiers, saves)) return;
  warnings.push_back(
      absl::StrCat("It saves nothing that outlasts a preemption or maintenance, since an interval "
                   "that follows from failures "
                   "does not count those. Give checkpoint.interval a time",
                   unpriced ? ", and checkpoint.write_time." : "."));
}

}  // namespace

absl::Status ResolveTraining(ResolvedFleet& fleet, bool simulates, SortDraft& draft) {
  Warnings warnings;
  RETURN_IF_ERROR(SetJob(draft, warnings));
  RETURN_IF_ERROR(SetReplicas(fleet.cluster(), draft));
  if (draft.accelerators > fleet.cluster().accelerators()) {
    if (!draft.entry.has_min_nodes()) return absl::OkStatus();
    return BadInput("nodes", "an elastic job's full size has to fit the cluster's ",
                    FormatCount(fleet.model.nodes), " nodes. Lower it.");
  }
  ASSIGN_OR_RETURN(const JobMaker make, ResolveJob(draft.scenario, warnings));
  std::erase_if(warnings, [](const std::string& one) { return one.starts_with("The job uses "); });
  const int ranks = LayoutOf(draft.scenario.job()).ranks();
  if (draft.accelerators == 0) draft.accelerators = ranks;
  if (ranks > draft.accelerators) {
    return BadInput("nodes", "the job has ", FormatCount(ranks), " ranks, and only ",
                    FormatCount(draft.accelerators), " accelerators. Give it more.");
  }
  if (ranks < draft.accelerators) {
    draft.sort.used_accelerators = ranks;
    warnings.push_back(absl::StrCat("It uses ", FormatCount(ranks), " of its ",
                                    FormatCount(draft.accelerators), " accelerators."));
  }
  RETURN_IF_ERROR(ResolveRun(draft.scenario, warnings));
  if (draft.entry.has_job()) WarnOfUnvalidatedJob(draft.scenario, warnings);
  if (simulates) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const SimulatedStep> step, StepOf(fleet, draft, make));
    warnings.insert(warnings.end(), step->warnings.begin(), step->warnings.end());
    sim::TrainingSort& training = draft.sort.training.emplace();
    ASSIGN_OR_RETURN(training.run, RunOf(fleet, *step, draft, warnings));
    const schema::Recovery& recovery = draft.scenario.recovery();
    training.keeps_nodes =
        recovery.has_in_process() || ReliesOnLiveReplicas(recovery) || training.run.recovery.shrink;
    using enum sim::TrainingSort::Length;
    training.length = !draft.entry.has_job()      ? kExactRuntime
                      : draft.entry.has_runtime() ? kNearestSteps
                                                  : kOwn;
    if (draft.entry.has_min_nodes())
      RETURN_IF_ERROR(MakeElastic(*step, draft, training.run, warnings));
    CheckSaves(fleet, draft, warnings);
    fleet.steps.AddSort(static_cast<int>(fleet.sorts.size()), step, fleet.faults.model);
    if (draft.entry.has_job()) draft.figures.step = step;
  }
  fleet.WarnOfJob(draft.source, warnings);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
