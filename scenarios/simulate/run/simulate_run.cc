#include "scenarios/simulate/run/simulate_run.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/simulate/run/composed_paces.h"
#include "scenarios/simulate/run/degraded_steps.h"
#include "scenarios/simulate/run/interval_search.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "scenarios/simulate/run/run_summary.h"
#include "scenarios/simulate/run/story.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// What the policies of one scenario share.
struct SharedByPolicies {
  const Step& step;
  const FailureTrace* trace;
  topology::JobHardware& hardware;
  DegradedSteps& degraded_steps;
  const Options& options;
};

void WarnOfOutcome(const schema::Scenario& scenario, const schema::RunResult& result,
                   Warnings& warnings) {
  if (result.trace().chance_outlasted() > 0 && !scenario.failures().repeat()) {
    warnings.push_back(absl::StrCat(
        "The run outlasts the trace, which ends after ", FormatSeconds(result.trace().span_s()),
        ". Nothing fails from then on, unless you set failures.repeat=true."));
  }
  if (result.chance_of_unfound_corruption() >= 0.01) {
    warnings.push_back(
        absl::StrCat("In ", FormatPercent(result.chance_of_unfound_corruption()),
                     " of the replications the run ends with corruption not yet found."));
  }
}

absl::StatusOr<Run> SimulatePolicy(const schema::Scenario& scenario, const SharedByPolicies& shared,
                                   const RunRequest& request, Warnings& warnings) {
  ASSIGN_OR_RETURN(PreparedRun prepared,
                   PrepareRun(scenario, shared.step, shared.trace, shared.hardware, warnings));
  prepared.model.paces = MakeComposedPaces(shared.degraded_steps, prepared.model.failures);
  Run run;
  for (size_t tier = 0; tier < prepared.tiers.size(); ++tier) {
    if (!prepared.tiers[tier].rule.searched) continue;
    const schema::IntervalCurve curve = SimulateIntervalCurve(prepared, tier, shared.options);
    if (!curve.points().empty()) prepared.model.tiers[tier].interval_s = curve.best_interval_s();
  }
  const sim::Ensemble ensemble = sim::SimulateEnsemble(
      prepared.model, scenario.replications(), shared.options.threads, shared.options.progress);
  if (ensemble.given_up) return ExplainGivingUp(prepared, *ensemble.given_up);
  run.result = SummariseRun(prepared, ensemble);
  run.result.set_degraded_steps_simulated(shared.degraded_steps.simulated());
  run.samples.reserve(ensemble.runs.size());
  for (const sim::RunTotals& one : ensemble.runs) {
    run.samples.push_back({one.wall_time.seconds(), one.goodput(),
                           static_cast<double>(one.interruptions), one.breakdown});
  }
  if (request.story_of) run.story = TellStory(prepared, *request.story_of);
  if (request.interval_curve)
    run.interval_curve = SimulateIntervalCurve(prepared, 0, shared.options);
  RETURN_IF_ERROR(shared.degraded_steps.status());
  WarnOfOutcome(scenario, run.result, warnings);
  return run;
}

absl::StatusOr<Run> SimulateAlternative(const schema::Scenario& scenario, int index,
                                        const SharedByPolicies& shared, const RunRequest& request,
                                        Warnings& warnings) {
  const schema::Policy& policy = scenario.policies(index);
  schema::Scenario variant = scenario;
  if (policy.has_checkpoint()) *variant.mutable_checkpoint() = policy.checkpoint();
  if (policy.has_recovery()) *variant.mutable_recovery() = policy.recovery();
  Warnings own;
  absl::StatusOr<Run> run = SimulatePolicy(variant, shared, {.story_of = request.story_of}, own);
  for (std::string& warning : own) {
    if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end())
      warnings.push_back(std::move(warning));
  }
  const std::string key = KeyOf(run.status());
  if (key.empty()) return run;
  const bool its_own = (policy.has_checkpoint() && absl::StartsWith(key, "checkpoint")) ||
                       (policy.has_recovery() && absl::StartsWith(key, "recovery"));
  return BadInput(absl::StrCat("policies[", index, "]", its_own ? "." + key : ""),
                  run.status().message());
}

}  // namespace

absl::StatusOr<Run> SimulateRun(const schema::Scenario& scenario, const workloads::Network& network,
                                const Step& step, SharedDegradedSteps& degraded,
                                const Options& options, Warnings& warnings,
                                const RunRequest& request) {
  std::optional<FailureTrace> trace;
  if (HasTrace(scenario.failures())) {
    ASSIGN_OR_RETURN(trace, ReadFailureTrace(scenario.failures(), warnings));
  }
  topology::JobHardware hardware(network.cluster, step.placement);
  OuterProgress progress(options, "Simulating the run");
  DegradedSteps degraded_steps(scenario, network, step, hardware, degraded, progress.ForTask());
  Options reporting = options;
  if (options.progress) reporting.progress = std::bind_front(&OuterProgress::Report, &progress);
  const SharedByPolicies shared = {step, trace ? &*trace : nullptr, hardware, degraded_steps,
                                   reporting};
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
