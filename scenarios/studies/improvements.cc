#include "scenarios/studies/improvements.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/cost_format.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/step/job_kind.h"
#include "sim/base/format.h"
#include "topology/cluster/placement.h"

namespace goodputsim::scenarios {
namespace {

Improvement DoubledBandwidth(const std::string& path, double bytes_per_s) {
  Improvement improvement = {.change = absl::StrCat(FormatBandwidth(bytes_per_s), " to ",
                                                    FormatBandwidth(2 * bytes_per_s)),
                             .changes_step = true};
  improvement.Set(path, 2 * bytes_per_s, schema::BANDWIDTH);
  return improvement;
}

Improvement FasterNics(const schema::Scenario& scenario) {
  const double bandwidth = scenario.cluster().nic().bandwidth();
  Improvement improvement = DoubledBandwidth("cluster.nic.bandwidth", bandwidth);
  improvement.change = absl::StrCat(WriteQuantity(bandwidth, schema::BANDWIDTH), " to ",
                                    improvement.settings[0].value);
  return improvement;
}

Improvement FasterScaleUp(const schema::Scenario& scenario) {
  return DoubledBandwidth("cluster.scale_up.bandwidth", scenario.cluster().scale_up().bandwidth());
}

Improvement NoOversubscription(const schema::Scenario& scenario) {
  double ratio = 1;
  for (const double tier : scenario.cluster().fabric().oversubscription())
    ratio *= std::max(1.0, tier);
  if (ratio == 1) return {"The fabric is not oversubscribed."};
  return {absl::StrCat(ratio, ":1 to 1:1"),
          {{"cluster.fabric.oversubscription", "1", "--levers"}},
          true};
}

Improvement FasterStorage(const schema::Scenario& scenario) {
  const schema::Storage& storage = scenario.cluster().storage();
  const bool feeds_input = scenario.job().has_input();
  if (!HasRun(scenario) && !feeds_input) return {"A single step does not use storage."};
  Improvement improvement =
      DoubledBandwidth("cluster.storage.write_bandwidth", storage.write_bandwidth());
  improvement.changes_step = feeds_input;
  improvement.Set("cluster.storage.read_bandwidth", 2 * storage.read_bandwidth(),
                  schema::BANDWIDTH);
  if (feeds_input) {
    improvement.Set("job.input.bandwidth", 2 * scenario.job().input().bandwidth(),
                    schema::BANDWIDTH);
  }
  // Times that the scenario gives outright do not follow the bandwidth.
  const auto halve_times = [&](const std::string& key, const auto& tier) {
    if (Is(tier.mode(), CheckpointMode::kPeerMemory)) return;
    if (tier.has_write_time()) {
      improvement.Set(key + ".write_time", tier.write_time() / 2, schema::TIME);
      improvement.change = absl::StrCat("writes of ", FormatSeconds(tier.write_time()), " to ",
                                        FormatSeconds(tier.write_time() / 2));
    }
    if (tier.has_first_write_time()) {
      // What the first write takes beyond the others is planning, which stays.
      improvement.Set(
          key + ".first_write_time",
          std::max(tier.first_write_time() / 2, tier.first_write_time() - tier.write_time() / 2),
          schema::TIME);
    }
    if (tier.has_load()) improvement.Set(key + ".load", tier.load() / 2, schema::TIME);
  };
  halve_times("checkpoint", scenario.checkpoint());
  for (int i = 0; i < scenario.checkpoint().tiers_size(); ++i) {
    halve_times(absl::StrCat("checkpoint.tiers[", i, "]"), scenario.checkpoint().tiers(i));
  }
  if (scenario.recovery().has_load()) {
    improvement.Set("recovery.load", scenario.recovery().load() / 2, schema::TIME);
  }
  return improvement;
}

Improvement FewerFailures(const schema::Scenario& scenario) {
  const schema::Failures& failures = scenario.failures();
  if (failures.has_trace() || failures.has_example_trace()) {
    return {"The failures are those of a trace."};
  }
  if (failures.sources().empty())
    return {failures.incidents().empty() ? "Nothing fails." : "The failures are stated incidents."};
  Improvement improvement = {"halved"};
  for (int i = 0; i < failures.sources_size(); ++i) {
    const schema::FailureSource& source = failures.sources(i);
    const std::string key = absl::StrCat("failures.sources[", i, "].");
    if (source.has_mttf()) improvement.Set(key + "mttf", 2 * source.mttf(), schema::TIME);
    if (source.has_fit()) improvement.Set(key + "fit", source.fit() / 2, schema::PLAIN);
    if (source.has_per_1000_node_days()) {
      improvement.Set(key + "per_1000_node_days", source.per_1000_node_days() / 2, schema::PLAIN);
    }
  }
  if (failures.has_assumed_mtbf()) {
    improvement.Set("failures.assumed_mtbf", 2 * failures.assumed_mtbf(), schema::TIME);
  }
  return improvement;
}

Improvement FasterRestart(const schema::Scenario& scenario) {
  if (!scenario.has_failures()) return {"Nothing fails."};
  const double restart_s = scenario.recovery().restart();
  if (restart_s == 0) return {"A restart takes no time."};
  Improvement improvement = {
      absl::StrCat(FormatSeconds(restart_s), " to ", FormatSeconds(restart_s / 2))};
  improvement.Set("recovery.restart", restart_s / 2, schema::TIME);
  if (scenario.recovery().has_in_process()) {
    improvement.Set("recovery.in_process.restart", scenario.recovery().in_process().restart() / 2,
                    schema::TIME);
  }
  for (int i = 0; i < scenario.recovery().causes_size(); ++i) {
    const schema::CauseRecovery& cause = scenario.recovery().causes(i);
    if (!cause.has_restart()) continue;
    improvement.Set(absl::StrCat("recovery.causes[", i, "].restart"), cause.restart() / 2,
                    schema::TIME);
  }
  return improvement;
}

Improvement AsynchronousCheckpoints(const schema::Scenario& scenario) {
  const schema::Checkpoint& checkpoint = scenario.checkpoint();
  if (!Is(checkpoint.mode(), CheckpointMode::kBlocking))
    return {"They are written in the background already."};
  if (!KindOf(scenario.job()).derived && !checkpoint.has_size()) {
    return {"Their stall is unknown without a model or checkpoint.size."};
  }
  return {"blocking to async", {{"checkpoint.mode", WordFor(CheckpointMode::kAsync), "--levers"}}};
}

// With fewer replicas, if alignment strands accelerators.
Improvement AlignedGroups(const Resolved& resolved, const SimulatedStep& step) {
  const schema::PlacementResult& placement = step.placement;
  const workloads::Layout& layout = step.prepared.job().layout();
  if (placement.crossing_tensor_groups() + placement.crossing_expert_groups() == 0) return {};
  if (layout.GroupSpan() > topology::LargestDomain(step.prepared.cluster())) return {};
  Improvement improvement = {absl::StrCat(placement.kind(), " to aligned"),
                             {{"cluster.placement", "null", "--levers"},
                              {"cluster.placement", WordFor(PlacementKind::kAligned), "--levers"}},
                             true};
  if (layout.ranks() <= topology::RoomFor(step.prepared.cluster(), layout.GroupSpan()).ranks)
    return improvement;
  if (!resolved.phases.empty()) return {"It would change the batch of every phase."};
  improvement.change += ", on fewer replicas with a smaller batch";
  improvement.settings.push_back({"job.parallelism.data", "null", "--levers"});
  improvement.Set("job.microbatches", step.prepared.job().strategy().microbatches, schema::PLAIN);
  return improvement;
}

Improvement NoPowerLimit(const schema::Scenario& scenario) {
  const schema::Cluster& cluster = scenario.cluster();
  if (UnderPowerLimit(cluster, cluster.accelerator()).speed == 1) return {};
  return {absl::StrCat(FormatPower(cluster.power_limit()), " to none"),
          {{"cluster.power_limit", "null", "--levers"}},
          true};
}

Improvement NarrowDispatch(const schema::Scenario& scenario) {
  const schema::Job& job = scenario.job();
  if (job.parallelism().expert() == 1 || job.routing().has_dispatch_precision()) return {};
  return {"16 bits to fp8", {{"job.routing.dispatch_precision", "fp8", "--levers"}}, true};
}

Improvement FasterHostLink(const schema::Scenario& scenario) {
  if (scenario.job().offload().empty()) return {};
  return DoubledBandwidth("cluster.accelerator.host_bandwidth",
                          scenario.cluster().accelerator().host_bandwidth());
}

Improvement FasterSiteLinks(const schema::Scenario& scenario) {
  const schema::Sites& sites = scenario.cluster().sites();
  if (sites.count() < 2) return {};
  return DoubledBandwidth("cluster.sites.bandwidth", sites.bandwidth());
}

Improvement MoreStreams(const schema::Scenario& scenario) {
  const schema::Sites& sites = scenario.cluster().sites();
  if (sites.count() < 2) return {};
  Improvement improvement = {.change = absl::StrCat(sites.streams(), " to ", 2 * sites.streams()),
                             .changes_step = true};
  improvement.Set("cluster.sites.streams", 2 * static_cast<double>(sites.streams()), schema::PLAIN);
  return improvement;
}

Improvement RecoveryByReplica(const schema::Scenario& scenario) {
  const schema::Parallelism& degrees = scenario.job().parallelism();
  const bool has_copies =
      scenario.recovery().has_replicas() ||
      (KindOf(scenario.job()).derived && degrees.data() > 1 &&
       (degrees.zero() == 0 ||
        (degrees.has_shard_group() && degrees.shard_group() < degrees.context() * degrees.data())));
  if (!HasRun(scenario) || !scenario.has_failures() || !has_copies ||
      RecoversByReplica(scenario.recovery())) {
    return {};
  }
  return {"job to replica", {{"recovery.scope", WordFor(RecoveryScope::kReplica), "--levers"}}};
}

Improvement Quarantine(const schema::Scenario& scenario) {
  if (!HasRun(scenario) || !scenario.failures().has_lemons() ||
      scenario.recovery().has_quarantine()) {
    return {};
  }
  return {"after 2 failures, for a day",
          {{"recovery.quarantine", "{after: 2, duration: 1 d}", "--levers"}}};
}

template <Improvement (*kImprove)(const schema::Scenario&)>
Improvement OfScenario(const Resolved& resolved, const SimulatedStep& /*step*/) {
  return kImprove(resolved.scenario);
}

constexpr LeverKind kLeverKinds[] = {
    {"NIC bandwidth", OfScenario<FasterNics>, false},
    {"oversubscription", OfScenario<NoOversubscription>, false},
    {"scale-up bandwidth", OfScenario<FasterScaleUp>, false},
    {"storage", OfScenario<FasterStorage>, false},
    {"failure rate", OfScenario<FewerFailures>, true},
    {"restart time", OfScenario<FasterRestart>, true},
    {"asynchronous checkpoints", OfScenario<AsynchronousCheckpoints>, true},
    {"aligned placement", AlignedGroups, false},
    {"power limit", OfScenario<NoPowerLimit>, false},
    {"FP8 dispatch", OfScenario<NarrowDispatch>, false},
    {"host link", OfScenario<FasterHostLink>, false},
    {"link between sites", OfScenario<FasterSiteLinks>, false},
    {"streams between sites", OfScenario<MoreStreams>, false},
    {"recovery by replica", OfScenario<RecoveryByReplica>, false},
    {"quarantine", OfScenario<Quarantine>, false},
};

}  // namespace

std::span<const LeverKind> LeverKinds() { return kLeverKinds; }

}  // namespace goodputsim::scenarios
