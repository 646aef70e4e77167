#include "scenarios/simulate/run/resolve_run.h"

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/document.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/check_recovery.h"
#include "scenarios/simulate/run/fault_process.h"
#include "scenarios/simulate/run/incidents.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/checkpoints/checkpoint_policy.h"

namespace goodputsim::scenarios {
namespace {

constexpr int kMaxSources = 200;

// A key that belongs to another effect would be ignored, so it is an error.
absl::Status CheckEffectKeys(const std::string& key, const schema::FailureSource& source,
                             Component component, sim::Effect effect) {
  using sim::Effect;
  const std::tuple<const char*, bool, bool, const char*> keys[] = {
      {"slowdown", source.has_slowdown(), effect == Effect::kSlow, "slow"},
      {"episode", source.has_episode(), effect == Effect::kSlow, "slow"},
      {"episode_gap", source.has_episode_gap(), effect == Effect::kSlow, "slow"},
      {"down_share", source.has_down_share(), effect == Effect::kFlap, "flap"},
      {"evict_after", source.has_evict_after(), sim::Degrades(effect), "slow, link_down or flap"},
      {"timeout", source.has_timeout(), effect == Effect::kHang, "hang"},
      {"found_after", source.has_found_after(), effect == Effect::kCorruption, "corruption"},
      {"notice", source.has_notice(), sim::IsAnnounced(effect), "maintenance or preemption"}};
  for (const auto& [name, given, applies, effects] : keys) {
    if (!given || applies) continue;
    return BadInput(key + "." + name, "it has no meaning for the effect ", source.effect(),
                    ". Set effect to ", effects, ", or remove it.");
  }
  if (effect == Effect::kSlow && !source.has_slowdown()) {
    return BadInput(key + ".slowdown", "a slow part needs it, such as 1.5.");
  }
  if (source.has_episode() != source.has_episode_gap()) {
    return BadInput(
        key + (source.has_episode() ? ".episode_gap" : ".episode"),
        "episodes need both a length and a gap, such as episode: 10 min and episode_gap: 1 h.");
  }
  if ((effect == Effect::kLinkDown || effect == Effect::kFlap) && !CarriesTraffic(component)) {
    return BadInput(key + ".component", "the effect ", source.effect(),
                    " needs the component nic, link or switch.");
  }
  if (source.has_evict_after() && !IsInNode(component) && component != Component::kLink) {
    return BadInput(key + ".evict_after", "swapping a node does not rid the job of a ",
                    source.component(), ". Remove it.");
  }
  if (sim::Degrades(effect) && source.repair() == 0 && !source.has_evict_after()) {
    return BadInput(key + ".repair", "say how long the part stays so, or set evict_after.");
  }
  return absl::OkStatus();
}

absl::Status ResolveSource(const std::string& key, schema::FailureSource& source) {
  const Component component = ChoiceOf<Component>(source.component());
  const sim::Effect effect = ChoiceOf<sim::Effect>(source.effect());
  if (source.name().empty()) source.set_name(source.component());
  if (source.rate_case() == schema::FailureSource::RATE_NOT_SET) {
    return BadInput(key, "say how often it fails, with mttf, fit or per_1000_node_days.");
  }
  if (source.has_per_node() && !IsInNode(component)) {
    return BadInput(key + ".per_node", "a ", source.component(), " is not in a node. Remove it.");
  }
  if (source.has_tier() && component != Component::kLink && component != Component::kSwitch) {
    return BadInput(key + ".tier", "only links and switches have tiers. Remove it.");
  }
  RETURN_IF_ERROR(CheckDistributionShape(key + ".shape", source.distribution(), source.has_shape(),
                                         source.shape()));
  if (source.has_fleet_shape() &&
      (!Is(source.distribution(), Distribution::kExponential) || source.new_hardware())) {
    return BadInput(key + ".fleet_shape",
                    "it takes the place of the parts' own lifetimes. Remove it, or distribution "
                    "and new_hardware.");
  }
  if (source.has_repair() && !source.has_repair_distribution()) {
    source.set_repair_distribution(WordFor(
        effect == sim::Effect::kMaintenance ? Distribution::kFixed : Distribution::kExponential));
  }
  if (!source.has_repair() && (source.has_repair_distribution() || source.has_repair_shape())) {
    return BadInput(key + ".repair",
                    "a distribution of repair times needs their mean, such as 1 d.");
  }
  RETURN_IF_ERROR(CheckDistributionShape(key + ".repair_shape", source.repair_distribution(),
                                         source.has_repair_shape(), source.repair_shape()));
  const schema::BurstSizes& bursts = source.burst_sizes();
  if (source.has_burst_sizes() &&
      (bursts.sizes().empty() || bursts.sizes_size() != bursts.weights_size())) {
    return BadInput(key + ".burst_sizes", "give one weight for each size, such as ",
                    "{sizes: [1, 4], weights: [9, 1]}.");
  }
  if (source.burst_adjacent() && source.bursts_case() == schema::FailureSource::BURSTS_NOT_SET) {
    return BadInput(key + ".burst_adjacent", "there are no bursts. Set burst, or remove it.");
  }
  return CheckEffectKeys(key, source, component, effect);
}

absl::Status ResolveFailures(schema::Failures& failures, Warnings& warnings) {
  if (failures.sources_size() > kMaxSources) {
    return BadInput("failures.sources", "there are more than ", kMaxSources,
                    ". Merge the rare ones.");
  }
  for (int i = 0; i < failures.sources_size(); ++i) {
    RETURN_IF_ERROR(
        ResolveSource(absl::StrCat("failures.sources[", i, "]"), *failures.mutable_sources(i)));
  }
  for (int i = 0; i < failures.map_size(); ++i) {
    if (failures.map(i).match_case() != schema::TraceRule::MATCH_NOT_SET) continue;
    return BadInput(absl::StrCat("failures.map[", i, "]"), "name a state, reason, xid or sxid.");
  }
  if (HasTrace(failures)) return absl::OkStatus();
  if (const std::vector<std::string> keys = TraceKeysIn(failures); !keys.empty()) {
    return BadInput("failures." + keys.front(),
                    "it applies to a trace. Set failures.trace, or remove it.");
  }
  return CheckSchedules(failures, warnings);
}

// A key that would be ignored is an error.
template <typename Tier>
absl::Status CheckTierKeys(const std::string& key, const Tier& tier) {
  const bool blocks = Is(tier.mode(), CheckpointMode::kBlocking);
  const bool in_memory = Is(tier.mode(), CheckpointMode::kPeerMemory);
  const bool coded = tier.has_data_shards() || tier.has_parity_shards();
  constexpr char kBlocks[] =
      "a blocking checkpoint stalls for its whole write_time. Set mode to async, or remove it.";
  constexpr char kNeedsMemory[] =
      "it applies to checkpoints in memory. Set mode to peer_memory, or remove it.";
  constexpr char kNeedsBoth[] =
      "an erasure code needs both data_shards and parity_shards, such as 2 and 2.";
  const std::tuple<const char*, bool, const char*> mistakes[] = {
      {"stall", blocks && tier.has_stall(), kBlocks},
      {"fixed_stall", blocks && tier.has_fixed_stall(), kBlocks},
      {"first_stall", blocks && tier.has_first_stall(), kBlocks},
      {"slowdown", blocks && tier.has_slowdown(), kBlocks},
      {"copies", !in_memory && tier.has_copies(), kNeedsMemory},
      {"peers", !in_memory && tier.has_peers(), kNeedsMemory},
      {tier.has_data_shards() ? "data_shards" : "parity_shards", !in_memory && coded, kNeedsMemory},
      {"data_shards", coded && !tier.has_data_shards(), kNeedsBoth},
      {"parity_shards", coded && !tier.has_parity_shards(), kNeedsBoth},
      {"copies", coded && tier.has_copies(),
       "an erasure code takes the place of copies. Remove it, or the shards."},
      {"fixed_stall", tier.has_fixed_stall() && tier.has_stall(),
       "stall is the whole pause, with its fixed cost. Remove one of them."},
      {"fixed_write", tier.has_fixed_write() && tier.has_write_time(),
       "write_time is the whole write, with its fixed cost. Remove one of them."},
      {"fixed_load", tier.has_fixed_load() && tier.has_load(),
       "load is the whole time to restore, with its fixed cost. Remove one of them."},
      {"keep_every", tier.has_keep_every() && in_memory,
       "memory keeps nothing for good. Move it to a tier in storage."},
      {"keep_every", tier.has_keep_every() && !tier.has_keep(),
       "all checkpoints are kept anyway. Set keep, such as 3, or remove it."}};
  for (const auto& [name, made, message] : mistakes) {
    if (made) return BadInput(key + "." + name, message);
  }
  return absl::OkStatus();
}

template <typename Tier>
absl::Status ResolveTier(const std::string& key, Tier& tier) {
  const bool has_peers =
      tier.has_copies() || tier.has_peers() || tier.has_data_shards() || tier.has_parity_shards();
  const bool stalls = tier.has_stall() || tier.has_fixed_stall();
  using enum CheckpointMode;
  if (!tier.has_mode())
    tier.set_mode(WordFor(has_peers ? kPeerMemory : stalls ? kAsync : kBlocking));
  RETURN_IF_ERROR(CheckTierKeys(key, tier));
  const sim::CheckpointPolicy* rule = sim::FindCheckpointPolicy(tier.interval());
  if (rule != nullptr && rule->saves_only_on_notice() && tier.has_on_notice() &&
      !tier.on_notice()) {
    return BadInput(key + ".on_notice",
                    "with the interval on_notice nothing would be saved. Remove it.");
  }
  return absl::OkStatus();
}

absl::Status ResolveCheckpoint(const std::string& key, schema::Checkpoint& checkpoint) {
  if (checkpoint.tiers_size() >= sim::kMaxTiers) {
    return BadInput(key + ".tiers", "at most ", sim::kMaxTiers - 1, " tiers can follow the first.");
  }
  RETURN_IF_ERROR(ResolveTier(key, checkpoint));
  for (int i = 0; i < checkpoint.tiers_size(); ++i) {
    RETURN_IF_ERROR(
        ResolveTier(absl::StrCat(key, ".tiers[", i, "]"), *checkpoint.mutable_tiers(i)));
  }
  return absl::OkStatus();
}

absl::Status ResolvePolicies(schema::Scenario& scenario, Warnings& warnings) {
  std::set<std::string> names;
  for (int i = 0; i < scenario.policies_size(); ++i) {
    schema::Policy& policy = *scenario.mutable_policies(i);
    const std::string key = absl::StrCat("policies[", i, "]");
    if (!names.insert(policy.name()).second) {
      return BadInput(key + ".name", "another policy has this name. Give each its own.");
    }
    if (policy.has_checkpoint()) {
      RETURN_IF_ERROR(ResolveCheckpoint(key + ".checkpoint", *policy.mutable_checkpoint()));
    }
    if (policy.has_recovery()) {
      RETURN_IF_ERROR(CheckRecovery(key + ".recovery", policy.recovery(), scenario, warnings));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDistributionShape(const std::string& key, const std::string& family,
                                    bool has_shape, double shape) {
  const bool takes_shape =
      Is(family, Distribution::kWeibull) || Is(family, Distribution::kLognormal);
  if (takes_shape && !has_shape) {
    return BadInput(key, "a ", family, " distribution needs it, such as ",
                    Is(family, Distribution::kWeibull) ? "0.7." : "1.5 for sigma.");
  }
  if (!takes_shape && has_shape) {
    return BadInput(key, "the ", family,
                    " distribution has no shape. Choose weibull or lognormal.");
  }
  if (Is(family, Distribution::kLognormal) && shape > 4) {
    return BadInput(key,
                    "with a sigma above 4 the mean rests on draws that never occur. Use less.");
  }
  return absl::OkStatus();
}

bool HasRun(const schema::Scenario& scenario) {
  return scenario.job().length_case() != schema::Job::LENGTH_NOT_SET;
}

absl::Status ResolveRun(schema::Scenario& scenario, Warnings& warnings) {
  if (HasRun(scenario)) {
    RETURN_IF_ERROR(Complete(*scenario.mutable_checkpoint(), Places()));
    RETURN_IF_ERROR(Complete(*scenario.mutable_recovery(), Places()));
  } else if (scenario.has_job() && (scenario.has_failures() || scenario.has_checkpoint() ||
                                    scenario.has_recovery() || !scenario.policies().empty())) {
    warnings.push_back(
        "Failures, checkpoints and recovery have no effect on a single step. Give job.tokens, "
        "job.steps or job.duration to simulate a run.");
  }
  if (scenario.job().has_start_date() && !HasRun(scenario)) {
    warnings.push_back("job.start_date has no effect on a single step.");
  }
  RETURN_IF_ERROR(CheckIncidents(scenario));
  if (scenario.has_failures())
    RETURN_IF_ERROR(ResolveFailures(*scenario.mutable_failures(), warnings));
  if (scenario.has_checkpoint()) {
    RETURN_IF_ERROR(ResolveCheckpoint("checkpoint", *scenario.mutable_checkpoint()));
  }
  RETURN_IF_ERROR(CheckRecovery("recovery", scenario.recovery(), scenario, warnings));
  return ResolvePolicies(scenario, warnings);
}

}  // namespace goodputsim::scenarios
