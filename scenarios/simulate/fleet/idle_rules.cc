// Settings of the scheduler that do nothing to these jobs, or not what they seem to.
#include <algorithm>

#include "scenarios/files/text/spelling.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// Returns the sum of the quotas.
double WarnOfGroups(ResolvedFleet& fleet) {
  const auto& listed = fleet.scenario.scheduler().groups();
  std::vector<bool> has_jobs(fleet.groups.size());
  for (const sim::FleetJob& job : fleet.model.jobs) has_jobs[job.group] = true;
  const auto first_unlisted = fleet.groups.begin() + 1 + listed.size();
  double quotas = 0;
  for (int group = 1; group <= listed.size(); ++group) {
    quotas += listed[group - 1].quota();
    if (has_jobs[group]) continue;
    fleet.warnings.push_back(
        absl::StrCat("No job is in the group ", Excerpt(fleet.groups[group]), ".",
                     DidYouMean(fleet.groups[group], {first_unlisted, fleet.groups.end()})));
  }
  if (quotas > fleet.model.nodes) {
    fleet.warnings.push_back(absl::StrCat("The quotas add up to ", FormatNumber(quotas),
                                          " nodes, and the cluster has only ",
                                          FormatCount(fleet.model.nodes), "."));
  }
  const auto unlisted = std::ranges::find_if(fleet.model.jobs, [&](const sim::FleetJob& job) {
    return job.group == 0 || job.group > listed.size();
  });
  if (quotas == 0 || unlisted == fleet.model.jobs.end()) return quotas;
  const std::string& name = fleet.groups[unlisted->group];
  fleet.warnings.push_back(absl::StrCat(
      "Jobs ", name.empty() ? "without a group" : "of the group " + Excerpt(name),
      " have no quota, so they take any free nodes, and no quota takes those back. List a group "
      "for them in scheduler.groups.",
      name.empty() ? "" : DidYouMean(name, {fleet.groups.begin() + 1, first_unlisted})));
  return quotas;
}

}  // namespace

void WarnOfIdleRules(ResolvedFleet& fleet) {
  const schema::Scheduler& given = fleet.scenario.scheduler();
  const sim::SchedulerRules& rules = fleet.model.rules;
  const std::vector<sim::FleetJob>& jobs = fleet.model.jobs;
  const bool has_quotas = WarnOfGroups(fleet) > 0;
  const auto differ = [&](auto member) {
    return std::ranges::any_of(
        jobs, [&](const sim::FleetJob& job) { return job.*member != jobs[0].*member; });
  };
  const sim::PreemptionRules& preemption = rules.preemption;
  const bool preempts = preemption.preempts();
  const bool finds_victims = (preemption.by_priority && differ(&sim::FleetJob::priority)) ||
                             (preemption.by_quota && has_quotas);
  const schema::Backfill& backfill = given.backfill();
  // The preset slurm sets all of `backfill`, and at_limit with it.
  const bool from_preset = backfill.has_depth() && backfill.has_period() && backfill.has_window() &&
                           backfill.has_resolution();
  for (const auto& [is_idle, text] :
       {std::pair(preempts && !finds_victims,
                  "preemption has no effect: it needs jobs of different priority, or groups with a "
                  "quota, as `when` says."),
        std::pair(!preempts && (given.preemption().has_grace() || given.preemption().has_victims()),
                  "preemption has no effect, since its `when` is never. Set that to priority, "
                  "quota or both."),
        std::pair(given.has_backfill() && rules.policy->strict,
                  "backfill has no effect under a policy of strict order."),
        std::pair(backfill.has_resolution() && !rules.policy->strict &&
                      rules.policy != &sim::kConservative,
                  "backfill.resolution has no effect unless the policy is conservative."),
        std::pair(rules.stops_at_limit && !from_preset &&
                      std::ranges::all_of(jobs, &RunDuration::never, &sim::FleetJob::limit),
                  "at_limit has no effect, since no job has a `limit`."),
        std::pair(rules.priorities.fair_share > 0 && !differ(&sim::FleetJob::group),
                  "weights.fair_share has no effect, since all jobs are in one group.")}) {
    if (is_idle) fleet.warnings.push_back(absl::StrCat("scheduler.", text));
  }
}

}  // namespace goodputsim::scenarios
