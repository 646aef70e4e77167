#include "scenarios/simulate/run/run_summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scenarios/schema/choices.h"
#include "scenarios/schema/parts.h"
#include "scenarios/simulate/run/calendar.h"
#include "scenarios/simulate/run/forecast.h"

namespace goodputsim::scenarios {
namespace {

using sim::RunTotals;

template <typename Figure>
double MeanOf(const sim::Ensemble& ensemble, Figure figure) {
  double sum = 0;
  for (const RunTotals& run : ensemble.runs) sum += static_cast<double>(figure(run));
  return sum / static_cast<double>(ensemble.runs.size());
}

// The step time under jitter is itself a sample mean, and every replication shares its error.
void WidenForJitter(const PreparedRun& run, schema::RunResult& result) {
  const schema::StepResult& step = run.step.result;
  const double share =
      sim::ConfidenceHalfWidth(step.time_stddev_s(), step.sampled_steps()) / step.time_s();
  if (share == 0) return;
  const auto widen = [&](schema::Stat& stat) {
    stat.set_ci95(std::hypot(stat.ci95(), share * stat.mean()));
  };
  if (run.scenario.job().has_duration()) return widen(*result.mutable_steps());
  widen(*result.mutable_wall_time_s());
  widen(*result.mutable_interruptions());
}

std::string OutsideClosedForms(const PreparedRun& run, const schema::RunResult& result) {
  const schema::Recovery& recovery = run.scenario.recovery();
  if (run.model.replica_map) return "the failures that a live replica's state survives";
  if (!run.faults.outside_closed_forms.empty()) return run.faults.outside_closed_forms;
  if (recovery.has_in_process()) return "restarts in process";
  if (!recovery.causes().empty()) return "recovery by cause";
  if (run.model.idle_rate < 1) return "the idle failure rate";
  if (run.model.tiers[0].has_dearer_first()) return "the first saves";
  if (run.tiers.size() > 1) return "the further tiers";
  if (run.tiers[0].rule.adapt != nullptr) return "the changing interval";
  if (run.model.tiers[0].in_memory()) return "the loss of copies in memory";
  const bool corrupts = std::ranges::count(run.faults.model->kinds, sim::Effect::kCorruption,
                                           &sim::FaultKind::effect) > 0;
  if (corrupts && run.model.tiers[0].keep < sim::kEndlessSteps)
    return "the limit on kept checkpoints";
  if (result.breakdown_s().waiting() > 0) return "waiting for repairs";
  if (result.breakdown_s().degraded() > 0) return "degraded running";
  // The forms are for a run of many intervals, each with its checkpoint.
  const double interval_s = run.IntervalSeconds(0);
  const double write_s = run.model.tiers[0].stall.seconds();
  if (interval_s < run.job.work_s && write_s > 0.003 * run.job.work_s)
    return "the end of so short a run";
  return "";
}

void AddClosedForms(const PreparedRun& run, schema::RunResult& result) {
  sim::CheckpointProblem problem = run.FallbackProblemOfTier(0);
  schema::RunResult::ClosedForm& young = *result.mutable_young_daly();
  schema::RunResult::ClosedForm& daly = *result.mutable_daly();
  if (std::isfinite(run.faults.rates.mtbf_s)) result.set_system_mtbf_s(run.faults.rates.mtbf_s);
  if (std::isfinite(problem.mtbf_s)) {
    const double write_s = run.model.tiers[0].background.seconds();
    young.set_interval_s(std::max(sim::YoungDalyInterval(problem), write_s));
    daly.set_interval_s(std::max(sim::DalyInterval(problem), write_s));
  }
  double interval_s = run.IntervalSeconds(0);
  if (interval_s >= run.job.work_s) {
    interval_s = run.job.work_s;
    problem.write_s = 0;
  }
  young.set_goodput(sim::YoungDalyGoodput(problem, interval_s));
  daly.set_goodput(sim::DalyGoodput(problem, interval_s));
  const std::string outside = OutsideClosedForms(run, result);
  if (!outside.empty()) daly.set_note("leaves out " + outside);
  young.set_note(1 - daly.goodput() > sim::kFirstOrderWasteLimit ? "holds only below 8% waste"
                                                                 : daly.note());
  young.set_in_range(young.note().empty());
  daly.set_in_range(daly.note().empty());
}

// A tier's checkpoints are taken to come at an even pace through the run.
void SetTierBytes(const sim::TierPolicy& policy, const sim::TierTally& sum, double runs,
                  double size_bytes, schema::RunResult::Tier& tier) {
  const double bytes =
      size_bytes * (policy.in_memory() ? 1.0 * policy.copies / policy.data_shards : 1);
  const double sound = static_cast<double>(sum.sound) / runs;
  const double newest = std::min(sound, static_cast<double>(policy.keep));
  // Of those that have dropped out of the newest, this many are kept for good.
  const double older =
      sound > 0 ? static_cast<double>(sum.lasting) / runs * (1 - newest / sound) : 0;
  // The run has one period more than it has checkpoints. In this share, the newest are complete.
  const double full = (sound - newest) / (sound + 1);
  tier.set_bytes_written(bytes * tier.written());
  tier.set_bytes_kept_peak(bytes * (newest + older));
  tier.set_bytes_kept_mean(bytes * ((1 - full) * newest / 2 + full * (newest + older / 2)));
}

void AddTiers(const PreparedRun& run, const sim::Ensemble& ensemble, schema::RunResult& result) {
  const auto runs = static_cast<double>(ensemble.runs.size());
  for (size_t i = 0; i < run.tiers.size(); ++i) {
    const sim::TierPolicy& policy = run.model.tiers[i];
    schema::RunResult::Tier& tier = *result.add_tiers();
    tier.set_name(run.tiers[i].name);
    tier.set_mode(WordFor(run.tiers[i].mode));
    tier.set_rule(std::string(run.tiers[i].rule.name));
    if (std::isfinite(run.IntervalSeconds(i))) {
      tier.set_interval_s(run.IntervalSeconds(i));
      tier.set_interval_steps(policy.IntervalSteps(run.model.step_time));
    }
    const RunDuration slowed = RunDuration::Seconds(run.tiers[i].slowed_s);
    tier.set_stall_s((policy.stall - slowed).seconds());
    tier.set_slowed_s(slowed.seconds());
    tier.set_write_s(
        (run.tiers[i].mode == CheckpointMode::kBlocking ? policy.stall : policy.background + slowed)
            .seconds());
    tier.set_load_s(policy.load.seconds());
    tier.set_written(static_cast<double>(ensemble.tiers[i].written) / runs);
    tier.set_restores(static_cast<double>(ensemble.tiers[i].restores) / runs);
    SetTierBytes(policy, ensemble.tiers[i], runs, CheckpointSizeBytes(run.scenario, run.job), tier);
    if (policy.in_memory()) continue;
    result.set_storage_bytes_written(result.storage_bytes_written() + tier.bytes_written());
    result.set_storage_bytes_kept_mean(result.storage_bytes_kept_mean() + tier.bytes_kept_mean());
    result.set_storage_bytes_kept_peak(result.storage_bytes_kept_peak() + tier.bytes_kept_peak());
  }
  if (result.tiers(0).has_interval_s())
    result.set_checkpoint_interval_s(result.tiers(0).interval_s());
  if (const double bytes = CheckpointSizeBytes(run.scenario, run.job); bytes > 0)
    result.set_checkpoint_bytes(bytes);
}

void AddCauses(const PreparedRun& run, const sim::Ensemble& ensemble, schema::RunResult& result) {
  const auto runs = static_cast<double>(ensemble.runs.size());
  for (size_t i = 0; i < ensemble.causes.size(); ++i) {
    // A trace's causes may lie beyond the run's end.
    if (run.faults.trace && ensemble.causes[i].faults == 0) continue;
    schema::RunResult::Cause& cause = *result.add_causes();
    cause.set_name(run.faults.causes[i].name);
    cause.set_effect(WordFor(run.faults.causes[i].effect));
    cause.set_faults(static_cast<double>(ensemble.causes[i].faults) / runs);
    cause.set_interruptions(static_cast<double>(ensemble.causes[i].interruptions) / runs);
    cause.set_lost_s(ensemble.causes[i].lost_s / runs);
  }
  std::stable_sort(result.mutable_causes()->begin(), result.mutable_causes()->end(),
                   [](const auto& a, const auto& b) { return a.lost_s() > b.lost_s(); });
}

schema::RunResult::Spares SummariseSpares(const PreparedRun& run, const sim::Ensemble& ensemble) {
  schema::RunResult::Spares spares;
  int pool = run.model.recovery.spares.value_or(INT32_MAX);
  if (run.model.recovery.spares) spares.set_pool(pool);
  if (const sim::RackMap* racks = run.model.rack_map.get()) {
    pool = std::accumulate(racks->free_nodes.begin(), racks->free_nodes.end(), 0);
    spares.set_block_nodes(racks->block_nodes);
    spares.set_in_racks(pool - spares.pool());
    spares.set_block_moves(static_cast<double>(ensemble.recovery.block_moves) /
                           static_cast<double>(ensemble.runs.size()));
  }
  spares.set_mean_in_use(MeanOf(ensemble, [](const RunTotals& one) {
    return one.pool.spares_in_use / one.wall_time.seconds();
  }));
  spares.set_mean_nodes_down(MeanOf(ensemble, [](const RunTotals& one) {
    return one.pool.nodes_down / one.wall_time.seconds();
  }));
  *spares.mutable_peak_in_use() = StatOf(
      ensemble.Of([&](const RunTotals& one) { return std::min(one.pool.peak_nodes_down, pool); }));
  *spares.mutable_peak_nodes_down() =
      StatOf(ensemble.Of([](const RunTotals& one) { return one.pool.peak_nodes_down; }));
  spares.set_chance_of_running_out(
      MeanOf(ensemble, [](const RunTotals& one) { return one.pool.ran_out; }));
  return spares;
}

void AddRecoveries(const PreparedRun& run, const sim::Ensemble& ensemble,
                   schema::RunResult& result) {
  const sim::RecoveryTally& sum = ensemble.recovery;
  const auto mean = [&](int64_t count) {
    return static_cast<double>(count) / static_cast<double>(ensemble.runs.size());
  };
  if (!run.model.recovery.causes.empty()) {
    schema::RunResult::Recoveries& recoveries = *result.mutable_recoveries();
    recoveries.set_from_checkpoint(mean(sum.from_checkpoint));
    recoveries.set_from_start(mean(sum.from_start));
    recoveries.set_from_peer(mean(sum.from_peer));
    recoveries.set_in_process(mean(sum.in_process));
    recoveries.set_by_replica(mean(sum.rejoins));
  }
  if (run.model.replica_map) {
    schema::RunResult::Replicas& replicas = *result.mutable_replicas();
    const int count = run.model.replica_map->count();
    const double begun = sum.kept_steps + sum.undone_steps + static_cast<double>(sum.spoiled_steps);
    replicas.set_count(count);
    replicas.set_mean_running(sum.kept_steps > 0 ? count - sum.missing_replicas / sum.kept_steps
                                                 : 0);
    replicas.set_steps_kept(begun > 0 ? sum.kept_steps / begun : 0);
    replicas.set_peer_copy_s(run.model.recovery.peer_copy.seconds());
    const double state_mtbf_s = run.faults.rates.FallbackMtbfSeconds();
    if (std::isfinite(state_mtbf_s)) replicas.set_state_mtbf_s(state_mtbf_s);
  }
  if (run.faults.lemons > 0 || run.model.recovery.quarantine) {
    schema::RunResult::Lemons& lemons = *result.mutable_lemons();
    lemons.set_nodes(run.faults.lemons);
    lemons.set_extra_faults(mean(sum.lemon_faults));
    lemons.set_quarantined(mean(sum.quarantined));
  }
  if (run.shrink_limit) result.set_least_replicas_that_fit(run.shrink_limit->least_replicas);
}

void AddFactors(const PreparedRun& run, const sim::Ensemble& ensemble, schema::RunResult& result) {
  schema::RunResult::Factors& factors = *result.mutable_factors();
  factors.set_scheduling(MeanOf(ensemble, [](const RunTotals& one) {
    return 1 - one.breakdown.waiting.seconds() / one.wall_time.seconds();
  }));
  factors.set_runtime(factors.scheduling() > 0 ? result.goodput().mean() / factors.scheduling()
                                               : 0);
  const schema::StepResult& step = run.step.result;
  if (step.model_flops() == 0) return;
  factors.set_program(step.mfu());
  result.set_effective_flops_per_s(step.model_flops() / step.time_s() * result.goodput().mean());
}

}  // namespace

schema::Stat StatOf(const sim::Statistic& statistic) {
  schema::Stat stat;
  stat.set_mean(statistic.mean);
  stat.set_ci95(statistic.ci95);
  stat.set_p05(statistic.p05);
  stat.set_p50(statistic.p50);
  stat.set_p95(statistic.p95);
  return stat;
}

void SetRunStats(const sim::Ensemble& ensemble, schema::RunResult& result) {
  result.set_replications(std::ssize(ensemble.runs));
  *result.mutable_wall_time_s() =
      StatOf(ensemble.Of([](const RunTotals& one) { return one.wall_time.seconds(); }));
  *result.mutable_goodput() = StatOf(ensemble.Of(&RunTotals::goodput));
  *result.mutable_interruptions() = StatOf(
      ensemble.Of([](const RunTotals& one) { return static_cast<double>(one.interruptions); }));
  *result.mutable_steps() =
      StatOf(ensemble.Of([](const RunTotals& one) { return static_cast<double>(one.steps); }));
  *result.mutable_availability() = StatOf(ensemble.Of([](const RunTotals& one) {
    return 1 - one.breakdown.down().seconds() / one.wall_time.seconds();
  }));
}

schema::RunResult SummariseRun(const PreparedRun& run, const sim::Ensemble& ensemble) {
  schema::RunResult result;
  result.set_nodes(run.model.nodes);
  SetRunStats(ensemble, result);
  for (const auto& part : sim::kBreakdownKeys) {
    const auto seconds = [&](const RunTotals& one) {
      return (one.breakdown.*part.second).seconds();
    };
    SetPart(part.first, MeanOf(ensemble, seconds), *result.mutable_breakdown_s());
  }
  result.set_failure_free_s(result.breakdown_s().useful());
  result.set_chance_of_unfound_corruption(
      MeanOf(ensemble, [](const RunTotals& one) { return one.corrupt; }));
  *result.mutable_spares() = SummariseSpares(run, ensemble);
  const auto chance_done_by = [&](double seconds) {
    return MeanOf(ensemble, [&](const RunTotals& one) {
      return one.wall_time <= RunDuration::Seconds(seconds);
    });
  };
  if (const std::optional<double> deadline_s = DeadlineSeconds(run.scenario)) {
    result.mutable_deadline()->set_time_s(*deadline_s);
    result.mutable_deadline()->set_chance(chance_done_by(result.deadline().time_s()));
  }
  if (run.faults.trace) {
    *result.mutable_trace() = *run.faults.trace;
    // A log's times are rounded to microseconds.
    result.mutable_trace()->set_chance_outlasted(1 -
                                                 chance_done_by(result.trace().span_s() + 1e-6));
  }
  WidenForJitter(run, result);
  AddClosedForms(run, result);
  AddTiers(run, ensemble, result);
  AddCauses(run, ensemble, result);
  AddRecoveries(run, ensemble, result);
  AddFactors(run, ensemble, result);
  *result.mutable_forecast() = ForecastOf(run.scenario, run.step.result, ensemble, result);
  return result;
}

}  // namespace goodputsim::scenarios
