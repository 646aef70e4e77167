#include "scenarios/simulate/run/checkpoint_setup.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Fixed costs. Five published saves in the background stall for 0.36 to 0.78 s, whatever their size
// (PyTorch DCP, DLRover, ByteCheckpoint). This is their median.
constexpr double kFixedStallSeconds = 0.5;
// The quickest published save to storage takes 8.59 s, and the quickest load 12 s (ByteCheckpoint,
// arXiv 2407.20143). No source separates the fixed part of either.
constexpr double kFixedStorageSeconds = 8;
// Gemini (SOSP 2023) saves to and loads from peers in under 3 s, of which the bytes take about 2.
constexpr double kFixedPeerSeconds = 1;

// Each checkpoint that is kept for good is simulated on its own.
constexpr double kMostLastingCheckpoints = 10'000;

// How long a checkpoint takes to pass through each of the things in its way.
struct TransferSeconds {
  double host_link = 0;
  double nics = 0;
  double storage_write = 0;
  double storage_read = 0;
};

std::optional<TransferSeconds> TransferSecondsOf(const schema::Scenario& scenario,
                                                 const JobFigures& job) {
  workloads::CheckpointBytes bytes = job.checkpoint_bytes;
  if (scenario.checkpoint().has_size()) {
    const double size = scenario.checkpoint().size();
    bytes = {size, size / static_cast<double>(job.ranks), size / static_cast<double>(job.nodes)};
  } else if (bytes.total == 0) {
    return std::nullopt;
  }
  const schema::Cluster& cluster = scenario.cluster();
  return TransferSeconds{
      .host_link = bytes.fullest_rank / cluster.accelerator().host_bandwidth(),
      .nics = bytes.fullest_node /
              (static_cast<double>(cluster.nic().count()) * cluster.nic().bandwidth()),
      .storage_write =
          bytes.total / std::min(cluster.storage().write_bandwidth(), job.storage_bytes_per_s),
      .storage_read =
          bytes.total / std::min(cluster.storage().read_bandwidth(), job.storage_bytes_per_s)};
}

// `Tier` is the section itself or one of its further tiers, which have the same keys.
template <typename Tier>
absl::Status SetLoad(const std::string& key, const Tier& tier, const schema::Recovery& recovery,
                     const std::optional<TransferSeconds>& transfer, double write_s,
                     sim::TierPolicy& policy) {
  if (tier.has_fixed_load() && (!transfer || (recovery.has_load() && !policy.in_memory()))) {
    return BadInput(key + ".fixed_load", "it adds to a load that follows from the size. ",
                    transfer ? "Remove it, or recovery.load." : "Give checkpoint.size, or load.");
  }
  double load_s = write_s;
  if (transfer) {
    // A lost shard is rebuilt from as many others as there are data shards.
    const double nics_s = transfer->nics * policy.data_shards;
    const double fixed_s = policy.in_memory() ? kFixedPeerSeconds : kFixedStorageSeconds;
    load_s =
        (tier.has_fixed_load() ? tier.fixed_load() : fixed_s) +
        std::max({transfer->host_link, nics_s, policy.in_memory() ? 0 : transfer->storage_read});
  }
  // recovery.load is the time from storage, which memory is not slower than.
  if (recovery.has_load())
    load_s = policy.in_memory() ? std::min(load_s, recovery.load()) : recovery.load();
  policy.load = RunDuration::Seconds(tier.has_load() ? tier.load() : load_s);
  return absl::OkStatus();
}

template <typename Tier>
absl::Status SetTimes(const std::string& key, const Tier& tier, const schema::Recovery& recovery,
                      const std::optional<TransferSeconds>& transfer, bool ever_writes,
                      double write_slowdown, TierSetup& setup) {
  sim::TierPolicy& policy = setup.policy;
  const bool blocking = Is(tier.mode(), CheckpointMode::kBlocking);
  if (!transfer && ever_writes && !(tier.has_write_time() && (blocking || tier.has_stall()))) {
    return BadInput(key + (tier.has_write_time() ? ".stall" : ".write_time"),
                    "the job has no model to size a checkpoint by. Give this time, such as ",
                    tier.has_write_time() ? "5 s" : "2 min", ", or checkpoint.size.",
                    ReliesOnLiveReplicas(recovery)
                        ? " To rely on live replicas alone, set the interval to never."
                        : "");
  }
  double write_s = tier.write_time();
  double stall_s = tier.stall();
  double default_write_s = 0;
  double default_stall_s = 0;
  if (transfer && !tier.has_write_time()) {
    if (!tier.has_fixed_write())
      default_write_s = policy.in_memory() ? kFixedPeerSeconds : kFixedStorageSeconds;
    // A node sends its state to each peer that holds a copy or a parity shard.
    write_s = default_write_s + tier.fixed_write() +
              (policy.in_memory()
                   ? transfer->nics * (policy.copies - policy.data_shards)
                   : std::max({transfer->host_link, transfer->nics, transfer->storage_write}));
  }
  if (transfer && !tier.has_stall() && !blocking) {
    if (!tier.has_fixed_stall()) default_stall_s = kFixedStallSeconds;
    stall_s = default_stall_s + tier.fixed_stall() + transfer->host_link;
  }
  const double more_stall_s = tier.has_first_stall() ? tier.first_stall() - stall_s : 0;
  const double more_write_s = tier.has_first_write_time() ? tier.first_write_time() - write_s : 0;
  if (more_stall_s < 0 || more_write_s < 0) {
    return BadInput(key + (more_stall_s < 0 ? ".first_stall" : ".first_write_time"),
                    "the first save is no quicker than the others, which take ",
                    FormatSeconds(more_stall_s < 0 ? stall_s : write_s), ". Give at least that.");
  }
  // The share of a write's time that training loses.
  const double slowdown = tier.has_slowdown()  ? tier.slowdown()
                          : policy.in_memory() ? 1
                                               : write_slowdown;
  // The fabric is busy only while bytes move.
  const double moving = tier.has_slowdown() || write_s == 0
                            ? 1
                            : 1 - (default_write_s + tier.fixed_write()) / write_s;
  const double lost = blocking ? 1 : (1 - 1 / slowdown) * std::max(0.0, moving);
  policy.stall = RunDuration::Seconds(stall_s + lost * write_s);
  policy.background = RunDuration::Seconds((1 - lost) * write_s);
  policy.first_stall = RunDuration::Seconds(more_stall_s + lost * more_write_s);
  policy.first_background = RunDuration::Seconds((1 - lost) * more_write_s);
  setup.slowed_s = blocking ? 0 : lost * write_s;
  setup.default_stall_s = default_stall_s + lost * default_write_s;
  return SetLoad(key, tier, recovery, transfer, write_s, policy);
}

template <typename Tier>
absl::StatusOr<TierSetup> SetUpTier(const std::string& key, const Tier& tier,
                                    const schema::Scenario& scenario, const JobFigures& job,
                                    const std::optional<TransferSeconds>& transfer) {
  TierSetup setup = {tier.has_name() ? tier.name() : tier.mode(),
                     ChoiceOf<CheckpointMode>(tier.mode()),
                     {.name = "fixed"},
                     {}};
  sim::TierPolicy& policy = setup.policy;
  if (const sim::CheckpointPolicy* named = sim::FindCheckpointPolicy(tier.interval())) {
    setup.rule = *named;
  } else {
    const absl::StatusOr<double> seconds = ParseQuantity(tier.interval(), schema::TIME);
    if (!seconds.ok()) return BadInput(key + ".interval", seconds.status().message());
    policy.interval_s = *seconds;
    setup.is_fixed = true;
  }
  policy.adapt = setup.rule.adapt;
  policy.on_notice = tier.has_on_notice() ? tier.on_notice() : setup.rule.saves_on_notice;
  if (Is(tier.mode(), CheckpointMode::kPeerMemory)) {
    const int64_t wanted = tier.has_copies() ? tier.copies() : 2;
    policy.copies = static_cast<int>(std::min(wanted, job.nodes));
    setup.lacks_peers = wanted > job.nodes;
    policy.adjacent_peers = Is(tier.peers(), Peers::kAdjacent);
    policy.keep = 1;
  }
  if (tier.has_data_shards()) {
    policy.data_shards = static_cast<int>(tier.data_shards());
    policy.copies = policy.data_shards + static_cast<int>(tier.parity_shards());
    if (policy.copies > job.nodes) {
      return BadInput(key + ".data_shards", "each of the ", policy.copies,
                      " shards needs a node, and the job has ", job.nodes, ". Use fewer.");
    }
  }
  if (tier.has_keep()) policy.keep = tier.keep();
  if (tier.has_keep_every()) {
    if (job.work_s / tier.keep_every() > kMostLastingCheckpoints) {
      return BadInput(
          key + ".keep_every", "more than ", FormatCount(std::llround(kMostLastingCheckpoints)),
          " checkpoints would stay for good. Use more than ",
          FormatSeconds(job.work_s / kMostLastingCheckpoints), ", or remove it and keep.");
    }
    policy.keep_every = std::max<int64_t>(1, std::llround(tier.keep_every() / job.step_s));
  }
  const schema::Failures& failures = scenario.failures();
  const bool can_fail =
      !failures.sources().empty() || HasTrace(failures) || failures.has_assumed_mtbf();
  const bool ever_writes =
      setup.is_fixed || (can_fail && (setup.rule.interval_seconds != nullptr || policy.on_notice));
  RETURN_IF_ERROR(
      SetTimes(key, tier, scenario.recovery(), transfer, ever_writes, job.write_slowdown, setup));
  return setup;
}

}  // namespace

absl::StatusOr<std::vector<TierSetup>> SetUpTiers(const schema::Scenario& scenario,
                                                  const JobFigures& job,
                                                  const FailureRates& rates) {
  const schema::Checkpoint& checkpoint = scenario.checkpoint();
  const std::optional<TransferSeconds> transfer = TransferSecondsOf(scenario, job);
  std::vector<TierSetup> tiers;
  ASSIGN_OR_RETURN(tiers.emplace_back(),
                   SetUpTier("checkpoint", checkpoint, scenario, job, transfer));
  for (int i = 0; i < checkpoint.tiers_size(); ++i) {
    ASSIGN_OR_RETURN(tiers.emplace_back(), SetUpTier(absl::StrCat("checkpoint.tiers[", i, "]"),
                                                     checkpoint.tiers(i), scenario, job, transfer));
  }
  const bool has_memory = std::any_of(tiers.begin(), tiers.end(), [](const TierSetup& tier) {
    return tier.policy.in_memory() && (tier.is_fixed || tier.rule.interval_seconds != nullptr);
  });
  const schema::Failures& failures = scenario.failures();
  for (TierSetup& tier : tiers) {
    if (tier.rule.interval_seconds == nullptr) continue;
    sim::CheckpointProblem problem = {.mtbf_s = failures.has_assumed_mtbf()
                                                    ? failures.assumed_mtbf()
                                                    : rates.FallbackMtbfSeconds(),
                                      .write_s = tier.policy.stall.seconds()};
    // Storage behind memory is needed only when memory is lost.
    if (has_memory && !tier.policy.in_memory()) {
      problem.mtbf_s = std::max(problem.mtbf_s, rates.memory_mtbf_s.value_or(0));
    }
    tier.policy.interval_s = tier.rule.interval_seconds(problem);
  }
  return tiers;
}

double PeerCopySeconds(const schema::Scenario& scenario, const JobFigures& job, int replicas,
                       Warnings& warnings) {
  const schema::Recovery& recovery = scenario.recovery();
  if (recovery.has_peer_copy()) return recovery.peer_copy();
  if (job.round_s > 0) {
    // On average a site loses half a round of its own steps, and waits another half to rejoin.
    const schema::Sites& sites = scenario.cluster().sites();
    const double copy_s =
        CheckpointSizeBytes(scenario, job) / static_cast<double>(sites.count()) / sites.bandwidth();
    return kFixedPeerSeconds + std::max(copy_s, job.sync_s) + job.round_s;
  }
  const std::optional<TransferSeconds> transfer = TransferSecondsOf(scenario, job);
  if (recovery.has_load() && recovery.load() <= kFixedPeerSeconds) return recovery.load();
  if (!transfer) {
    warnings.push_back(absl::StrCat(
        "The size of the job's state is unknown, so the copy from a live replica takes only its "
        "fixed ",
        FormatSeconds(kFixedPeerSeconds), ". Give recovery.peer_copy or checkpoint.size."));
    return kFixedPeerSeconds;
  }
  // A size that is given is spread over all nodes, but one replica's nodes take all of it.
  const double seconds =
      kFixedPeerSeconds + transfer->nics * (scenario.checkpoint().has_size() ? replicas : 1);
  return recovery.has_load() ? std::min(seconds, recovery.load()) : seconds;
}

double CheckpointSizeBytes(const schema::Scenario& scenario, const JobFigures& job) {
  return scenario.checkpoint().has_size() ? scenario.checkpoint().size()
                                          : job.checkpoint_bytes.total;
}

sim::CheckpointProblem ProblemOf(const sim::TierPolicy& policy, const schema::Recovery& recovery,
                                 const FailureRates& rates) {
  return {.mtbf_s = rates.mtbf_s,
          .write_s = policy.stall.seconds(),
          .recovery_s = rates.detection_s + recovery.restart() + policy.load.seconds() +
                        recovery.warmup() + policy.background.seconds()};
}

}  // namespace goodputsim::scenarios
