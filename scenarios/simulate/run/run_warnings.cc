#include "scenarios/simulate/run/run_warnings.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/job_maps.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// An assumption that moves goodput by this much decides the answer.
constexpr double kDecisiveGoodput = 0.02;
constexpr int64_t kMostIdleReplications = 20;
constexpr int kMostShrunkenLayouts = 32;

void WarnOfShrinkLimit(const PreparedRun& run, const schema::RunResult& result,
                       Warnings& warnings) {
  if (!run.shrink_limit || result.breakdown_s().waiting() == 0 ||
      result.spares().chance_of_running_out() == 0)
    return;
  const ShrinkLimit& limit = *run.shrink_limit;
  warnings.push_back(absl::StrCat(
      "The job does not shrink below ", FormatCount(limit.least_replicas), " replicas: on ",
      FormatCount(limit.too_few_replicas), " it DOES NOT FIT in memory, as it needs ",
      FormatBinaryBytes(limit.memory.peak_bytes()), " of ",
      FormatBinaryBytes(limit.memory.capacity_bytes()), ". It waits for nodes for ",
      FormatPercent(1 - result.factors().scheduling()),
      " of the time. Add spares, or save memory."));
}

// Of the sizes to which it did shrink.
void WarnOfTightShrinking(const PreparedRun& run, const sim::Ensemble& ensemble,
                          Warnings& warnings) {
  const sim::RecoveryPolicy& recovery = run.model.recovery;
  if (!recovery.shrink || !recovery.spares || !run.step.model) return;
  int64_t nodes_short = 0;
  for (const sim::RunTotals& one : ensemble.runs) {
    nodes_short = std::max<int64_t>(nodes_short, one.pool.peak_nodes_down - *recovery.spares);
  }
  if (run.model.rack_map) nodes_short *= run.model.rack_map->block_nodes;
  nodes_short = std::min<int64_t>(nodes_short, run.model.nodes - 1);
  const int replicas = run.model.replicas;
  const int multiple = run.model.replica_multiple;
  const int64_t lost = nodes_short * ((replicas + run.model.nodes - 1) / run.model.nodes);
  const int64_t least = std::max<int64_t>({multiple, recovery.min_replicas, replicas - lost});
  const int64_t layouts = (replicas - least + multiple - 1) / multiple;
  const int64_t tried = std::min<int64_t>(layouts, kMostShrunkenLayouts);
  // A job that is short of memory as it starts has a warning of its own.
  constexpr double kNoticeableGrowth = 1.01;
  double most_bytes = run.step.memory.peak_bytes();
  if (!Is(run.step.memory.verdict(), MemoryVerdict::kFits)) most_bytes *= kNoticeableGrowth;
  std::string warning;
  for (int64_t i = 0; i < tried; ++i) {
    const int64_t given_up = 1 + i * (layouts - 1) / std::max<int64_t>(1, tried - 1);
    const auto fewer = static_cast<int>(replicas - given_up * multiple);
    const schema::MemoryResult memory = MemoryOnReplicas(run.step, fewer);
    if (Is(memory.verdict(), MemoryVerdict::kFits) || memory.peak_bytes() <= most_bytes) continue;
    most_bytes = memory.peak_bytes();
    warning = absl::StrCat("Shrunk to ", FormatCount(fewer), " replicas, the job ",
                           memory.fits() ? "is TIGHT" : "DOES NOT FIT", " in memory: it needs ",
                           FormatBinaryBytes(memory.peak_bytes()), " of ",
                           FormatBinaryBytes(memory.capacity_bytes()),
                           ". The run counts on shrinking all the same. Add spares, raise "
                           "recovery.min_replicas, or save memory.");
  }
  if (!warning.empty()) warnings.push_back(warning);
}

// A job that waits for nodes hangs on this rate in proportion. A recovery does so only if a second
// fault comes within it, so those count by the square of their share.
void WarnOfIdleRate(const PreparedRun& run, const sim::Ensemble& ensemble,
                    const schema::RunResult& result, int threads, Warnings& warnings) {
  if (result.has_trace()) return;
  const double waiting = 1 - result.factors().scheduling();
  const double recovering = 1 - result.availability().mean() - waiting;
  const double absent =
      result.has_replicas()
          ? 1 - result.replicas().mean_running() / static_cast<double>(result.replicas().count())
          : 0;
  const double rate = run.model.idle_rate;
  if (rate == 1 && waiting + absent + recovering * recovering / 2 < kDecisiveGoodput) return;
  const int64_t replications = std::min(result.replications(), kMostIdleReplications);
  double here = 0;
  for (int64_t i = 0; i < replications; ++i)
    here += ensemble.runs[i].goodput() / static_cast<double>(replications);
  std::string others;
  for (const double other : {0.0, 1.0}) {
    if (other == rate) continue;
    sim::RunModel model = run.model;
    model.idle_rate = other;
    const sim::Ensemble there = sim::SimulateEnsemble(model, replications, threads);
    const double change = (there.given_up ? 0 : there.MeanGoodput()) - here;
    if (std::abs(change) < kDecisiveGoodput) continue;
    absl::StrAppend(&others, others.empty() ? "" : ", and ", "about ",
                    std::lround(100 * std::clamp(result.goodput().mean() + change, 0.0, 1.0)),
                    "% if it ", other == 0 ? "never fails" : "fails as often as busy hardware");
  }
  if (others.empty()) return;
  warnings.push_back(
      absl::StrCat("How often idle hardware fails decides this answer. It is taken to fail ",
                   rate == 1 ? "as often as" : "at " + FormatPercent(rate) + " of the rate of",
                   " busy hardware. Goodput would be ", others,
                   ". Set failures.idle_rate to what you measure."));
}

void WarnOfIdleTrace(const schema::RunResult& result, Warnings& warnings) {
  if (!result.has_trace() || !result.causes().empty()) return;
  warnings.push_back(
      result.trace().used() == 0
          ? "No record of the trace is a fault of this job, so nothing fails in the run."
          : absl::StrCat("No record of the trace falls within the run: it ends after ",
                         FormatSeconds(result.wall_time_s().mean()), ", and the trace spans ",
                         FormatSeconds(result.trace().span_s()),
                         ". Check the times and their unit, or start later with --from."));
}

void WarnOfStartingOver(const PreparedRun& run, const sim::Ensemble& ensemble,
                        const schema::RunResult& result, Warnings& warnings) {
  double lost_s = 0;
  for (const sim::RunTotals& one : ensemble.runs)
    lost_s += one.lost_to_start.seconds() / static_cast<double>(ensemble.runs.size());
  // Any run may lose its first interval.
  double interval_s = INFINITY;
  for (size_t i = 0; i < run.tiers.size(); ++i) {
    const bool too_long = run.tiers[i].is_fixed && run.IntervalSeconds(i) >= run.job.work_s;
    if (run.model.tiers[i].in_memory() || too_long) continue;
    interval_s = std::min(interval_s, run.IntervalSeconds(i));
  }
  const bool stores = std::isfinite(interval_s);
  const double wall_s = result.wall_time_s().mean();
  if (lost_s - (stores ? interval_s : 0) < kDecisiveGoodput * wall_s) return;
  warnings.push_back(absl::StrCat(
      "For want of a checkpoint the job goes back to its first step, which costs ",
      FormatPercent(lost_s / wall_s), " of the run. ",
      run.model.replica_map
          ? "No replica's state survives corruption, or an outage that strikes them all. "
          : "",
      stores ? "Shorten checkpoint.interval, or keep more checkpoints."
             : "Save to storage, with a checkpoint.interval such as daly."));
}

void WarnOfSparesInAnyRack(const PreparedRun& run, const schema::RunResult& result,
                           Warnings& warnings) {
  if (result.spares().mean_nodes_down() == 0 || run.model.rack_map) return;
  if (schema::Recovery limited = run.scenario.recovery(); !limited.has_spare_nodes()) {
    limited.set_spare_nodes(0);
    const auto racks = RackMapOf(limited, run.step, run.hardware);
    if (racks == nullptr) return;
    warnings.push_back(absl::StrCat(
        "Blocks of ", racks->block_nodes,
        " nodes must share a rack, and every rack is taken to have unlimited spares. Set "
        "recovery.spare_nodes, even to 0, to simulate the spares that each rack has."));
    return;
  }
  const topology::Cluster& cluster = run.hardware.cluster();
  const auto domain_of = [&](int node) {
    return cluster.ScaleUpDomain(MakeId<AcceleratorId>(node * cluster.accelerators_per_node()));
  };
  if (!run.step.prepared.job().opaque() || run.scenario.cluster().placement().has_group() ||
      run.step.block_ranks > cluster.accelerators_per_node() || cluster.nodes() < 2 ||
      domain_of(0) != domain_of(1))
    return;
  warnings.push_back(
      "A step_time job does not show which ranks must share a scale-up domain, so any spare is "
      "taken to help any rack. Set cluster.placement.group, such as cluster.placement={kind: "
      "aligned, group: 64}.");
}

void WarnOfIdleQuarantine(const PreparedRun& run, const schema::RunResult& result,
                          Warnings& warnings) {
  if (!run.model.recovery.quarantine || result.lemons().quarantined() > 0) return;
  const sim::FailureModel& failures = *run.faults.model;
  const bool has_spares = run.model.recovery.spares != 0 || result.spares().in_racks() > 0;
  const auto counts = [&](const sim::FaultKind& kind) {
    if (failures.parts[kind.parts].place() != sim::Parts::Place::kInNode) return false;
    return sim::Degrades(kind.effect) ? has_spares && !kind.evict_after.never()
                                      : !sim::IsAnnounced(kind.effect);
  };
  if (std::ranges::any_of(failures.kinds, counts)) return;
  warnings.push_back(
      "recovery.quarantine has no effect. It counts a node's own crashes, hangs, corruption and "
      "evictions, and none can happen here. An eviction needs evict_after and a spare.");
}

// Returns whether the pool is gone for good, so that no other rate matters.
bool WarnOfDrainedPool(const PreparedRun& run, const schema::RunResult& result,
                       Warnings& warnings) {
  const schema::RunResult::Spares& spares = result.spares();
  const double quarantined = result.lemons().quarantined();
  const std::string remedy =
      QuarantineRemedy(run, quarantined, spares.mean_nodes_down(), result.wall_time_s().mean());
  const double short_s = result.breakdown_s().waiting() + result.breakdown_s().degraded();
  if (remedy.empty() || spares.chance_of_running_out() == 0 ||
      short_s < kDecisiveGoodput * result.wall_time_s().mean())
    return false;
  warnings.push_back(absl::StrCat("Quarantine uses up the spares, which run out in ",
                                  FormatPercent(spares.chance_of_running_out()), " of runs. ",
                                  remedy));
  return run.model.recovery.quarantine->duration.never() &&
         quarantined > static_cast<double>(spares.pool() + spares.in_racks());
}

}  // namespace

void WarnOfOutcome(const PreparedRun& run, const sim::Ensemble& ensemble,
                   const schema::RunResult& result, int threads, Warnings& warnings) {
  WarnOfIdleTrace(result, warnings);
  if (result.trace().chance_outlasted() > 0 && result.trace().used() > 0 &&
      !run.scenario.failures().repeat()) {
    warnings.push_back(absl::StrCat(
        "The run outlasts the trace, which ends after ", FormatSeconds(result.trace().span_s()),
        ". Nothing fails from then on, unless you set failures.repeat=true."));
  }
  if (result.chance_of_unfound_corruption() >= 0.01) {
    warnings.push_back(
        absl::StrCat("In ", FormatPercent(result.chance_of_unfound_corruption()),
                     " of the replications the run ends with corruption not yet found."));
  }
  const schema::Recovery& recovery = run.scenario.recovery();
  const schema::RunResult::Recoveries& recoveries = result.recoveries();
  if (recovery.has_in_process() && !recovery.in_process().spares() &&
      recoveries.in_process() == 0 && recoveries.by_replica() == 0 &&
      recoveries.from_checkpoint() + recoveries.from_start() + recoveries.from_peer() > 0) {
    warnings.push_back(
        "No restart was in process, which needs a fault whose node stays (repair: 0). If spares "
        "stand by in process, set recovery.in_process.spares=true.");
  }
  WarnOfStartingOver(run, ensemble, result, warnings);
  WarnOfSparesInAnyRack(run, result, warnings);
  WarnOfIdleQuarantine(run, result, warnings);
  if (!WarnOfDrainedPool(run, result, warnings))
    WarnOfIdleRate(run, ensemble, result, threads, warnings);
  WarnOfShrinkLimit(run, result, warnings);
  WarnOfTightShrinking(run, ensemble, warnings);
}

void WarnOfUnvalidatedRun(const PreparedRun& run, const schema::RunResult& result,
                          Warnings& warnings) {
  const schema::Recovery& recovery = run.scenario.recovery();
  double fixed_s = 0;
  for (int i = 0; i < result.tiers_size(); ++i) {
    fixed_s += run.tiers[i].default_stall_s * result.tiers(i).written();
  }
  const auto coded = [](const sim::TierPolicy& tier) { return tier.data_shards > 1; };
  const auto episodic = [](const sim::FaultKind& kind) { return !kind.episode.never(); };
  const std::tuple<bool, const char*, const char*> mechanisms[] = {
      {RecoversByReplica(recovery), "Recovery by replica",
       "its accounting matches published runs, but it has forecast none. A token is taken to be "
       "worth as much in a smaller batch."},
      {recovery.has_in_process(), "In-process restart",
       "no measured run was found, and every fault that leaves its node in place is taken to leave "
       "the processes alive."},
      {RecoversFromPeer(recovery), "State from a peer",
       "no measured run was found, and the replicas that a fault does not strike are taken always "
       "to keep their state."},
      {run.faults.lemons > 0, "The model of lemons",
       "no failure rate of a lemon was found, only their share of two clusters."},
      {recovery.has_quarantine(), "Quarantine",
       "it is checked against hand-worked cases only, and a quarantined node is taken to be "
       "replaced by a sound one."},
      {run.model.idle_rate < 1, "The failure rate of idle hardware",
       "no measured ratio to that of busy hardware was found."},
      {std::ranges::any_of(run.faults.model->kinds, episodic), "The model of slow episodes",
       "real ones vary in length, and these come on a fixed beat."},
      {std::ranges::any_of(run.model.tiers, coded), "Erasure coding",
       "no measured times were found, and encoding is taken to cost none."},
      {run.model.rack_map != nullptr, "The model of spare trays",
       "no failure rate of a tray was found, and moving a block is taken to cost no more than a "
       "restart."},
      {fixed_s > kDecisiveGoodput * result.wall_time_s().mean(), "The fixed cost of a checkpoint",
       "its default follows the quickest published systems, and here it takes over 2% of the run. "
       "Set checkpoint.write_time and stall to what you measure."}};
  for (const auto& [in_use, name, reason] : mechanisms) {
    if (in_use) warnings.push_back(absl::StrCat(name, " is unvalidated: ", reason));
  }
}

}  // namespace goodputsim::scenarios
