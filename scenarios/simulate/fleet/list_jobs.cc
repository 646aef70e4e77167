// What became of each job, and why some got no answer.
#include <algorithm>
#include <map>

#include "scenarios/files/text/spelling.h"
#include "scenarios/simulate/fleet/describe.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using JobEnding = sim::JobOutcome::Ending;

constexpr int kMostListedJobs = 100'000;
constexpr double kUsualUptime = 0.999;
constexpr int kMostUnservedWarnings = 10;
constexpr const char* kStates[] = {"finished", "never_starts", "cancelled", "timed_out",
                                   "given_up"};

std::string ReasonOf(const ResolvedFleet& fleet, int job, sim::Obstacle obstacle) {
  const sim::FleetModel& model = fleet.model;
  const sim::FleetJob& given = model.jobs[job];
  const std::vector<int32_t>& sizes = model.sorts[given.sort].sizes;
  const int64_t nodes =
      sizes.empty() ? (given.accelerators - 1) / model.accelerators_per_node + 1 : sizes.back();
  const std::string needs =
      absl::StrCat("it needs ", FormatCount(nodes), nodes > 1 ? " nodes" : " node");
  const std::vector<int32_t>& partitions = model.rules.partition_of_node;
  switch (obstacle) {
    case sim::Obstacle::kSize:
      return partitions.empty()
                 ? absl::StrCat(needs, ", and the cluster has ", FormatCount(model.nodes),
                                ". Add nodes, or make it smaller.")
                 : absl::StrCat(needs, ", and its partition has ",
                                FormatCount(std::ranges::count(
                                    partitions, model.rules.groups[given.group].partition)),
                                ". Change its group, or the groups' hosts.");
    case sim::Obstacle::kHosts:
      return "some of its hosts lie outside its partition. Change them, or its group.";
    case sim::Obstacle::kBlocks:
      return needs +
             ", and even the empty cluster has no blocks that hold them. Use a smaller segment, or "
             "other scheduler.block_sizes.";
    case sim::Obstacle::kQuota:
      return absl::StrCat(
          needs, ", which is more than the group ", Excerpt(fleet.groups[given.group]),
          " can have with all that it may borrow. Raise the quota, or make it smaller.");
    case sim::Obstacle::kMaintenance:
      return "it fits between no two windows of maintenance. Shorten its limit or runtime, or give "
             "it a checkpoint and no limit.";
    case sim::Obstacle::kBrokenNodes:
      return needs +
             ", and too many are never repaired. Add spares, or set recovery.quarantine.duration.";
    case sim::Obstacle::kNone:
      break;
  }
  return "it failed 1,000 times with nothing saved, or was preempted 10,000 times. Give it a "
         "checkpoint, or set scheduler.preemption.min_run.";
}

absl::Status AddDetails(ResolvedFleet& fleet, const FleetSums& sums, int job,
                        schema::FleetResult::Job& line) {
  const SortFigures& figures = fleet.sorts[fleet.model.jobs[job].sort];
  const auto details = sums.first.details.find(job);
  if (details != sums.first.details.end() && (figures.step || figures.service)) {
    line.set_hosts(fleet.NamesOf(details->second.first_nodes));
    if (figures.service) {
      ASSIGN_OR_RETURN(*line.mutable_serving(), ServeRequests(fleet, job, details->second));
      const double up =
          ShareOf(sums.first.jobs[job].useful_s, fleet.model.jobs[job].runtime.seconds());
      if (up < figures.service->serving().slo().availability() || up < kUsualUptime) {
        fleet.WarnOfJob(
            fleet.SourceOf(job),
            {absl::StrCat("Its replicas were up for only ", FormatPercent(up),
                          " of its time. Its latencies show only the outages during its load.")});
      }
    }
  }
  if (figures.step == nullptr) return absl::OkStatus();
  const StepSums& steps = sums.steps.at(job);
  const JobSums& own = sums.jobs[job];
  line.set_step_time_s(steps.step_s / own.started);
  line.set_step_time_alone_s(steps.alone_s / own.started);
  const schema::StepResult& step = figures.step->result;
  if (figures.step->model && own.useful > 0)
    line.set_mfu(step.mfu() * steps.steps * step.time_s() *
                 static_cast<double>(figures.step->ranks) / own.useful);
  return absl::OkStatus();
}

}  // namespace

absl::Status ListJobs(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  const int listed = std::min<int>(kMostListedJobs, std::ssize(sums.jobs));
  result.mutable_jobs()->Reserve(listed);
  for (int job = 0; job < listed; ++job) {
    const sim::FleetJob& given = fleet.model.jobs[job];
    const JobSums& own = sums.jobs[job];
    schema::FleetResult::Job& line = *result.add_jobs();
    line.set_name(fleet.NameOf(job));
    line.set_submit_s(given.submit.seconds());
    line.set_accelerators(given.accelerators);
    if (given.group > 0) line.set_group(fleet.groups[given.group]);
    if (own.ending != JobEnding::kFinished) line.set_state(kStates[Index(own.ending)]);
    if (own.started == 0) continue;
    line.set_wait_s(own.wait_s / own.started);
    line.set_finish_s(own.finish_s / own.started);
    line.set_preemptions(own.preemptions / own.started);
    line.set_goodput(own.goodput / own.started);
    if (own.failures > 0) line.set_failures(own.failures / own.started);
    if (own.requeued_s > 0) line.set_requeued_s(own.requeued_s / own.started);
    if (own.resizes > 0) line.set_resizes(own.resizes / own.started);
    if (!sums.steps.empty()) RETURN_IF_ERROR(AddDetails(fleet, sums, job, line));
  }
  return absl::OkStatus();
}

void ListUnserved(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  std::map<std::tuple<const JobSource*, JobEnding, sim::Obstacle>, int> lines;
  std::vector<JobEnding> endings;
  int64_t cut_short = 0;
  for (int job = 0; job < std::ssize(sums.jobs); ++job) {
    const JobSums& own = sums.jobs[job];
    cut_short += own.ending == JobEnding::kCancelled || own.ending == JobEnding::kTimedOut ? 1 : 0;
    if (own.ending != JobEnding::kNeverStarts && own.ending != JobEnding::kGivenUp) continue;
    const auto [entry, added] =
        lines.try_emplace({&fleet.SourceOf(job), own.ending, own.obstacle}, result.unserved_size());
    schema::FleetResult::Unserved& line =
        added ? *result.add_unserved() : *result.mutable_unserved(entry->second);
    line.set_count(line.count() + 1);
    if (!added) continue;
    line.set_name(fleet.NameOf(job));
    line.set_reason(ReasonOf(fleet, job, own.obstacle));
    endings.push_back(own.ending);
  }
  for (int i = 0; i < std::min(result.unserved_size(), kMostUnservedWarnings); ++i) {
    const schema::FleetResult::Unserved& line = result.unserved(i);
    fleet.warnings.push_back(absl::StrCat(
        "The job ", Excerpt(line.name()),
        endings[i] == JobEnding::kGivenUp ? " was given up" : " can never start",
        line.count() > 1 ? absl::StrCat(", like ", FormatCount(line.count() - 1), " more") : "",
        ": ", line.reason()));
  }
  if (cut_short == 0) return;
  fleet.warnings.push_back(absl::StrCat(FormatCount(cut_short),
                                        " of the jobs were cancelled or stopped at their limit, so "
                                        "the cluster did less work than was asked for."));
}

}  // namespace goodputsim::scenarios
