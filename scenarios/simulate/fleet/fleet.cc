#include "scenarios/simulate/fleet/fleet.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/fleet/describe.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"
#include "sim/fleet/fleet.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMostStoryEvents = 60'000;

void DescribeContention(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  if (!fleet.steps.has_traffic()) return;
  const workloads::NeighbourTally tally = fleet.steps.tally();
  schema::FleetResult::Contention& contention = *result.mutable_contention();
  contention.set_placements_simulated(tally.placements);
  contention.set_neighbourhoods_simulated(tally.neighbourhoods);
  contention.set_worst_slowdown(sums.worst_slowdown);
  if (sums.worst_slowdown > 1) {
    fleet.warnings.push_back(absl::StrCat(
        "Neighbours slow a job's step by up to ", FormatPercent(sums.worst_slowdown - 1),
        ". No measurement confirms that: the jobs are taken to begin a step together, and jobs "
        "with "
        "equal steps then stay in phase, which is their worst case."));
  }
  if (tally.unsettled == 0) return;
  fleet.warnings.push_back(absl::StrCat(FormatCount(tally.unsettled), " of ",
                                        FormatCount(tally.neighbourhoods),
                                        " sets of neighbours were cut short or simplified to save "
                                        "time, so their slowdowns may be off by more than 1%."));
}

void WarnOfFigures(ResolvedFleet& fleet, const FleetSums& sums, const schema::FleetResult& result) {
  const schema::FleetResult::Factors& factors = result.factors();
  if (factors.has_program() && factors.program_coverage() < 0.5) {
    fleet.warnings.push_back(
        absl::StrCat("The fleet's goodput takes the MFU of jobs that did only ",
                     FormatPercent(factors.program_coverage()),
                     " of the useful work for that of all. Without it, it is ",
                     FormatPercent(factors.scheduling() * factors.runtime()), "."));
  }
  const sim::SchedulerRules& rules = fleet.model.rules;
  if (rules.policy->strict || sums.first.longest_queue <= rules.backfill.depth ||
      fleet.scenario.scheduler().backfill().has_depth() || !result.stable()) {
    return;
  }
  fleet.warnings.push_back(absl::StrCat(
      "Up to ", FormatCount(sums.first.longest_queue),
      " jobs wait at once, and the policy looks at only the first ",
      FormatCount(rules.backfill.depth), ". To look further, raise scheduler.backfill.depth."));
}

// Strict order and EASY match independent replays. The rest has only hand-worked cases behind it.
void WarnOfUnconfirmedRules(ResolvedFleet& fleet, const FleetSums& sums,
                            const schema::FleetResult& result) {
  const sim::SchedulerRules& rules = fleet.model.rules;
  const sim::PriorityRules& weights = rules.priorities;
  std::vector<const char*> used;
  for (const auto& [name, is_used] :
       {std::pair("conservative backfill", rules.policy == &sim::kConservative),
        std::pair("best effort", rules.policy == &sim::kBestEffort),
        std::pair("weighted priorities", weights.fair_share + weights.age + weights.size > 0),
        std::pair("quotas",
                  std::ranges::any_of(rules.groups,
                                      [](const auto& one) { return one.quota.has_value(); })),
        std::pair("preemption", result.preemptions() > 0 && rules.preemption.preempts()),
        std::pair("elastic jobs",
                  std::ranges::any_of(fleet.model.sorts,
                                      [](const auto& one) { return one.sizes.size() > 1; })),
        std::pair("maintenance", !rules.maintenance.empty()),
        std::pair("tree or block placement", !rules.placement.levels.empty())}) {
    if (is_used) used.push_back(name);
  }
  if (!used.empty()) {
    fleet.warnings.push_back(absl::StrCat("No record of a real scheduler confirms the model of ",
                                          absl::StrJoin(used, ", "),
                                          ". Only hand-worked cases do."));
  }
  const auto savers = std::ranges::count_if(sums.steps, [&](const auto& one) {
    return fleet.sorts[fleet.model.jobs[one.first].sort].step != nullptr;
  });
  if (savers > 1 && sums.time.checkpoint > 0.01 * sums.time.held()) {
    fleet.warnings.emplace_back(
        "Each job saves and loads as if it had the storage to itself. Jobs that do so at once "
        "would take longer.");
  }
}

}  // namespace

absl::Status CheckFleet(schema::Scenario& scenario, Warnings& warnings) {
  ASSIGN_OR_RETURN(const auto fleet, ResolveFleet(scenario, {}, /*simulates=*/false));
  FleetSums sums;
  for (const sim::Obstacle obstacle : sim::FindObstacles(fleet->model)) {
    using enum sim::JobOutcome::Ending;
    // How long a training job takes is not known yet.
    const bool never = obstacle != sim::Obstacle::kNone && obstacle != sim::Obstacle::kMaintenance;
    sums.jobs.push_back({.ending = never ? kNeverStarts : kFinished, .obstacle = obstacle});
  }
  schema::FleetResult unserved;
  ListUnserved(*fleet, sums, unserved);
  scenario = fleet->scenario;
  warnings = fleet->warnings;
  return absl::OkStatus();
}

absl::StatusOr<schema::Result> SimulateFleet(const schema::Scenario& scenario,
                                             const Options& options, const FleetExtras& extras) {
  ASSIGN_OR_RETURN(const auto resolved, ResolveFleet(scenario, options, /*simulates=*/true));
  ResolvedFleet& fleet = *resolved;
  ASSIGN_OR_RETURN(const FleetSums sums, Replicate(fleet, extras.story ? kMostStoryEvents : 0));
  schema::Result whole;
  whole.set_format(kFormatVersion);
  whole.set_version(kVersion);
  whole.set_seed(fleet.scenario.seed());
  *whole.mutable_scenario() = fleet.scenario;
  whole.mutable_inputs()->Add(fleet.inputs.begin(), fleet.inputs.end());
  SummariseFleet(fleet, sums, whole);
  schema::FleetResult& result = *whole.mutable_fleet();
  // What bears on the answer comes before what was noticed on the way.
  const Warnings of_inputs = std::exchange(fleet.warnings, {});
  RETURN_IF_ERROR(JudgeSaturation(fleet, sums, result));
  if (const schema::Scheduler& scheduler = fleet.scenario.scheduler();
      scheduler.has_target_wait()) {
    result.set_meets_target(result.stable() && result.wait_s().mean() + result.requeued_s() <=
                                                   scheduler.target_wait());
  }
  ListUnserved(fleet, sums, result);
  WarnOfFigures(fleet, sums, result);
  fleet.warnings.insert(fleet.warnings.end(), of_inputs.begin(), of_inputs.end());
  if (extras.lists_jobs) RETURN_IF_ERROR(ListJobs(fleet, sums, result));
  DescribeSpares(fleet, sums, result);
  DescribeContention(fleet, sums, result);
  WarnOfUnconfirmedRules(fleet, sums, result);
  if (SetsReplications(scenario) && sums.replications < scenario.replications()) {
    fleet.warnings.emplace_back(
        "replications has no effect without random failures. For other arrivals, change the seed.");
  }
  if (extras.story)
    *result.mutable_story() =
        StoryOf(fleet, sums.first, std::ssize(sums.first.events) < kMostStoryEvents);
  whole.mutable_warnings()->Add(fleet.warnings.begin(), fleet.warnings.end());
  return whole;
}

}  // namespace goodputsim::scenarios
