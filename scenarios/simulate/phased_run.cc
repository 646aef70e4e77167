#include "scenarios/simulate/phased_run.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/joined_runs.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/format.h"
#include "sim/base/hash.h"
#include "sim/base/status.h"
#include "sim/run/run_model.h"

namespace goodputsim::scenarios {
namespace {

schema::Scenario ScenarioOfPhase(schema::Scenario scenario, const ResolvedPhase& phase) {
  *scenario.mutable_job() = phase.job;
  scenario.clear_policies();
  return scenario;
}

// They are kept with the main step, so that runs which share that share these.
absl::StatusOr<std::vector<const SimulatedStep*>> StepsOfPhases(const Resolved& resolved,
                                                                const SimulatedStep& main,
                                                                const Options& options) {
  const std::lock_guard lock(main.other_phases->mutex);
  std::vector<const SimulatedStep*> steps;
  for (const ResolvedPhase& phase : resolved.phases) {
    std::shared_ptr<const SimulatedStep>& known = main.other_phases->steps[steps.size()];
    if (!phase.main && known == nullptr) {
      absl::StatusOr<SimulatedStep> step = SimulateOneStep(
          {ScenarioOfPhase(resolved.scenario, phase), {}, resolved.network, phase.make_job},
          options);
      if (!step.ok()) return InPhase(step.status(), steps.size());
      known = std::make_shared<const SimulatedStep>(*std::move(step));
    }
    steps.push_back(phase.main ? &main : known.get());
  }
  return steps;
}

// What is left of the trace after `start_s`. Intervals stay planned for the rate of all of it.
FailureTrace TraceFrom(FailureTrace trace, bool repeats, double start_s,
                       const schema::RunResult& first) {
  const double span_s = trace.summary.span_s();
  const auto microseconds = [](double seconds) { return std::llround(seconds * 1e6); };
  if (repeats && span_s > 0) start_s = std::fmod(start_s, span_s);
  for (TraceFault& fault : trace.faults) {
    fault.time_us -= microseconds(start_s);
    if (repeats && fault.time_us < 0) fault.time_us += microseconds(span_s);
  }
  std::erase_if(trace.faults, [](const TraceFault& fault) { return fault.time_us < 0; });
  std::ranges::stable_sort(trace.faults, {}, &TraceFault::time_us);
  if (!repeats) trace.summary.set_span_s(std::max(1.0, span_s - start_s));
  if (first.has_system_mtbf_s()) trace.planned_mtbf_s = first.system_mtbf_s();
  return trace;
}

void MoveScheduleStart(double by_s, schema::Failures& failures) {
  if (failures.schedules().empty() || failures.schedule_start() == "random") return;
  const double start_s = ParseQuantity(failures.schedule_start(), schema::TIME).value_or(0);
  failures.set_schedule_start(WriteQuantity(start_s + by_s, schema::TIME));
}

// Only a new batch or context needs no restart.
sim::Breakdown ChangeoverOf(const schema::Recovery& recovery, const schema::Job& from,
                            const schema::RunResult& before, const schema::Job& to,
                            const schema::RunResult& after) {
  sim::Breakdown time;
  if (from.parallelism().SerializeAsString() == to.parallelism().SerializeAsString() &&
      from.schedule() == to.schedule()) {
    time.checkpoint = RunDuration::Seconds(before.tiers(0).stall_s());
    return time;
  }
  const auto stored = std::ranges::find_if(before.tiers(), [](const auto& tier) {
    return !Is(tier.mode(), CheckpointMode::kPeerMemory);
  });
  const auto tier =
      static_cast<int>(stored == before.tiers().end() ? 0 : stored - before.tiers().begin());
  const schema::RunResult::Tier& saved = before.tiers(tier);
  const double hidden_s = Is(saved.mode(), CheckpointMode::kBlocking) ? 0 : saved.write_s();
  time.checkpoint = RunDuration::Seconds(saved.stall_s() + hidden_s);
  time.restart = RunDuration::Seconds(recovery.restart());
  time.load = RunDuration::Seconds(after.tiers(tier).load_s());
  time.warmup = RunDuration::Seconds(recovery.warmup());
  return time;
}

struct PhaseRuns {
  std::vector<PhaseRun> phases;
  std::vector<double> changeovers_s;
};

// `scenario` has the checkpoints and recovery of one policy.
absl::StatusOr<PhaseRuns> RunPhases(const Resolved& resolved, const schema::Scenario& scenario,
                                    const std::vector<const SimulatedStep*>& steps,
                                    const Options& options, std::vector<Warnings>& warnings) {
  PhaseRuns runs;
  double elapsed_s = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const ResolvedPhase& phase = resolved.phases[i];
    schema::Scenario own = ScenarioOfPhase(scenario, phase);
    std::optional<FailureTrace> trace = resolved.trace;
    if (i > 0) {
      if (own.failures().sources_size() > 0)
        own.set_seed(static_cast<int64_t>(StableHash(scenario.seed(), i) >> 1));
      if (own.has_failures()) MoveScheduleStart(elapsed_s, *own.mutable_failures());
      if (trace) {
        trace = TraceFrom(*std::move(trace), own.failures().repeat(), elapsed_s,
                          runs.phases.front().run.result);
      }
    }
    absl::StatusOr<Run> run =
        SimulateRun(own, trace ? &*trace : nullptr, *steps[i], options, warnings[i]);
    if (!run.ok()) return InPhase(run.status(), i);
    const sim::Breakdown changeover =
        i == 0 ? sim::Breakdown()
               : ChangeoverOf(scenario.recovery(), resolved.phases[i - 1].job,
                              runs.phases.back().run.result, phase.job, run->result);
    AddToRun(changeover, *run);
    elapsed_s += run->result.wall_time_s().mean();
    if (elapsed_s > sim::kLongestRun.seconds()) {
      return BadInput("job.phases", "together they take over 100 years. Shorten them.");
    }
    runs.changeovers_s.push_back(changeover.total().seconds());
    runs.phases.push_back({&steps[i]->result, *std::move(run), phase.main});
  }
  return runs;
}

// Remedies for memory name the job's keys, which would change every phase.
std::string WithKeysOfPhase(const std::string& text, size_t phase) {
  std::vector<std::pair<std::string, std::string>> keys;
  for (const char* key : {"parallelism.", "micro_batch=", "recompute=", "schedule="})
    keys.emplace_back(absl::StrCat("job.", key), absl::StrCat("job.phases[", phase, "].", key));
  return absl::StrReplaceAll(text, keys);
}

void AimRemediesAtPhase(size_t phase, schema::MemoryResult& memory, Warnings& warnings) {
  for (std::string& warning : warnings) {
    if (memory.remedies_size() > 0 && absl::StrContains(warning, memory.remedies(0)))
      warning = WithKeysOfPhase(warning, phase);
  }
  for (std::string& remedy : *memory.mutable_remedies()) remedy = WithKeysOfPhase(remedy, phase);
}

// A phase knows nothing of the nodes that the phases before it have left in repair or quarantine.
absl::Status CheckFreshStarts(const schema::Scenario& scenario, const schema::RunResult& run,
                              Warnings& warnings) {
  const schema::Recovery& recovery = scenario.recovery();
  if (scenario.job().phases_size() == 1) return absl::OkStatus();
  if (recovery.has_spare_nodes() && recovery.has_quarantine() &&
      !recovery.quarantine().has_duration()) {
    return BadInput("job.phases", "each starts with a full pool of spares, so they cannot follow ",
                    "one that quarantine drains for good. Give recovery.quarantine.duration.");
  }
  if (recovery.has_spare_nodes() && run.spares().mean_nodes_down() > 0) {
    warnings.emplace_back(
        "Each phase starts with healthy nodes and a full pool of spares, so phases that are not "
        "much longer than a repair wait too little.");
  }
  if (recovery.has_quarantine() && scenario.failures().has_lemons()) {
    warnings.emplace_back(
        "Each phase starts with all its lemons, so quarantine gains less than in one long run.");
  }
  return absl::OkStatus();
}

schema::PhaseResult DescribePhase(const ResolvedPhase& phase, const SimulatedStep& step,
                                  const schema::RunResult& run, double changeover_s) {
  const schema::Parallelism& degrees = phase.job.parallelism();
  schema::PhaseResult result;
  result.set_name(phase.name);
  result.set_main(phase.main);
  result.set_steps(phase.job.steps());
  result.set_tokens(static_cast<double>(phase.job.steps()) * step.result.tokens());
  result.set_sequence_length(phase.job.sequence_length());
  result.set_global_batch(std::llround(SequencesPerStep(phase.job)));
  for (const auto& [name, degree] :
       {std::pair("TP", degrees.tensor()), std::pair("CP", degrees.context()),
        std::pair("PP", degrees.pipeline()), std::pair("EP", degrees.expert())}) {
    if (degree > 1) absl::StrAppend(result.mutable_layout(), name, " ", degree, " ");
  }
  absl::StrAppend(result.mutable_layout(), "DP ", degrees.data());
  *result.mutable_step() = step.result;
  *result.mutable_memory() = step.memory;
  *result.mutable_wall_time_s() = run.wall_time_s();
  result.set_goodput(run.failure_free_s() / run.wall_time_s().mean());
  result.set_changeover_s(changeover_s);
  return result;
}

// As if every step were the mean one, on the most ranks that any phase has.
StepActivity ActivityOfPhases(const Resolved& resolved,
                              const std::vector<const SimulatedStep*>& steps,
                              const schema::StepResult& mean) {
  StepActivity activity = {.time_s = mean.time_s(), .model_flops = mean.model_flops()};
  double stepping_s = 0;
  double busy_rank_s = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const double own_s =
        static_cast<double>(resolved.phases[i].job.steps()) * steps[i]->result.time_s();
    activity.ranks = std::max(activity.ranks, steps[i]->ranks);
    stepping_s += own_s;
    busy_rank_s += own_s * steps[i]->busy_fraction * static_cast<double>(steps[i]->ranks);
  }
  activity.busy_fraction = busy_rank_s / (stepping_s * static_cast<double>(activity.ranks));
  return activity;
}

}  // namespace

absl::Status SimulatePhases(const Resolved& resolved, const SimulatedStep& main,
                            const Options& options, Simulation& simulation, Warnings& warnings) {
  const schema::Scenario& scenario = resolved.scenario;
  ASSIGN_OR_RETURN(const auto steps, StepsOfPhases(resolved, main, options));
  std::vector<Warnings> by_phase;
  by_phase.reserve(steps.size());
  for (const SimulatedStep* step : steps) by_phase.push_back(step->warnings);
  ASSIGN_OR_RETURN(const PhaseRuns runs, RunPhases(resolved, scenario, steps, options, by_phase));
  Run& run = simulation.run.emplace(JoinRuns(scenario, runs.phases));
  RETURN_IF_ERROR(CheckFreshStarts(scenario, run.result, warnings));
  for (const schema::Policy& policy : scenario.policies()) {
    const schema::Scenario variant = UnderPolicy(scenario, policy);
    ASSIGN_OR_RETURN(const PhaseRuns own, RunPhases(resolved, variant, steps, options, by_phase));
    schema::RunResult::Policy& entry = *run.result.add_policies();
    entry.set_name(policy.name());
    *entry.mutable_run() = JoinRuns(variant, own.phases).result;
    RETURN_IF_ERROR(CheckFreshStarts(variant, entry.run(), warnings));
  }

  schema::Result& result = simulation.result;
  for (size_t i = 0; i < steps.size(); ++i) {
    *result.add_phases() = DescribePhase(resolved.phases[i], *steps[i], runs.phases[i].run.result,
                                         runs.changeovers_s[i]);
  }
  const auto remedies_of = [](const SimulatedStep* step) {
    return absl::StrJoin(step->memory.remedies(), "\n");
  };
  if (std::ranges::count(steps, remedies_of(steps[0]), remedies_of) < std::ssize(steps)) {
    for (size_t i = 0; i < steps.size(); ++i) {
      AimRemediesAtPhase(i, *result.mutable_phases(static_cast<int>(i))->mutable_memory(),
                         by_phase[i]);
    }
  }
  AddPhaseWarnings(by_phase, warnings);
  *result.mutable_memory() =
      std::ranges::max_element(result.phases(), {}, [](const schema::PhaseResult& phase) {
        const schema::MemoryResult& memory = phase.memory();
        return std::pair(ChoiceOf<MemoryVerdict>(memory.verdict()),
                         memory.peak_bytes() / memory.capacity_bytes());
      })->memory();
  *result.mutable_mean_step() = MeanStepOf(runs.phases);
  simulation.activity = ActivityOfPhases(resolved, steps, result.mean_step());
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
