#include "scenarios/simulate/run/prepared_run.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/other_traffic.h"
#include "scenarios/simulate/run/incidents.h"
#include "scenarios/simulate/run/loss_rates.h"
#include "scenarios/simulate/run/recovery_setup.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kLeastSensibleGoodput = 1e-3;
// About five minutes of one core.
constexpr double kMaxFaultsInAll = 3e9;

absl::Status SetLength(PreparedRun& run) {
  const schema::Job& job = run.scenario.job();
  const char* key = job.has_duration() ? "job.duration"
                    : job.has_steps()  ? "job.steps"
                                       : "job.tokens";
  if (run.job.step_s < 1e-6) {
    return BadInput(
        key, "a step of ", FormatSeconds(run.job.step_s),
        " is too short for a run, whose clock counts nanoseconds. Make it at least 1 us.");
  }
  // ResolveJob has seen to it that a job whose length is in tokens says how many a step has.
  run.job.work_s = job.has_duration() ? job.duration()
                   : job.has_steps()
                       ? static_cast<double>(job.steps()) * run.job.step_s
                       : std::ceil(job.tokens() / run.job.tokens_per_step) * run.job.step_s;
  if (run.job.work_s > sim::kLongestRun.seconds()) {
    return BadInput(key, "the run would take ", FormatSeconds(run.job.work_s),
                    " even without failures, and the clock ends at 100 years. Shorten it.");
  }
  run.model.step_time = RunDuration::Seconds(run.job.step_s);
  if (job.has_duration()) {
    run.model.window = RunDuration::Seconds(job.duration());
    if (run.model.window >= run.model.step_time) return absl::OkStatus();
    return BadInput(key, "it is shorter than one step of ", FormatSeconds(run.job.step_s),
                    ". Lengthen it.");
  }
  run.model.steps = job.has_steps() ? job.steps() : std::llround(run.job.work_s / run.job.step_s);
  return absl::OkStatus();
}

void SetIdleRate(const FailureTrace* trace, PreparedRun& run, Warnings& warnings) {
  const schema::Failures& failures = run.scenario.failures();
  if (trace == nullptr && failures.has_idle_rate()) run.model.idle_rate = failures.idle_rate();
  // An event log has their effects in it.
  if (trace == nullptr || trace->planned_mtbf_s) return;
  for (const auto& [key, given] : {std::pair("failures.idle_rate", failures.has_idle_rate()),
                                   std::pair("failures.lemons", failures.has_lemons())}) {
    if (given)
      warnings.push_back(
          absl::StrCat(key, " has no effect on a trace, whose faults come as they were recorded."));
  }
}

absl::Status SetTiers(PreparedRun& run, Warnings& warnings) {
  const schema::Scenario& scenario = run.scenario;
  FailureRates& rates = run.faults.rates;
  // An event log may come from a run with live replicas, and this policy have none.
  if (!run.model.replica_map) rates.state_mtbf_s.reset();
  if (run.model.replica_map) {
    run.model.recovery.peer_copy = RunDuration::Seconds(
        PeerCopySeconds(scenario, run.job, run.model.replica_map->count(), warnings));
    if (!rates.state_mtbf_s) rates.state_mtbf_s = StateLossMtbfSeconds(run.faults, run.model);
  }
  ASSIGN_OR_RETURN(run.tiers, SetUpTiers(scenario, run.job, rates));
  const auto memory = std::find_if(run.tiers.begin(), run.tiers.end(),
                                   [](const TierSetup& tier) { return tier.policy.in_memory(); });
  if (memory != run.tiers.end() && run.tiers.size() > 1 && !rates.memory_mtbf_s) {
    const double outage_s = scenario.recovery().detection() + scenario.recovery().restart() +
                            memory->policy.load.seconds();
    rates.memory_mtbf_s =
        MemoryLossMtbfSeconds(run.faults, run.model.nodes, memory->policy, outage_s);
    ASSIGN_OR_RETURN(run.tiers, SetUpTiers(scenario, run.job, rates));
  }
  run.model.tiers.clear();
  const double assumed_mtbf_s = scenario.failures().has_assumed_mtbf()
                                    ? scenario.failures().assumed_mtbf()
                                    : rates.FallbackMtbfSeconds();
  for (const TierSetup& tier : run.tiers) {
    run.model.tiers.push_back(tier.policy);
    if (tier.policy.adapt != nullptr && std::isfinite(assumed_mtbf_s))
      run.model.assumed_mtbf_s = assumed_mtbf_s;
  }
  return absl::OkStatus();
}

// What to change, when failures come too thick for the job to get on.
absl::Status ExplainTooManyFailures(const PreparedRun& run, const std::string& outlook) {
  const sim::CheckpointProblem problem = run.ProblemOfTier(0);
  const double interval_s = std::min(run.IntervalSeconds(0), run.job.work_s);
  const std::string failing = absl::StrCat("the run cannot finish: it fails every ",
                                           FormatSeconds(problem.mtbf_s), ", but ");
  const double longest = std::max({run.job.step_s, problem.recovery_s, problem.write_s});
  if (interval_s > 2 * longest) {
    return BadInput("checkpoint.interval", failing, "goes ", FormatSeconds(interval_s),
                    " without a checkpoint. ", outlook, " Save more often, such as with daly.");
  }
  const char* what = longest == run.job.step_s    ? "one step"
                     : longest == problem.write_s ? "a checkpoint"
                                                  : "a recovery";
  return BadInput("failures", failing, what, " takes ", FormatSeconds(longest), ". ", outlook,
                  " Check the failure rates, which are for one part, or shorten ", what, ".");
}

absl::Status CheckFeasible(const PreparedRun& run) {
  const bool window = run.scenario.job().has_duration();
  double goodput = 0;
  for (size_t tier = 0; tier < run.tiers.size(); ++tier) {
    // Kind to the job throughout, so that only hopeless runs are refused.
    sim::CheckpointProblem problem = run.ProblemOfTier(tier);
    problem.mtbf_s = run.faults.memoryless_mtbf_s;
    problem.recovery_s -= run.faults.rates.detection_s;
    if (run.faults.outside_closed_forms.empty()) problem.recovery_s += run.faults.rates.detection_s;
    if (!run.model.recovery.causes.empty() || run.model.idle_rate < 1) problem.recovery_s = 0;
    const bool unknown_interval =
        window || run.tiers[tier].rule.adapt != nullptr || run.model.replica_map;
    if (unknown_interval) problem.write_s = 0;
    const double interval_s = unknown_interval ? run.job.step_s : run.IntervalSeconds(tier);
    goodput = std::max(goodput,
                       run.job.work_s / sim::DalyWallSeconds(problem, interval_s, run.job.work_s));
  }
  const double wall_s = window ? run.job.work_s : run.job.work_s / goodput;
  if (!(goodput >= kLeastSensibleGoodput))
    return ExplainTooManyFailures(run, "Goodput would be below 0.1%.");
  if (wall_s > sim::kLongestRun.seconds())
    return ExplainTooManyFailures(run, "It would take over 100 years.");
  const double faults = wall_s / run.faults.memoryless_mtbf_s;
  // A schedule may be quiet in the time that delays add.
  const double stretch = run.scenario.failures().schedules().empty() ? wall_s / run.job.work_s : 1;
  if (const double all = std::max(faults, run.faults.expected_faults * stretch);
      all > static_cast<double>(run.model.max_faults)) {
    return BadInput("failures", "the run would meet ", FormatLargeCount(all),
                    " failures, one every ", FormatSeconds(wall_s / all), ", and the limit is ",
                    FormatLargeCount(static_cast<double>(run.model.max_faults)),
                    ". Check the failure rates, which are for one part, or shorten the run.");
  }
  if (faults * static_cast<double>(run.scenario.replications()) > kMaxFaultsInAll) {
    return BadInput("replications", "each meets ", FormatLargeCount(faults),
                    " failures, and the limit is ", FormatLargeCount(kMaxFaultsInAll),
                    " in all. Use at most ",
                    FormatCount(static_cast<int64_t>(kMaxFaultsInAll / faults)), ".");
  }
  return absl::OkStatus();
}

void WarnOfChangingRate(const PreparedRun& run, Warnings& warnings) {
  constexpr double kNoticeableRatio = 1.25;
  const double ratio = run.faults.rate_over_long_term;
  if (ratio > kNoticeableRatio || ratio < 1 / kNoticeableRatio) {
    warnings.push_back(
        absl::StrCat("The failure rate changes over time, and this run meets ", FormatNumber(ratio),
                     " times the long-term mean. For a run that may start at any time, set "
                     "failures.schedule_start=random."));
  }
  // At this the best interval in the busy periods is half of that for the mean rate.
  constexpr double kMuchCrowding = 4;
  const sim::CheckpointPolicy& rule = run.tiers[0].rule;
  if (run.faults.crowding > kMuchCrowding && rule.interval_seconds != nullptr &&
      rule.adapt == nullptr && !rule.searched) {
    warnings.push_back(absl::StrCat(
        "The checkpoint interval is planned for the run's mean failure rate, but most failures "
        "come at ",
        FormatNumber(run.faults.crowding), " times that. Try checkpoint.interval=adaptive."));
  }
}

void WarnOfShortRetention(const PreparedRun& run, Warnings& warnings) {
  double found_after_s = 0;
  for (const sim::FaultKind& kind : run.faults.model->kinds) {
    if (kind.effect != sim::Effect::kCorruption) continue;
    found_after_s = std::max(found_after_s, kind.delay.seconds());
  }
  // How far back the checkpoints surely reach.
  double reach_s = -1;
  for (size_t i = 0; i < run.tiers.size(); ++i) {
    const sim::TierPolicy& tier = run.model.tiers[i];
    if (std::isinf(run.IntervalSeconds(i))) continue;
    if (tier.keep == sim::kEndlessSteps || tier.keep_every != sim::kEndlessSteps) return;
    reach_s = std::max(reach_s, static_cast<double>(tier.keep - 1) * run.IntervalSeconds(i));
  }
  if (reach_s < 0 || reach_s >= found_after_s) return;
  warnings.push_back(
      absl::StrCat("Corruption is found after ", FormatSeconds(found_after_s),
                   ", and by then every checkpoint that is kept may be corrupt, so that the job "
                   "starts over. Raise checkpoint.keep, or set keep_every."));
}

void WarnOfUnplannedIncidents(const PreparedRun& run, Warnings& warnings) {
  if (std::ranges::none_of(run.faults.model->kinds, &sim::FaultKind::stated) ||
      run.tiers[0].rule.interval_seconds == nullptr) {
    return;
  }
  for (size_t i = 0; i < run.tiers.size(); ++i) {
    if (std::isfinite(run.IntervalSeconds(i))) return;
  }
  warnings.emplace_back(
      "The job never saves, since its interval follows from the MTBF, and incidents have none. Set "
      "checkpoint.interval to a time, or set failures.assumed_mtbf.");
}

void WarnOfSurprises(const PreparedRun& run, Warnings& warnings) {
  WarnOfUnplannedIncidents(run, warnings);
  WarnOfShortRetention(run, warnings);
  WarnOfChangingRate(run, warnings);
  for (size_t i = 0; i < run.tiers.size(); ++i) {
    const TierSetup& tier = run.tiers[i];
    if (tier.lacks_peers) {
      warnings.push_back(absl::StrCat(
          "Each copy of the ", tier.name, " checkpoint needs a node of its own, so it has only ",
          tier.policy.copies, ". It is lost when every node of the job fails at once."));
    }
    if (!tier.is_fixed || tier.policy.interval_s >= tier.policy.background.seconds()) continue;
    warnings.push_back(
        absl::StrCat("The interval of the ", tier.name, " checkpoint is shorter than its write, ",
                     "so it was raised to ", FormatSeconds(run.IntervalSeconds(i)), "."));
  }
  if (run.model.recovery.shrink && !run.shrink_limit &&
      run.model.replicas <= std::max(run.model.replica_multiple, run.model.recovery.min_replicas)) {
    warnings.push_back(
        "The job has no data-parallel replica to give up, so it waits for nodes and does not "
        "shrink.");
  }
  const auto& kinds = run.faults.model->kinds;
  if (run.step.prepared.job().opaque() &&
      std::any_of(kinds.begin(), kinds.end(), [](const sim::FaultKind& kind) {
        return kind.effect == sim::Effect::kLinkDown || kind.effect == sim::Effect::kFlap;
      })) {
    warnings.push_back(
        "A step_time job has no traffic to simulate, so lost and flapping links do not slow it. "
        "Give the job a model, or use the effect slow.");
  }
}

}  // namespace

absl::StatusOr<PreparedRun> PrepareRun(const schema::Scenario& scenario, const SimulatedStep& step,
                                       const FailureTrace* trace, topology::JobHardware& hardware,
                                       Warnings& warnings) {
  PreparedRun run = {scenario, step, hardware};
  run.job = {.step_s = step.result.time_s(),
             .tokens_per_step = step.result.tokens(),
             .ranks = step.ranks,
             .nodes = hardware.nodes(),
             .checkpoint_bytes = step.checkpoint_bytes};
  if (step.traffic.has_during_checkpoint()) {
    const topology::Cluster& cluster = hardware.cluster();
    ASSIGN_OR_RETURN(const std::vector<int> storage, StorageNodesOf(scenario, cluster));
    run.job.storage_bytes_per_s =
        static_cast<double>(storage.size()) *
        std::min(cluster.nic_bandwidth().Scaled(cluster.nics_per_node()),
                 cluster.spec().nic.host_limit.value_or(Bandwidth::Unlimited()))
            .bytes_per_s();
    run.job.write_slowdown = step.traffic.during_checkpoint().slowdown();
  }
  if (step.sites) {
    run.job.round_s = step.sites->round().time_s();
    run.job.sync_s = step.sites->round().sync_s();
  }
  RETURN_IF_ERROR(SetLength(run));
  ASSIGN_OR_RETURN(run.faults, trace == nullptr ? SetUpSources(scenario, hardware, run.job.work_s)
                                                : SetUpTrace(scenario, *trace, run.job.work_s,
                                                             hardware, warnings));
  RETURN_IF_ERROR(AddIncidents(scenario, hardware, run.faults, warnings));
  run.model.nodes = hardware.nodes();
  run.model.replicas = step.prepared.job().layout().data;
  run.model.replica_multiple = step.prepared.job().spec().ReplicaMultiple();
  run.model.failures = run.faults.model;
  run.model.seed = scenario.seed();
  SetIdleRate(trace, run, warnings);
  RETURN_IF_ERROR(SetUpRecovery(run, warnings));
  RETURN_IF_ERROR(SetTiers(run, warnings));
  RETURN_IF_ERROR(CheckFeasible(run));
  WarnOfSurprises(run, warnings);
  return run;
}

sim::CheckpointProblem PreparedRun::FallbackProblemOfTier(size_t tier) const {
  sim::CheckpointProblem problem = ProblemOfTier(tier);
  problem.mtbf_s = faults.rates.FallbackMtbfSeconds();
  if (tiers.size() > 1 && !model.tiers[tier].in_memory())
    problem.mtbf_s = std::max(problem.mtbf_s, faults.rates.memory_mtbf_s.value_or(0));
  return problem;
}

std::string QuarantineRemedy(const PreparedRun& run, double quarantined, double mean_nodes_down,
                             double wall_s) {
  const sim::RecoveryPolicy& recovery = run.model.recovery;
  if (!recovery.quarantine || !recovery.spares || quarantined == 0) return "";
  const RunDuration duration = recovery.quarantine->duration;
  const double held =
      quarantined * (duration.never() ? 1 : std::min(1.0, duration.seconds() / wall_s));
  if (held < mean_nodes_down / 2) return "";
  return duration.never()
             ? "No quarantined node is ever replaced: set recovery.quarantine.duration, "
               "such as 1 d."
             : "Shorten recovery.quarantine.duration, raise recovery.quarantine.after, "
               "or add spares.";
}

absl::Status ExplainGivingUp(const PreparedRun& run, const sim::RunOutcome& outcome) {
  const sim::RunTotals& totals = outcome.totals;
  const double wall_s = totals.wall_time.seconds();
  const std::string outlook = absl::StrCat(
      "It was given up after ", FormatSeconds(wall_s),
      outcome.ending == sim::RunOutcome::Ending::kTooManyFaults
          ? absl::StrCat(" and ", FormatLargeCount(static_cast<double>(run.model.max_faults)),
                         " faults")
          : "",
      ", at step ", FormatCount(totals.steps), ".");
  const std::string remedy =
      QuarantineRemedy(run, static_cast<double>(outcome.recovery.quarantined),
                       totals.pool.nodes_down / wall_s, wall_s);
  if (totals.breakdown.waiting.seconds() > wall_s / 2 && !remedy.empty()) {
    return BadInput("recovery.quarantine.duration",
                    "the run cannot finish: quarantine uses up the spares. ", outlook, " ", remedy);
  }
  if (totals.breakdown.waiting.seconds() > wall_s / 2 && run.shrink_limit) {
    return BadInput("recovery.spare_nodes",
                    "the run cannot finish: it nearly always waits for repairs, since it does not "
                    "fit in memory on fewer than ",
                    FormatCount(run.shrink_limit->least_replicas), " replicas. ", outlook,
                    " Add spares, or save memory.");
  }
  if (totals.breakdown.waiting.seconds() > wall_s / 2) {
    return BadInput(
        run.model.recovery.spares ? "recovery.spare_nodes" : "failures",
        "the run cannot finish: it nearly always waits for repairs. ", outlook,
        " Add spares or repair crews, shorten repairs, or set recovery.when_empty to shrink.");
  }
  if (std::ranges::any_of(run.faults.model->kinds,
                          [](const sim::FaultKind& kind) { return !kind.episode.never(); }) &&
      outcome.ending == sim::RunOutcome::Ending::kTooManyFaults) {
    return BadInput(
        "failures", "the run cannot finish. ", outlook,
        " Each start and end of a slow episode counts as one: lengthen episode or episode_gap.");
  }
  if (std::isinf(run.faults.rates.mtbf_s) || totals.interruptions == 0) {
    return BadInput("failures", "the run cannot finish. ", outlook,
                    " Check the failure rates and slowdowns.");
  }
  return ExplainTooManyFailures(run, outlook);
}

}  // namespace goodputsim::scenarios
