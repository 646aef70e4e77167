#include "scenarios/simulate/run/simulate_run.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/simulate/run/calendar.h"
#include "scenarios/simulate/run/incidents.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "scenarios/simulate/run/run_summary.h"
#include "scenarios/simulate/run/run_warnings.h"
#include "scenarios/simulate/run/story.h"
#include "sim/base/status.h"
#include "sim/run/interval_search.h"
#include "workloads/step/composed_paces.h"
#include "workloads/step/degraded_steps.h"

namespace goodputsim::scenarios {
namespace {

// What the policies of one scenario share.
struct SharedByPolicies {
  const SimulatedStep& step;
  const FailureTrace* trace;
  topology::JobHardware& hardware;
  workloads::DegradedSteps& degraded_steps;
  const Options& options;
};

// Empty if nothing interrupts the job.
schema::IntervalCurve SimulateIntervalCurve(const PreparedRun& run, size_t tier,
                                            const Options& options) {
  schema::IntervalCurve curve;
  if (std::isinf(run.faults.rates.mtbf_s)) return curve;
  const sim::CheckpointProblem problem = run.FallbackProblemOfTier(tier);
  const sim::IntervalCurve found = sim::SearchInterval(
      run.model, {tier, problem, run.job.step_s, run.job.work_s, run.scenario.replications(),
                  options.threads, options.progress});
  for (const auto& [interval_s, goodput] : found.goodput_by_interval_s) {
    schema::IntervalCurve::Point& point = *curve.add_points();
    point.set_interval_s(interval_s);
    *point.mutable_goodput() = StatOf(goodput);
    point.set_young_daly_goodput(sim::YoungDalyGoodput(problem, interval_s));
    point.set_daly_goodput(sim::DalyGoodput(problem, interval_s));
  }
  if (!curve.points().empty()) curve.set_best_interval_s(found.best_interval_s);
  return curve;
}

// What an event log's run found for checkpoints like these.
std::optional<double> LoggedInterval(const FailureTrace* trace, const PreparedRun& run,
                                     size_t tier) {
  if (trace == nullptr) return std::nullopt;
  const auto logged = trace->searched_intervals.find(static_cast<int64_t>(tier));
  if (logged == trace->searched_intervals.end() ||
      std::abs(logged->second.stall_s - run.model.tiers[tier].stall.seconds()) > 1e-6) {
    return std::nullopt;
  }
  return logged->second.interval_s;
}

absl::StatusOr<Run> SimulatePolicy(const schema::Scenario& scenario, const SharedByPolicies& shared,
                                   const RunRequest& request, Warnings& warnings) {
  ASSIGN_OR_RETURN(PreparedRun prepared,
                   PrepareRun(scenario, shared.step, shared.trace, shared.hardware, warnings));
  prepared.model.paces = MakeComposedPaces(shared.degraded_steps, prepared.model.failures);
  Run run;
  SearchIntervals(shared.trace, shared.options, prepared);
  const sim::Ensemble ensemble = sim::SimulateEnsemble(
      prepared.model, scenario.replications(), shared.options.threads, shared.options.progress);
  if (ensemble.given_up) return ExplainGivingUp(prepared, *ensemble.given_up);
  run.result = SummariseRun(prepared, ensemble);
  run.result.set_degraded_steps_simulated(shared.degraded_steps.simulated());
  run.samples = SamplesOf(ensemble);
  if (request.story_of) run.story = TellStory(prepared, *request.story_of);
  if (request.interval_curve)
    run.interval_curve = SimulateIntervalCurve(prepared, 0, shared.options);
  WarnOfOutcome(prepared, ensemble, run.result, shared.options.threads, warnings);
  WarnOfLateIncidents(scenario.failures(),
                      std::ranges::max(run.samples, {}, &RunSample::wall_time_s).wall_time_s,
                      warnings);
  WarnOfUnvalidatedRun(prepared, run.result, warnings);
  RETURN_IF_ERROR(shared.degraded_steps.status());
  return run;
}

absl::StatusOr<Run> SimulateAlternative(const schema::Scenario& scenario, int index,
                                        const SharedByPolicies& shared, const RunRequest& request,
                                        Warnings& warnings) {
  const schema::Policy& policy = scenario.policies(index);
  const schema::Scenario variant = UnderPolicy(scenario, policy);
  Warnings own;
  absl::StatusOr<Run> run = SimulatePolicy(variant, shared, {.story_of = request.story_of}, own);
  for (const std::string& warning : own) {
    const bool known = std::ranges::any_of(
        warnings, [&](const std::string& other) { return absl::EndsWith(other, warning); });
    if (known) continue;
    // A mechanism is unvalidated under any policy. Other warnings give this one's figures.
    warnings.push_back(
        IsUnvalidatedMark(warning)
            ? warning
            : absl::StrCat("Under the policy ", Excerpt(policy.name()), ": ", warning));
  }
  const std::string key = KeyOf(run.status());
  if (key.empty()) return run;
  const bool its_own = (policy.has_checkpoint() && absl::StartsWith(key, "checkpoint")) ||
                       (policy.has_recovery() && absl::StartsWith(key, "recovery"));
  return BadInput(absl::StrCat("policies[", index, "]", its_own ? "." + key : ""),
                  run.status().message());
}

}  // namespace

void SearchIntervals(const FailureTrace* trace, const Options& options, PreparedRun& prepared) {
  for (size_t tier = 0; tier < prepared.tiers.size(); ++tier) {
    if (!prepared.tiers[tier].rule.searched) continue;
    if (const std::optional<double> logged_s = LoggedInterval(trace, prepared, tier)) {
      prepared.model.tiers[tier].interval_s = *logged_s;
      continue;
    }
    const schema::IntervalCurve curve = SimulateIntervalCurve(prepared, tier, options);
    if (!curve.points().empty()) prepared.model.tiers[tier].interval_s = curve.best_interval_s();
  }
}

std::vector<RunSample> SamplesOf(const sim::Ensemble& ensemble) {
  std::vector<RunSample> samples;
  samples.reserve(ensemble.runs.size());
  for (const sim::RunTotals& one : ensemble.runs) {
    samples.push_back({one.wall_time.seconds(), one.goodput(),
                       static_cast<double>(one.interruptions), one.breakdown});
  }
  return samples;
}

schema::Scenario UnderPolicy(const schema::Scenario& scenario, const schema::Policy& policy) {
  schema::Scenario variant = scenario;
  if (policy.has_checkpoint()) *variant.mutable_checkpoint() = policy.checkpoint();
  if (policy.has_recovery()) *variant.mutable_recovery() = policy.recovery();
  if (const std::optional<double> deadline_s = DeadlineSeconds(scenario);
      deadline_s && !DeadlineSeconds(variant)) {
    variant.mutable_recovery()->set_deadline(*deadline_s);
  }
  return variant;
}

absl::StatusOr<Run> SimulateRun(const schema::Scenario& scenario, const FailureTrace* trace,
                                const SimulatedStep& step, const Options& options,
                                Warnings& warnings, const RunRequest& request) {
  topology::JobHardware hardware(step.prepared.cluster(), step.prepared.site().placement);
  OuterProgress progress(options, "Simulating the run");
  workloads::DegradedSteps degraded_steps(step.prepared, step.result.time_s(), hardware,
                                          *step.degraded, ExecutionOf(progress.ForTask()));
  Options reporting = options;
  if (options.progress) reporting.progress = std::bind_front(&OuterProgress::Report, &progress);
  const SharedByPolicies shared = {step, trace, hardware, degraded_steps, reporting};
  ASSIGN_OR_RETURN(Run run, SimulatePolicy(scenario, shared, request, warnings));
  for (int index = 0; index < scenario.policies_size(); ++index) {
    ASSIGN_OR_RETURN(Run other, SimulateAlternative(scenario, index, shared, request, warnings));
    schema::RunResult::Policy& policy = *run.result.add_policies();
    policy.set_name(scenario.policies(index).name());
    *policy.mutable_run() = std::move(other.result);
    if (request.story_of) run.policy_stories.push_back(std::move(other.story));
  }
  return run;
}

}  // namespace goodputsim::scenarios
