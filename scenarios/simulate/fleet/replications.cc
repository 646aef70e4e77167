#include "scenarios/simulate/fleet/replications.h"

#include <algorithm>
#include <utility>

#include "scenarios/files/text/spelling.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"
#include "sim/fleet/fleet.h"

namespace goodputsim::scenarios {
namespace {

// About a second.
constexpr int64_t kUsualWork = 1'000'000;
constexpr int64_t kMostJobsInAll = 50'000'000;

absl::Status ExplainUnfinished(const ResolvedFleet& fleet, const sim::FleetOutcome& outcome) {
  const int job = outcome.unfinished_job;
  const std::string limit =
      outcome.ending == sim::FleetOutcome::Ending::kTooLong
          ? "within 100 years"
          : absl::StrCat("after ", FormatSeconds(outcome.makespan.seconds()), " and ",
                         FormatLargeCount(static_cast<double>(fleet.model.max_faults)),
                         " faults or windows of maintenance");
  return BadInput(fleet.SourceOf(job).key, "the job ", Excerpt(fleet.NameOf(job)),
                  outcome.jobs[job].started() ? " has not finished " : " has not started ", limit,
                  ". Check the runtimes and the rates of arrivals",
                  fleet.model.failures ? " and failures, save more often, or add spares." : ".");
}

void AddJob(const sim::FleetJob& job, const sim::JobOutcome& outcome, JobSums& sums) {
  if (sums.ending == sim::JobOutcome::Ending::kFinished) {
    sums.ending = outcome.ending;
    sums.obstacle = outcome.obstacle;
  }
  if (!outcome.started()) return;
  const double stay_s = (outcome.finish - job.submit).seconds();
  sums.started += 1;
  sums.wait_s += (outcome.start - job.submit).seconds();
  sums.finish_s += outcome.finish.seconds();
  sums.requeued_s += outcome.requeued.seconds();
  sums.goodput += stay_s > 0 ? std::min(1.0, outcome.useful_s / stay_s) : 1;
  sums.held += outcome.held;
  sums.useful += outcome.useful;
  sums.preemptions += outcome.preemptions;
  sums.failures += outcome.failures;
  sums.resizes += outcome.resizes;
}

void AddReplication(const sim::FleetModel& model, const sim::FleetOutcome& outcome,
                    FleetSums& sums) {
  ++sums.replications;
  for (size_t job = 0; job < model.jobs.size(); ++job) {
    const sim::JobOutcome& one = outcome.jobs[job];
    AddJob(model.jobs[job], one, sums.jobs[job]);
    sums.waits_s.push_back(one.started() ? (one.start - model.jobs[job].submit).seconds() : -1);
  }
  for (const auto& [job, details] : outcome.details) {
    StepSums& steps = sums.steps[job];
    steps = {steps.steps + static_cast<double>(details.steps), steps.step_s + details.step_s,
             steps.alone_s + details.alone_s};
  }
  const double capacity = outcome.makespan.seconds() * model.nodes * model.accelerators_per_node;
  sums.useful_shares.push_back(capacity > 0 ? outcome.time.useful / capacity : 0);
  sums.makespan_s += outcome.makespan.seconds();
  for (const auto& [key, part] : sim::kFleetTimeKeys) sums.time.*part += outcome.time.*part;
  sums.causes.resize(outcome.causes.size());
  for (size_t cause = 0; cause < outcome.causes.size(); ++cause) {
    const sim::FleetCause& one = outcome.causes[cause];
    sim::FleetCause& sum = sums.causes[cause];
    sum = {sum.faults + one.faults, sum.jobs_stopped + one.jobs_stopped,
           std::max(sum.most_jobs_stopped, one.most_jobs_stopped)};
  }
  sums.pool.spares_in_use += outcome.pool.spares_in_use;
  sums.pool.nodes_down += outcome.pool.nodes_down;
  sums.peak_nodes_down += outcome.pool.peak_nodes_down;
  std::vector<double>& by_count = sums.seconds_by_nodes_down;
  by_count.resize(std::max(by_count.size(), outcome.seconds_by_nodes_down.size()));
  for (size_t count = 0; count < outcome.seconds_by_nodes_down.size(); ++count)
    by_count[count] += outcome.seconds_by_nodes_down[count];
  sums.uncovered_s += outcome.uncovered_s;
  sums.worst_slowdown = std::max(sums.worst_slowdown, outcome.worst_slowdown);
}

}  // namespace

absl::StatusOr<FleetSums> Replicate(ResolvedFleet& fleet, int64_t most_events) {
  sim::FleetModel& model = fleet.model;
  const bool is_random = model.failures && model.failures->model->faults->is_random();
  const int64_t wanted = is_random ? fleet.scenario.replications() : 1;
  // A lone job is replicated as often as it would be as `job`.
  const bool may_stop = !SetsReplications(fleet.scenario) && model.jobs.size() > 1;
  if (!may_stop && wanted * std::ssize(model.jobs) > kMostJobsInAll) {
    return BadInput("replications", "the limit is ", FormatLargeCount(kMostJobsInAll),
                    " jobs in all. Use at most ",
                    FormatCount(kMostJobsInAll / std::ssize(model.jobs)), ".");
  }
  FleetSums sums;
  sums.jobs.resize(model.jobs.size());
  if (fleet.options.progress) {
    model.progress = [&, report = fleet.options.progress](auto label, double share) {
      report(label, may_stop ? share : (static_cast<double>(sums.replications) + share) / wanted);
    };
  }
  int64_t work = 0;
  while (sums.replications < wanted) {
    ASSIGN_OR_RETURN(
        sim::FleetOutcome outcome,
        sim::SimulateFleet(model, sums.replications, sums.replications == 0 ? most_events : 0));
    RETURN_IF_ERROR(fleet.steps.status());
    if (outcome.ending != sim::FleetOutcome::Ending::kFinished)
      return ExplainUnfinished(fleet, outcome);
    AddReplication(model, outcome, sums);
    work += outcome.work + std::ssize(model.jobs);
    if (sums.replications == 1) sums.first = std::move(outcome);
    const int64_t all = work + fleet.steps.tally().work;
    if (may_stop && all + all / sums.replications > kUsualWork) break;
  }
  model.progress = nullptr;
  return sums;
}

}  // namespace goodputsim::scenarios
