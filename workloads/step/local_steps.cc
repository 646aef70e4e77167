#include "workloads/step/local_steps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

// What one rank of a stage reduces in a round.
double ShardBytes(const LocalSteps& local, const Job& job, int stage) {
  const Layout& layout = job.layout();
  if (local.site_bytes) return *local.site_bytes * layout.sites / layout.ranks();
  if (local.sync_s) return 0;
  const StageParameters held = ParametersOf(*job.units(), job.strategy(), stage);
  return held.ShareOfPeer(layout) * local.bytes_per_parameter.value_or(job.units()->gradient_bytes);
}

// One fragment. Where peers share no state out, they then gather the new weights.
sim::Workload SyncWorkload(const Job& job) {
  const LocalSteps& local = job.strategy().local_steps;
  const Layout& layout = job.layout();
  const bool gathers = job.units() != nullptr && job.strategy().zero == 0;
  sim::Workload workload;
  workload.ranks.resize(layout.ranks());
  Strategy unsharded = job.strategy();
  unsharded.shard_group = 0;
  const StageGroups peers = GroupsOf(unsharded, Channel::kShard);
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    const double weights = gathers ? ParametersOf(*job.units(), job.strategy(), stage).total() *
                                         job.units()->weight_bytes
                                   : 0;
    workload.transfers.push_back({sim::Collective::kAllReduce,
                                  Bytes::Round(ShardBytes(local, job, stage) / local.fragments)});
    workload.transfers.push_back(
        {sim::Collective::kAllGather, Bytes::Round(weights / local.fragments)});
    workload.programs.push_back(
        {.name = "synchronisation",
         .ports = {{"sites"}, {"peers"}},
         .blocks = {{"",
                     {sim::Operation::Post(0, 2 * stage), sim::Operation::Wait(0),
                      sim::Operation::Post(1, 2 * stage + 1), sim::Operation::Wait(1)}}},
         .streams = {{sim::Call()}}});
    for (size_t i = 0; i < peers.indices.size(); ++i) {
      const int rank = layout.RankInStage(stage, peers.indices[i]);
      workload.ranks[rank].program = stage;
      workload.members.push_back({MakeId<RankId>(rank), 1});
      if ((i + 1) % peers.size == 0) workload.EndGroup();
    }
  }
  const int in_site = layout.ranks() / layout.sites;
  for (int place = 0; place < in_site; ++place) {
    for (int rank = place; rank < layout.ranks(); rank += in_site)
      workload.members.push_back({MakeId<RankId>(rank), 0});
    workload.EndGroup();
  }
  return workload;
}

// The step of a site is that of the whole job, if all sites' ranks were as fast as its own.
class SiteSteps {
 public:
  SiteSteps(sim::Workload workload, int sites, StepRunner run)
      : workload_(std::move(workload)), in_site_(workload_.ranks.size() / sites), run_(run) {}

  // The outcome lasts as long as this does.
  absl::StatusOr<const sim::Outcome*> Of(std::span<const sim::Rank> ranks, size_t site) {
    std::vector<double> slowdowns(in_site_);
    for (size_t place = 0; place < in_site_; ++place)
      slowdowns[place] = ranks[site * in_site_ + place].slowdown;
    const auto [entry, added] = by_speeds_.try_emplace(slowdowns);
    if (!added) return &entry->second;
    for (size_t rank = 0; rank < ranks.size(); ++rank)
      workload_.ranks[rank].slowdown = slowdowns[rank % in_site_];
    ASSIGN_OR_RETURN(entry->second, run_(workload_));
    return &entry->second;
  }

 private:
  sim::Workload workload_;
  size_t in_site_;
  StepRunner run_;
  std::map<std::vector<double>, sim::Outcome> by_speeds_;
};

void Lengthen(sim::Outcome& outcome, double seconds) {
  outcome.activity_s[Index(seconds > 0 ? sim::Activity::kStraggler : sim::Activity::kCompute)] +=
      seconds;
  outcome.time = Duration::Seconds(outcome.time.seconds() + seconds);
}

// Sites wait for one another only once in H steps, over which their luck evens out by the root of
// H.
absl::StatusOr<sim::Outcome> RunToAll(const Strategy& strategy, const sim::Workload& workload,
                                      std::span<const sim::Rank> steady, StepRunner run) {
  ASSIGN_OR_RETURN(sim::Outcome together, run(workload));
  if (steady.empty()) return together;
  const int sites = strategy.layout.sites;
  const auto slowest = std::ranges::max_element(steady, {}, &sim::Rank::slowdown) - steady.begin();
  SiteSteps steps(workload, sites, run);
  ASSIGN_OR_RETURN(const sim::Outcome* alone,
                   steps.Of(workload.ranks, slowest / (std::ssize(steady) / sites)));
  sim::Outcome outcome = *alone;
  Lengthen(outcome, std::max(0.0, (together.time - alone->time).seconds()) /
                        std::sqrt(strategy.local_steps.steps));
  return outcome;
}

// The outcome is that of the site which completes the quorum. Luck evens out as above.
absl::StatusOr<sim::Outcome> RunToQuorum(const Strategy& strategy, const sim::Workload& workload,
                                         std::span<const sim::Rank> steady, StepRunner run) {
  struct SiteTime {
    const sim::Outcome* steady;
    double luck;
    double seconds = 0;
  };
  const LocalSteps& local = strategy.local_steps;
  const int count = strategy.layout.sites;
  SiteSteps steps(workload, count, run);
  std::vector<SiteTime> sites;
  double mean_luck = 0;
  for (int site = 0; site < count; ++site) {
    ASSIGN_OR_RETURN(const sim::Outcome* sampled, steps.Of(workload.ranks, site));
    ASSIGN_OR_RETURN(const sim::Outcome* usual,
                     steps.Of(steady.empty() ? workload.ranks : steady, site));
    sites.push_back({usual, sampled->time == usual->time
                                ? 0
                                : sampled->time.seconds() / usual->time.seconds() - 1});
    mean_luck += sites.back().luck / count;
  }
  for (SiteTime& site : sites) {
    site.seconds = site.steady->time.seconds() *
                   (1 + std::lerp(mean_luck, site.luck, 1 / std::sqrt(local.steps)));
  }
  std::ranges::stable_sort(sites, {}, &SiteTime::seconds);
  const SiteTime& last = sites[local.quorum - 1];
  sim::Outcome outcome = *last.steady;
  if (!steady.empty()) Lengthen(outcome, last.seconds - outcome.time.seconds());
  double counted = 0;
  for (const SiteTime& site : sites) {
    const bool is_late = site.seconds > last.seconds;
    outcome.late_parts += is_late ? 1 : 0;
    if (!is_late) ++counted;
    if (is_late && local.keeps_late_work) counted += last.seconds / site.seconds;
  }
  outcome.work_share = counted / count;
  return outcome;
}

}  // namespace

double SyncBytes(const LocalSteps& local, const Job& job) {
  const Layout& layout = job.layout();
  double bytes = 0;
  for (int stage = 0; stage < layout.pipeline; ++stage)
    bytes += ShardBytes(local, job, stage) * layout.ranks_per_stage() / layout.sites;
  return bytes;
}

absl::StatusOr<double> SimulateSync(const Job& job, const Site& site,
                                    const ExecutionOptions& options) {
  if (job.layout().sites == 1) return 0.0;
  const LocalSteps& local = job.strategy().local_steps;
  if (local.sync_s) return *local.sync_s;
  // The algorithm that a job pins is for its steps.
  Network network = site.network;
  network.library.algorithm = nullptr;
  ASSIGN_OR_RETURN(const sim::Outcome outcome, Execute(SyncWorkload(job), network, site.placement,
                                                       {.fold = options.fold,
                                                        .per_message = options.per_message,
                                                        .max_events = options.max_events}));
  return local.fragments * outcome.time.seconds();
}

double SyncOnLinks(const LocalSteps& local, const Job& job, const topology::SitesSpec& sites) {
  return local.sync_s.value_or(2 * SyncBytes(local, job) / sites.count /
                               sites.payload_bytes_per_s());
}

double EstimateSync(const Job& job, const Site& site) {
  const LocalSteps& local = job.strategy().local_steps;
  if (local.sync_s) return *local.sync_s;
  const topology::SitesSpec& sites = site.network.cluster.spec().sites;
  const Layout& layout = job.layout();
  const double latency_s = sites.latency.seconds();
  const double ranks = 1.0 * layout.ranks() / layout.sites;
  const double by_windows_s =
      2 * SyncBytes(local, job) / sites.count / ranks * 2 * latency_s / sites.window_bytes;
  return local.fragments * (sites.count > 2 ? 2 : 1) * latency_s +
         std::max(SyncOnLinks(local, job, sites), by_windows_s);
}

double ExposedSync(const LocalSteps& local, double sync_s, double step_s) {
  return std::max(0.0, sync_s - std::min(local.fragments * local.staleness, local.steps) * step_s);
}

absl::StatusOr<sim::Outcome> RunRound(const Strategy& strategy, const sim::Workload& workload,
                                      std::span<const sim::Rank> steady, double sync_s,
                                      StepRunner run) {
  const LocalSteps& local = strategy.local_steps;
  const bool waits_for_all = local.quorum == 0 || local.quorum == strategy.layout.sites;
  ASSIGN_OR_RETURN(sim::Outcome outcome,
                   (waits_for_all ? RunToAll : RunToQuorum)(strategy, workload, steady, run));
  const double step_s = outcome.time.seconds();
  const Duration sync =
      Duration::Seconds(ExposedSync(local, sync_s, step_s) / local.steps / outcome.work_share);
  const Duration missed = Duration::Seconds(step_s / outcome.work_share - step_s);
  outcome.activity_s[Index(sim::Activity::kSiteSync)] += sync.seconds();
  outcome.activity_s[Index(sim::Activity::kStraggler)] += missed.seconds();
  outcome.critical_path_comm += sync;
  outcome.time += sync + missed;
  if (!outcome.time.never()) return outcome;
  return BadInput("job.local_steps",
                  "the mean step would take more than 53 days. Check the units of cluster.sites.");
}

}  // namespace goodputsim::workloads
