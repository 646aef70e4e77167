#include "scenarios/simulate/fleet/offered_load.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/simulate/fleet/describe.h"
#include "sim/fleet/placement.h"
#include "sim/fleet/quotas.h"

namespace goodputsim::scenarios {
namespace {

// What the job takes from others: whole nodes, unless it is smaller than one.
double AcceleratorsTaken(const sim::FleetModel& model, const sim::FleetJob& job) {
  const int64_t per_node = model.accelerators_per_node;
  return static_cast<double>(job.accelerators < per_node
                                 ? job.accelerators
                                 : (job.accelerators + per_node - 1) / per_node * per_node);
}

int NodesOfPartition(const sim::FleetModel& model, int partition) {
  const std::vector<int32_t>& of_node = model.rules.partition_of_node;
  return of_node.empty() ? model.nodes : static_cast<int>(std::ranges::count(of_node, partition));
}

// `wanted` is the mean number of accelerators that each group would hold if no job waited.
double HighestLoad(const sim::FleetModel& model, const std::map<int, double>& wanted) {
  const std::vector<sim::GroupRules>& groups = model.rules.groups;
  const sim::Quotas quotas(groups);
  std::map<int, double> by_partition;
  double in_cohort = 0;
  double highest = 0;
  for (const auto& [group, accelerators] : wanted) {
    by_partition[groups[group].partition] += accelerators;
    in_cohort += groups[group].quota ? accelerators : 0;
    if (groups[group].quota)
      highest = std::max(highest, ShareOf(accelerators, static_cast<double>(quotas.Room(group))));
  }
  double cohort = 0;
  for (const sim::GroupRules& group : groups)
    cohort += group.quota ? static_cast<double>(group.quota->nominal) : 0;
  for (const auto& [partition, accelerators] : by_partition)
    highest = std::max(
        highest, accelerators / NodesOfPartition(model, partition) / model.accelerators_per_node);
  return std::max(highest, ShareOf(in_cohort, cohort));
}

struct StreamLoad {
  const sim::FleetJob* job;  // The first.
  int32_t count = 0;
  double begin_s = 0;
  double end_s = 0;         // As expected.
  double jobs_at_once = 0;  // If none had to wait.
};

std::vector<StreamLoad> StreamsOf(const ResolvedFleet& fleet, const FleetSums& sums) {
  std::vector<StreamLoad> loads;
  for (const JobSource& source : fleet.sources) {
    if (!source.is_stream() || source.end - source.first < 2) continue;
    double held_s = 0;
    double runtime_s = 0;
    for (int job = source.first; job < source.end; ++job) {
      if (sums.jobs[job].started == 0) continue;
      held_s += HeldSeconds(fleet.model, job, sums.jobs[job].held / sums.jobs[job].started);
      runtime_s += fleet.model.jobs[job].runtime.seconds();
    }
    if (runtime_s == 0) continue;
    // The stream's own mean, and not that of the jobs that were drawn, with what stretched those.
    const schema::FleetJob& entry = *source.entry;
    const schema::Arrivals& arrivals = entry.arrivals();
    const sim::FleetJob& first = fleet.model.jobs[source.first];
    const double mean_s = entry.has_runtime() ? entry.runtime().mean() : first.runtime.seconds();
    const double length_s = arrivals.has_count()
                                ? static_cast<double>(arrivals.count()) / arrivals.rate()
                                : arrivals.duration();
    loads.push_back({&first, source.end - source.first, entry.submit(), entry.submit() + length_s,
                     arrivals.rate() * mean_s * held_s / runtime_s});
  }
  return loads;
}

// The mean over the time of one stream.
double LoadDuring(const sim::FleetModel& model, const StreamLoad& during,
                  const std::vector<StreamLoad>& streams) {
  const auto is_rigid = [&](const StreamLoad& one) {
    return model.sorts[one.job->sort].sizes.empty();
  };
  const int partition = model.rules.groups[during.job->group].partition;
  const double size = AcceleratorsTaken(model, *during.job);
  std::map<int, double> wanted;
  double places = 0;  // For jobs of its size, of which a larger job takes at least one.
  for (const StreamLoad& other : streams) {
    const double overlap_s =
        std::min(during.end_s, other.end_s) - std::max(during.begin_s, other.begin_s);
    const double jobs =
        other.jobs_at_once * std::max(0.0, overlap_s) / (during.end_s - during.begin_s);
    const double taken = AcceleratorsTaken(model, *other.job);
    wanted[other.job->group] += jobs * taken;
    if (is_rigid(other) && model.rules.groups[other.job->group].partition == partition)
      places += jobs * std::floor(taken / size);
  }
  const double load = HighestLoad(model, wanted);
  if (!is_rigid(during)) return load;
  const double all_places =
      std::floor(1.0 * NodesOfPartition(model, partition) * model.accelerators_per_node / size);
  return std::max(
      {load, ShareOf(places, all_places),
       ShareOf(during.jobs_at_once, static_cast<double>(ServersFor(model, *during.job)))});
}

}  // namespace

double HeldSeconds(const sim::FleetModel& model, int job, double held) {
  const int32_t used = model.sorts[model.jobs[job].sort].used_accelerators;
  return held / static_cast<double>(used > 0 ? used : model.jobs[job].accelerators);
}

int64_t ServersFor(const sim::FleetModel& model, const sim::FleetJob& job) {
  const sim::JobSort& sort = model.sorts[job.sort];
  const int per_node = model.accelerators_per_node;
  const int64_t nodes = sort.hosts.empty()
                            ? NodesOfPartition(model, model.rules.groups[job.group].partition)
                            : std::ssize(sort.hosts);
  const auto taken = static_cast<int64_t>(AcceleratorsTaken(model, job));
  const int64_t quota = sim::Quotas(model.rules.groups).Room(job.group) / taken;
  if (taken < per_node) return std::min(quota, nodes * (per_node / taken));
  int64_t usable = nodes * per_node;
  if (model.nodes > 1 && model.rules.partition_of_node.empty() && sort.hosts.empty()) {
    const sim::PlacementRules& rules = model.rules.placement;
    usable = UsableAccelerators(rules, sim::NodeMap(model.nodes, per_node, rules.levels),
                                {static_cast<int32_t>(taken / per_node), per_node, sort.segment});
  }
  return std::min(quota, usable / taken);
}

double LoadOfStreams(const ResolvedFleet& fleet, const FleetSums& sums) {
  const std::vector<StreamLoad> streams = StreamsOf(fleet, sums);
  double longest_s = 0;
  for (const StreamLoad& one : streams) longest_s = std::max(longest_s, one.end_s - one.begin_s);
  if (fleet.job_trace) {
    const auto [first, last] =
        std::ranges::minmax_element(fleet.job_trace->jobs, {}, &TraceJob::submit);
    longest_s = std::max(longest_s, (last->submit - first->submit).seconds());
  }
  double highest = 0;
  for (const StreamLoad& one : streams) {
    if (2 * (one.end_s - one.begin_s) >= longest_s || 2 * one.count >= std::ssize(fleet.model.jobs))
      highest = std::max(highest, LoadDuring(fleet.model, one, streams));
  }
  return highest;
}

double LoadOfTrace(const ResolvedFleet& fleet, const FleetSums& sums) {
  if (!fleet.job_trace) return 0;
  const sim::FleetModel& model = fleet.model;
  RunDuration first = RunDuration::Never();
  RunDuration last;
  std::map<int, double> wanted;
  for (int job = fleet.sources.back().first; job < fleet.sources.back().end; ++job) {
    const sim::FleetJob& given = model.jobs[job];
    if (sums.jobs[job].started == 0) continue;
    first = std::min(first, given.submit);
    last = std::max(last, given.submit);
    wanted[given.group] += AcceleratorsTaken(model, given) * given.runtime.seconds();
  }
  for (auto& [group, work] : wanted) work = ShareOf(work, (last - first).seconds());
  return HighestLoad(model, wanted);
}

}  // namespace goodputsim::scenarios
