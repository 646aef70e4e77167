// Waits, node-time, goodput and cost.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "scenarios/schema/parts.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/fleet/describe.h"
#include "scenarios/simulate/percentiles.h"
#include "sim/base/format.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kMostGroupsShown = 100;

// Each class's figures. `class_of` numbers them from 0.
template <typename ClassOf>
std::vector<schema::FleetResult::Class> Classify(const FleetSums& sums, size_t classes,
                                                 ClassOf class_of) {
  struct Sums {
    std::vector<double> waits_s;
    JobSums jobs;
    int64_t count = 0;
  };
  std::vector<Sums> all(classes);
  const size_t jobs = sums.jobs.size();
  for (size_t job = 0; job < jobs; ++job) {
    Sums& own = all[class_of(job)];
    const JobSums& one = sums.jobs[job];
    ++own.count;
    own.jobs.started += one.started;
    own.jobs.held += one.held;
    own.jobs.goodput += one.goodput;
    own.jobs.preemptions += one.preemptions;
    for (size_t at = job; at < sums.waits_s.size(); at += jobs) {
      if (sums.waits_s[at] >= 0) own.waits_s.push_back(sums.waits_s[at]);
    }
  }
  std::vector<schema::FleetResult::Class> result(classes);
  for (size_t i = 0; i < classes; ++i) {
    result[i].set_job_count(all[i].count);
    *result[i].mutable_wait_s() = PercentilesOf(all[i].waits_s);
    result[i].set_share(ShareOf(all[i].jobs.held, sums.time.held()));
    result[i].set_goodput(ShareOf(all[i].jobs.goodput, all[i].jobs.started));
    result[i].set_preemptions(all[i].jobs.preemptions / static_cast<double>(sums.replications));
  }
  return result;
}

// Part of a node, then 1, 2, 3 to 4, 5 to 8 nodes and so on. On a single node, accelerators
// instead.
void AddSizes(const sim::FleetModel& model, const FleetSums& sums, schema::FleetResult& result) {
  const int64_t unit = model.nodes > 1 ? model.accelerators_per_node : 1;
  const auto class_of = [&](size_t job) -> size_t {
    const int64_t accelerators = model.jobs[job].accelerators;
    return accelerators < unit
               ? 0
               : 1 + std::bit_width(static_cast<uint64_t>((accelerators - 1) / unit));
  };
  std::vector<schema::FleetResult::Class> sizes = Classify(sums, 66, class_of);
  std::vector<std::pair<int64_t, int64_t>> ranges(sizes.size(), {INT64_MAX, 0});
  for (size_t job = 0; job < model.jobs.size(); ++job) {
    auto& [least, most] = ranges[class_of(job)];
    const int64_t size = (model.jobs[job].accelerators - 1) / unit + 1;
    least = std::min(least, size);
    most = std::max(most, size);
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].job_count() == 0) continue;
    const auto [least, most] = ranges[i];
    sizes[i].set_name(
        i == 0 ? "part of a node"
               : absl::StrCat(least < most ? FormatCount(least) + "-" : "", FormatCount(most),
                              model.nodes > 1 ? " node" : " accelerator", most > 1 ? "s" : ""));
    *result.add_by_size() = std::move(sizes[i]);
  }
}

void AddGroups(const ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  if (fleet.groups.size() == 1) return;
  std::vector<schema::FleetResult::Class> groups =
      Classify(sums, fleet.groups.size(), [&](size_t job) { return fleet.model.jobs[job].group; });
  for (size_t i = 0; i < groups.size(); ++i)
    groups[i].set_name(i == 0 ? "(no group)" : fleet.groups[i]);
  std::erase_if(groups, [](const auto& group) { return group.job_count() == 0; });
  std::ranges::stable_sort(groups, std::greater(), &schema::FleetResult::Class::share);
  groups.resize(std::min(groups.size(), kMostGroupsShown));
  result.mutable_by_group()->Add(groups.begin(), groups.end());
}

void AddWaits(const ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  std::vector<double> waits_s;
  double total_s = 0;
  double waited = 0;
  for (const double wait_s : sums.waits_s) {
    if (wait_s < 0) continue;
    waits_s.push_back(wait_s);
    total_s += wait_s;
    waited += wait_s > 0 ? 1 : 0;
  }
  result.set_total_wait_s(total_s / static_cast<double>(sums.replications));
  result.set_wait_chance(ShareOf(waited, static_cast<double>(waits_s.size())));
  *result.mutable_wait_s() = PercentilesOf(waits_s);
  AddSizes(fleet.model, sums, result);
  AddGroups(fleet, sums, result);
}

// Sums over the replications, of the training jobs that have a model.
struct ModelWork {
  double flops = 0;
  double peak_flops = 0;  // That their useful time could have given.
  double useful = 0;
  double not_computing = 0;  // Of all training jobs' useful time, in accelerator-seconds.
};

ModelWork ModelWorkOf(const ResolvedFleet& fleet, const FleetSums& sums) {
  ModelWork work;
  for (const auto& [job, steps] : sums.steps) {
    const SimulatedStep* step = fleet.sorts[fleet.model.jobs[job].sort].step.get();
    if (step == nullptr) continue;
    const double useful = sums.jobs[job].useful;
    work.not_computing += useful * (1 - step->busy_fraction);
    if (!step->model) continue;
    const schema::StepResult& figures = step->result;
    work.flops += steps.steps * figures.model_flops();
    work.peak_flops += useful * figures.model_flops() /
                       (figures.mfu() * figures.time_s() * static_cast<double>(step->ranks));
    work.useful += useful;
  }
  return work;
}

// A job that is not known to wait for anything draws full power.
Activity ActivityOfFleet(const sim::FleetModel& model, const FleetSums& sums,
                         const ModelWork& work) {
  const int64_t accelerators = int64_t{model.nodes} * model.accelerators_per_node;
  const auto replications = static_cast<double>(sums.replications);
  const double each = 1 / (replications * static_cast<double>(accelerators));
  const sim::FleetTime& time = sums.time;
  const double at_full_speed = time.useful + time.lost_work + time.preempted;
  return {.whole_run = true,
          .ranks = accelerators,
          .wall_s = sums.makespan_s / replications,
          .stepping_s = (at_full_speed + time.slowed) * each,
          .computing_s = at_full_speed * (1 - ShareOf(work.not_computing, time.useful)) * each,
          .useful_flops = work.useful == time.useful ? work.flops / replications : 0};
}

}  // namespace

schema::FleetBreakdown BreakdownOf(const sim::FleetModel& model, const sim::FleetTime& time,
                                   int64_t replications) {
  schema::FleetBreakdown breakdown;
  const double each = static_cast<double>(replications) * model.accelerators_per_node;
  // What is booked and taken back can leave a rounding error below zero.
  for (const auto& [key, part] : sim::kFleetTimeKeys)
    SetPart(key, std::max(0.0, time.*part / each), breakdown);
  return breakdown;
}

void SummariseFleet(const ResolvedFleet& fleet, const FleetSums& sums, schema::Result& whole) {
  const sim::FleetModel& model = fleet.model;
  schema::FleetResult& result = *whole.mutable_fleet();
  const auto replications = static_cast<double>(sums.replications);
  result.set_job_count(std::ssize(model.jobs));
  result.set_nodes(model.nodes);
  result.set_replications(sums.replications);
  result.set_makespan_s(sums.makespan_s / replications);
  AddWaits(fleet, sums, result);
  JobSums all;
  double requested = 0;
  int64_t finished = 0;
  for (size_t job = 0; job < model.jobs.size(); ++job) {
    all.preemptions += sums.jobs[job].preemptions;
    all.failures += sums.jobs[job].failures;
    all.requeued_s += sums.jobs[job].requeued_s;
    all.started += sums.jobs[job].started;
    finished += sums.jobs[job].ending == sim::JobOutcome::Ending::kFinished ? 1 : 0;
    requested +=
        static_cast<double>(model.jobs[job].accelerators) * model.jobs[job].runtime.seconds();
  }
  result.set_finished(finished);
  result.set_requeued_s(ShareOf(all.requeued_s, all.started));
  result.set_preemptions(all.preemptions / replications);
  result.set_failures(all.failures / replications);
  result.set_requested_accelerator_s(requested);

  *result.mutable_breakdown_node_s() = BreakdownOf(model, sums.time, sums.replications);
  const ModelWork work = ModelWorkOf(fleet, sums);
  schema::FleetResult::Factors& factors = *result.mutable_factors();
  factors.set_scheduling(std::min(
      1.0, ShareOf(sums.time.held(), sums.makespan_s * model.nodes * model.accelerators_per_node)));
  factors.set_runtime(std::min(1.0, ShareOf(sums.time.useful, sums.time.held())));
  if (work.peak_flops > 0) factors.set_program(work.flops / work.peak_flops);
  factors.set_program_coverage(ShareOf(work.useful, sums.time.useful));
  const double program = factors.has_program() ? factors.program() : 1;
  result.set_utilisation(factors.scheduling());
  result.set_goodput(factors.scheduling() * factors.runtime() * program);
  if (sums.replications > 1)
    result.set_goodput_ci95(program * sim::Summarise(sums.useful_shares).ci95);
  // The common sections have the pooled spares.
  *whole.mutable_cost() = CostOf(fleet.common, fleet.cluster(), ActivityOfFleet(model, sums, work));
}

}  // namespace goodputsim::scenarios
