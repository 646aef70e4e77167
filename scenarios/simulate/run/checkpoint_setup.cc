#include "scenarios/simulate/run/checkpoint_setup.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/schema/choices.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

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
  return TransferSeconds{.host_link = bytes.fullest_rank / cluster.accelerator().host_bandwidth(),
                         .nics = bytes.fullest_node / (static_cast<double>(cluster.nic().count()) *
                                                       cluster.nic().bandwidth()),
                         .storage_write = bytes.total / cluster.storage().write_bandwidth(),
                         .storage_read = bytes.total / cluster.storage().read_bandwidth()};
}

// `Tier` is the section itself or one of its further tiers, which have the same keys.
template <typename Tier>
absl::Status SetTimes(const std::string& key, const Tier& tier, const schema::Recovery& recovery,
                      const std::optional<TransferSeconds>& transfer, bool ever_writes,
                      sim::TierPolicy& policy) {
  const bool blocking = Is(tier.mode(), CheckpointMode::kBlocking);
  if (!transfer && ever_writes && !(tier.has_write_time() && (blocking || tier.has_stall()))) {
    return BadInput(key + (tier.has_write_time() ? ".stall" : ".write_time"),
                    "the job has no model to size a checkpoint by. Give this time, such as ",
                    tier.has_write_time() ? "5 s" : "2 min", ", or checkpoint.size.");
  }
  const TransferSeconds through = transfer.value_or(TransferSeconds());
  const double on_the_way = std::max(through.host_link, through.nics);
  const double write_s = tier.has_write_time() ? tier.write_time()
                         : policy.in_memory()  ? through.nics * (policy.copies - 1)
                                               : std::max(on_the_way, through.storage_write);
  policy.stall = RunDuration::Seconds(blocking           ? write_s
                                      : tier.has_stall() ? tier.stall()
                                                         : through.host_link);
  policy.background = RunDuration::Seconds(blocking ? 0 : write_s);

  double load_s = !transfer            ? write_s
                  : policy.in_memory() ? on_the_way
                                       : std::max(on_the_way, through.storage_read);
  // recovery.load is the time from storage, which memory is not slower than.
  if (recovery.has_load())
    load_s = policy.in_memory() ? std::min(load_s, recovery.load()) : recovery.load();
  policy.load = RunDuration::Seconds(tier.has_load() ? tier.load() : load_s);
  return absl::OkStatus();
}

template <typename Tier>
absl::StatusOr<TierSetup> SetUpTier(const std::string& key, const Tier& tier,
                                    const schema::Scenario& scenario,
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
    policy.copies = tier.has_copies() ? static_cast<int>(tier.copies()) : 2;
    policy.adjacent_peers = Is(tier.peers(), Peers::kAdjacent);
    policy.keep = 1;
  }
  if (tier.has_keep()) policy.keep = tier.keep();
  const schema::Failures& failures = scenario.failures();
  const bool can_fail =
      !failures.sources().empty() || HasTrace(failures) || failures.has_assumed_mtbf();
  const bool ever_writes =
      setup.is_fixed || (can_fail && (setup.rule.interval_seconds != nullptr || policy.on_notice));
  RETURN_IF_ERROR(SetTimes(key, tier, scenario.recovery(), transfer, ever_writes, policy));
  return setup;
}

}  // namespace

absl::StatusOr<std::vector<TierSetup>> SetUpTiers(const schema::Scenario& scenario,
                                                  const JobFigures& job,
                                                  const FailureRates& rates) {
  const schema::Checkpoint& checkpoint = scenario.checkpoint();
  const std::optional<TransferSeconds> transfer = TransferSecondsOf(scenario, job);
  std::vector<TierSetup> tiers;
  ASSIGN_OR_RETURN(tiers.emplace_back(), SetUpTier("checkpoint", checkpoint, scenario, transfer));
  for (int i = 0; i < checkpoint.tiers_size(); ++i) {
    ASSIGN_OR_RETURN(tiers.emplace_back(), SetUpTier(absl::StrCat("checkpoint.tiers[", i, "]"),
                                                     checkpoint.tiers(i), scenario, transfer));
  }
  const bool has_memory = std::any_of(tiers.begin(), tiers.end(), [](const TierSetup& tier) {
    return tier.policy.in_memory() && (tier.is_fixed || tier.rule.interval_seconds != nullptr);
  });
  const schema::Failures& failures = scenario.failures();
  for (TierSetup& tier : tiers) {
    if (tier.rule.interval_seconds == nullptr) continue;
    sim::CheckpointProblem problem = {
        .mtbf_s = failures.has_assumed_mtbf() ? failures.assumed_mtbf() : rates.mtbf_s,
        .write_s = tier.policy.stall.seconds()};
    // Storage behind memory is needed only when memory is lost.
    if (has_memory && !tier.policy.in_memory()) {
      problem.mtbf_s = std::max(problem.mtbf_s, rates.memory_mtbf_s.value_or(0));
    }
    tier.policy.interval_s = tier.rule.interval_seconds(problem);
  }
  return tiers;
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
