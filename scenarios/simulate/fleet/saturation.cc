// How near the cluster is to saturation, and so how far its waits can be trusted.
//
// The jobs are run twice more, as holders that arrive 5% more slowly and 5% more quickly. It is
// near saturation if that doubles the mean wait, by more than a quarter of a mean runtime, if the
// offered load is 90% or more, or if nine in ten jobs wait. It is not stable if lasting streams
// bring more work than their nodes or quota can do, or if the work that waits keeps growing.
#include <algorithm>
#include <array>
#include <cmath>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/fleet/describe.h"
#include "scenarios/simulate/fleet/offered_load.h"
#include "sim/base/format.h"
#include "sim/base/parallel.h"
#include "sim/closed_forms/queueing.h"
#include "sim/fleet/fleet.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kLoadChange = 0.05;
constexpr double kHighLoad = 0.9;
constexpr int kFewestJobsToJudge = 20;
constexpr int kBatches = 20;

// The jobs that started, by arrival: all of them, or those of streams.
std::vector<int32_t> JobsByArrival(const ResolvedFleet& fleet, const FleetSums& sums, bool all) {
  std::vector<int32_t> jobs;
  for (const JobSource& source : fleet.sources) {
    for (int32_t job = source.first; (all || source.is_stream()) && job < source.end; ++job) {
      if (sums.jobs[job].started > 0) jobs.push_back(job);
    }
  }
  std::ranges::stable_sort(jobs, {}, [&](int32_t job) { return fleet.model.jobs[job].submit; });
  return jobs;
}

// Nearly every job finds a queue, and waits for more than the scheduler's next pass.
bool QueueIsSeldomEmpty(const ResolvedFleet& fleet, const FleetSums& sums) {
  const double pass_s = (fleet.model.rules.period + fleet.model.rules.backfill.period).seconds();
  const auto queued =
      std::ranges::count_if(sums.waits_s, [&](double wait_s) { return wait_s > pass_s; });
  return static_cast<double>(queued) >= kHighLoad * static_cast<double>(sums.waits_s.size());
}

std::vector<double> MeanWaitsByBatch(const FleetSums& sums, const std::vector<int32_t>& jobs,
                                     size_t batches) {
  std::vector<double> means;
  for (size_t batch = 0; batch < batches; ++batch) {
    const size_t begin = batch * jobs.size() / batches;
    const size_t end = (batch + 1) * jobs.size() / batches;
    double sum_s = 0;
    for (size_t i = begin; i < end; ++i)
      sum_s += sums.jobs[jobs[i]].wait_s / sums.jobs[jobs[i]].started;
    means.push_back(sum_s / static_cast<double>(end - begin));
  }
  return means;
}

// Blocking, fragments and failures can keep a cluster from a load that it has the nodes for. The
// work that waits then grows by more than three standard deviations of its random walk.
bool BacklogGrows(const ResolvedFleet& fleet, const FleetSums& sums,
                  const std::vector<int32_t>& jobs) {
  const sim::FleetModel& model = fleet.model;
  constexpr int kMoments = 4;
  std::array<double, kMoments + 1> waiting = {};
  double variance = 0;
  for (const int32_t job : jobs) {
    const sim::JobOutcome& outcome = sums.first.jobs[job];
    const JobSource& source = fleet.SourceOf(job);
    const double burstiness =
        source.is_stream() ? std::max(1.0, source.entry->arrivals().burstiness()) : 1;
    variance += std::pow(burstiness * outcome.held, 2);
    for (int moment = 1; moment <= kMoments; ++moment) {
      const RunDuration time = model.jobs[jobs[moment * jobs.size() / kMoments - 1]].submit;
      if (model.jobs[job].submit <= time && outcome.start > time) waiting[moment] += outcome.held;
    }
  }
  return std::ranges::adjacent_find(waiting, std::greater_equal()) == waiting.end() &&
         waiting.back() > 3 * std::sqrt(variance);
}

absl::StatusOr<std::optional<schema::FleetResult::Sensitivity>> SensitivityOf(
    const ResolvedFleet& fleet, const FleetSums& sums) {
  sim::FleetModel holders = fleet.model;
  holders.contends = false;
  for (int job = 0; job < std::ssize(holders.jobs); ++job) {
    const sim::JobOutcome& outcome = sums.first.jobs[job];
    const sim::JobSort& sort = holders.sorts[holders.jobs[job].sort];
    // What a holder loses to preemption, it will lose again.
    if (!outcome.started() || (!sort.training && outcome.preemptions > 0)) continue;
    holders.jobs[job].runtime =
        sort.sizes.empty() ? outcome.finish - outcome.start - outcome.requeued
                           : sim::OnFaultClock(HeldSeconds(fleet.model, job, outcome.held));
  }
  for (sim::JobSort& sort : holders.sorts) {
    // A holder would start over where such a job would not.
    sort.preemptible = sort.preemptible && !sort.training;
    if (sort.training || sort.service) holders.rules.maintenance.clear();
    sort.holds_failures = true;
    sort.training.reset();
    sort.service.reset();
  }
  std::array<sim::FleetModel, 2> models = {holders, std::move(holders)};
  std::array<double, 2> waits_s = {-1, -1};
  RETURN_IF_ERROR(TryParallelFor(2, fleet.options.threads, [&](size_t heavier) -> absl::Status {
    sim::FleetModel& model = models[heavier];
    for (sim::FleetJob& job : model.jobs)
      job.submit = job.submit.Scaled(1 / (heavier ? 1 + kLoadChange : 1 - kLoadChange));
    ASSIGN_OR_RETURN(const sim::FleetOutcome outcome, sim::SimulateFleet(model, 0));
    double sum_s = 0;
    double started = 0;
    for (size_t job = 0; job < model.jobs.size(); ++job) {
      if (!outcome.jobs[job].started()) continue;
      sum_s += (outcome.jobs[job].start - model.jobs[job].submit).seconds();
      ++started;
    }
    if (outcome.ending == sim::FleetOutcome::Ending::kFinished)
      waits_s[heavier] = ShareOf(sum_s, started);
    return absl::OkStatus();
  }));
  if (std::ranges::min(waits_s) < 0) return std::nullopt;
  schema::FleetResult::Sensitivity sensitivity;
  sensitivity.set_lighter_wait_s(waits_s[0]);
  sensitivity.set_heavier_wait_s(waits_s[1]);
  return sensitivity;
}

void AddErlang(const ResolvedFleet& fleet, schema::FleetResult& result) {
  const sim::FleetModel& model = fleet.model;
  const sim::SchedulerRules& rules = model.rules;
  if (fleet.sources.size() > 1 || !fleet.sources[0].is_stream()) return;
  const schema::FleetJob& entry = *fleet.sources[0].entry;
  const sim::JobSort& sort = model.sorts[0];
  if (!Is(entry.runtime().distribution(), Distribution::kExponential) ||
      (entry.arrivals().has_burstiness() && entry.arrivals().burstiness() != 1) || sort.training ||
      !sort.sizes.empty() || model.failures || !rules.maintenance.empty() ||
      rules.policy->shortest_first || rules.period > RunDuration() ||
      (rules.stops_at_limit && entry.has_limit())) {
    return;
  }
  const int64_t servers = ServersFor(model, model.jobs[0]);
  const double load = entry.arrivals().rate() * entry.runtime().mean();
  if (load >= static_cast<double>(servers)) return;
  schema::FleetResult::Erlang& form = *result.mutable_erlang();
  form.set_servers(servers);
  form.set_wait_chance(sim::ErlangC(servers, load));
  form.set_wait_s(sim::ErlangWait(servers, load) * entry.runtime().mean());
}

// The mean wait at least doubles, by a time that matters beside the jobs' own.
bool IsSensitive(const ResolvedFleet& fleet, const schema::FleetResult& result) {
  double runtime_s = 0;
  for (const sim::FleetJob& job : fleet.model.jobs) runtime_s += job.runtime.seconds();
  const auto [low, high] =
      std::minmax({result.sensitivity().lighter_wait_s(), result.sensitivity().heavier_wait_s()});
  return high > 2 * low &&
         high - low > runtime_s / static_cast<double>(fleet.model.jobs.size()) / 4;
}

void WarnOfSaturation(const schema::FleetResult& result, double stream_load, Warnings& warnings) {
  if (!result.stable()) {
    warnings.push_back(
        absl::StrCat("The queue is unstable: ",
                     stream_load >= 1 ? absl::StrCat("jobs arrive at ", FormatPercent(stream_load),
                                                     " of the capacity that is open to them")
                                      : "the work that waits keeps growing",
                     ". The waits grow for as long as jobs arrive, and have no steady value. "
                     "Add nodes, lower the rate",
                     stream_load >= 1 ? "." : ", or try another policy."));
  } else if (result.near_saturation()) {
    warnings.push_back(
        absl::StrCat("The cluster is near saturation, where small changes decide the result",
                     result.has_sensitivity()
                         ? absl::StrCat(": with 5% less load the mean wait is about ",
                                        FormatSeconds(result.sensitivity().lighter_wait_s()),
                                        ", and with 5% more ",
                                        FormatSeconds(result.sensitivity().heavier_wait_s()))
                         : "",
                     ". Compare policies by their ratio, and try a few nodes more and fewer."));
  }
}

}  // namespace

absl::Status JudgeSaturation(ResolvedFleet& fleet, const FleetSums& sums,
                             schema::FleetResult& result) {
  const sim::FleetModel& model = fleet.model;
  const double stream_load = LoadOfStreams(fleet, sums);
  const double trace_load = LoadOfTrace(fleet, sums);
  if (stream_load + trace_load > 0) result.set_offered_load(stream_load + trace_load);
  const std::vector<int32_t> drawn = JobsByArrival(fleet, sums, /*all=*/false);
  const std::vector<int32_t> arrived =
      fleet.job_trace ? JobsByArrival(fleet, sums, /*all=*/true) : drawn;
  // Rounding must not decide a load of exactly 100%.
  const double rounded_load = result.wait_chance() > 0 ? std::round(stream_load * 1e9) / 1e9 : 0;
  result.set_stable(rounded_load < 1 &&
                    (arrived.size() < kFewestJobsToJudge || !BacklogGrows(fleet, sums, arrived)));
  if (result.stable() && drawn.size() >= 10 * kBatches) {
    const double share = static_cast<double>(drawn.size()) / static_cast<double>(model.jobs.size());
    result.set_wait_ci95_s(share * sim::Summarise(MeanWaitsByBatch(sums, drawn, kBatches)).ci95);
  }
  AddErlang(fleet, result);
  const bool spread = std::ranges::any_of(
      model.jobs, [&](const sim::FleetJob& job) { return job.submit != model.jobs[0].submit; });
  if (result.stable() && spread && model.jobs.size() >= kFewestJobsToJudge) {
    ASSIGN_OR_RETURN(const auto sensitivity, SensitivityOf(fleet, sums));
    if (sensitivity) *result.mutable_sensitivity() = *sensitivity;
    result.set_near_saturation(IsSensitive(fleet, result) || QueueIsSeldomEmpty(fleet, sums) ||
                               (result.offered_load() >= kHighLoad && result.wait_chance() > 0));
  }
  WarnOfSaturation(result, rounded_load, fleet.warnings);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
