#include "scenarios/simulate/joined_runs.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "scenarios/schema/choices.h"
#include "scenarios/schema/parts.h"
#include "scenarios/simulate/run/calendar.h"
#include "scenarios/simulate/run/forecast.h"
#include "scenarios/simulate/run/run_summary.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

using schema::RunResult;

template <typename Figure>
double SumOver(std::span<const PhaseRun> phases, Figure figure) {
  double sum = 0;
  for (const PhaseRun& phase : phases) sum += figure(phase.run.result);
  return sum;
}

double MeanWallSeconds(const RunResult& run) { return run.wall_time_s().mean(); }

template <typename Figure>
double MeanOverTime(std::span<const PhaseRun> phases, Figure figure) {
  return SumOver(phases, [&](const RunResult& run) { return figure(run) * MeanWallSeconds(run); }) /
         SumOver(phases, MeanWallSeconds);
}

template <typename Chance>
double ChanceInAny(std::span<const PhaseRun> phases, Chance chance) {
  double none = 1;
  for (const PhaseRun& phase : phases) none *= 1 - chance(phase.run.result);
  return 1 - none;
}

sim::Ensemble JoinSamples(std::span<const PhaseRun> phases) {
  sim::Ensemble ensemble;
  for (const PhaseRun& phase : phases)
    ensemble.runs.resize(std::max(ensemble.runs.size(), phase.run.samples.size()));
  for (const PhaseRun& phase : phases) {
    for (size_t i = 0; i < ensemble.runs.size(); ++i) {
      const RunSample& sample = phase.run.samples[i % phase.run.samples.size()];
      sim::RunTotals& totals = ensemble.runs[i];
      for (const auto& [key, part] : sim::kBreakdownKeys)
        totals.breakdown.*part += sample.breakdown.*part;
      totals.wall_time = totals.breakdown.total();
      totals.steps += std::llround(phase.run.result.steps().mean());
      totals.interruptions += std::llround(sample.interruptions);
    }
  }
  return ensemble;
}

void SummariseTimes(const schema::Scenario& resolved, const sim::Ensemble& ensemble,
                    RunResult& result) {
  using sim::RunTotals;
  SetRunStats(ensemble, result);
  const auto share_scheduled = [](const RunTotals& one) {
    return 1 - one.breakdown.waiting.seconds() / one.wall_time.seconds();
  };
  const double scheduling = ensemble.Of(share_scheduled).mean;
  result.mutable_factors()->set_scheduling(scheduling);
  result.mutable_factors()->set_runtime(result.goodput().mean() / scheduling);
  for (const auto& part : sim::kBreakdownKeys) {
    const auto seconds = [&](const RunTotals& one) {
      return (one.breakdown.*part.second).seconds();
    };
    SetPart(part.first, ensemble.Of(seconds).mean, *result.mutable_breakdown_s());
  }
  result.set_failure_free_s(result.breakdown_s().useful());
  if (const std::optional<double> deadline_s = DeadlineSeconds(resolved)) {
    const auto in_time = [&](const RunTotals& one) {
      return one.wall_time.seconds() <= *deadline_s ? 1.0 : 0.0;
    };
    result.mutable_deadline()->set_time_s(*deadline_s);
    result.mutable_deadline()->set_chance(ensemble.Of(in_time).mean);
  }
}

void JoinCauses(std::span<const PhaseRun> phases, RunResult& result) {
  auto& causes = *result.mutable_causes();
  causes.Clear();
  for (const PhaseRun& phase : phases) {
    for (const RunResult::Cause& own : phase.run.result.causes()) {
      const auto same = std::ranges::find_if(causes, [&](const RunResult::Cause& cause) {
        return cause.name() == own.name() && cause.effect() == own.effect();
      });
      if (same == causes.end()) {
        *causes.Add() = own;
        continue;
      }
      same->set_faults(same->faults() + own.faults());
      same->set_interruptions(same->interruptions() + own.interruptions());
      same->set_lost_s(same->lost_s() + own.lost_s());
    }
  }
  std::stable_sort(causes.begin(), causes.end(),
                   [](const auto& a, const auto& b) { return a.lost_s() > b.lost_s(); });
}

// Of the checkpoints that a phase leaves, all but the newest `keep` stay through the later phases.
// With a `keep` of 0, all do.
void JoinKeptBytes(std::span<const PhaseRun> phases, int index, int64_t keep,
                   RunResult::Tier& tier) {
  const bool in_memory = Is(tier.mode(), CheckpointMode::kPeerMemory);
  double lasting = 0;
  double byte_seconds = 0;
  for (const PhaseRun& phase : phases) {
    const RunResult::Tier& own = phase.run.result.tiers(index);
    byte_seconds += (lasting + own.bytes_kept_mean()) * MeanWallSeconds(phase.run.result);
    tier.set_bytes_kept_peak(std::max(tier.bytes_kept_peak(), lasting + own.bytes_kept_peak()));
    const double newest = static_cast<double>(keep) * phase.run.result.checkpoint_bytes();
    if (!in_memory) lasting += std::max(0.0, own.bytes_kept_peak() - newest);
  }
  tier.set_bytes_kept_mean(byte_seconds / SumOver(phases, MeanWallSeconds));
}

void JoinCheckpoints(const schema::Checkpoint& checkpoint, std::span<const PhaseRun> phases,
                     RunResult& result) {
  result.clear_storage_bytes_written();
  result.clear_storage_bytes_kept_mean();
  result.clear_storage_bytes_kept_peak();
  for (int i = 0; i < result.tiers_size(); ++i) {
    RunResult::Tier& tier = *result.mutable_tiers(i);
    tier.set_written(SumOver(phases, [&](const RunResult& run) { return run.tiers(i).written(); }));
    tier.set_restores(
        SumOver(phases, [&](const RunResult& run) { return run.tiers(i).restores(); }));
    tier.set_bytes_written(
        SumOver(phases, [&](const RunResult& run) { return run.tiers(i).bytes_written(); }));
    JoinKeptBytes(phases, i, i == 0 ? checkpoint.keep() : checkpoint.tiers(i - 1).keep(), tier);
    if (Is(tier.mode(), CheckpointMode::kPeerMemory)) continue;
    result.set_storage_bytes_written(result.storage_bytes_written() + tier.bytes_written());
    result.set_storage_bytes_kept_mean(result.storage_bytes_kept_mean() + tier.bytes_kept_mean());
    result.set_storage_bytes_kept_peak(result.storage_bytes_kept_peak() + tier.bytes_kept_peak());
  }
}

void JoinRecoveries(std::span<const PhaseRun> phases, RunResult& result) {
  using Recoveries = RunResult::Recoveries;
  using Lemons = RunResult::Lemons;
  if (result.has_recoveries()) {
    const auto sum = [&](double (Recoveries::*count)() const) {
      return SumOver(phases, [&](const RunResult& run) { return (run.recoveries().*count)(); });
    };
    Recoveries& recoveries = *result.mutable_recoveries();
    // A later phase starts from a checkpoint.
    recoveries.set_from_start(phases.front().run.result.recoveries().from_start());
    recoveries.set_from_checkpoint(sum(&Recoveries::from_checkpoint) +
                                   sum(&Recoveries::from_start) - recoveries.from_start());
    recoveries.set_from_peer(sum(&Recoveries::from_peer));
    recoveries.set_in_process(sum(&Recoveries::in_process));
    recoveries.set_by_replica(sum(&Recoveries::by_replica));
  }
  if (result.has_lemons()) {
    const auto sum = [&](double (Lemons::*count)() const) {
      return SumOver(phases, [&](const RunResult& run) { return (run.lemons().*count)(); });
    };
    result.mutable_lemons()->set_extra_faults(sum(&Lemons::extra_faults));
    result.mutable_lemons()->set_quarantined(sum(&Lemons::quarantined));
  }
}

void JoinSpares(std::span<const PhaseRun> phases, RunResult::Spares& spares) {
  spares.set_mean_in_use(
      MeanOverTime(phases, [](const RunResult& run) { return run.spares().mean_in_use(); }));
  spares.set_mean_nodes_down(
      MeanOverTime(phases, [](const RunResult& run) { return run.spares().mean_nodes_down(); }));
  spares.set_chance_of_running_out(ChanceInAny(
      phases, [](const RunResult& run) { return run.spares().chance_of_running_out(); }));
  if (spares.has_block_moves()) {
    spares.set_block_moves(
        SumOver(phases, [](const RunResult& run) { return run.spares().block_moves(); }));
  }
  const RunResult::Spares& worst = std::ranges::max_element(phases, {}, [](const PhaseRun& phase) {
                                     return phase.run.result.spares().peak_nodes_down().mean();
                                   })->run.result.spares();
  *spares.mutable_peak_in_use() = worst.peak_in_use();
  *spares.mutable_peak_nodes_down() = worst.peak_nodes_down();
}

// Each phase's work takes the time that the form gives for it.
void JoinClosedForm(std::span<const PhaseRun> phases,
                    const RunResult::ClosedForm& (RunResult::*form)() const,
                    RunResult::ClosedForm& joined) {
  double work_s = 0;
  double wall_s = 0;
  for (const PhaseRun& phase : phases) {
    const RunResult::ClosedForm& own = (phase.run.result.*form)();
    if (own.goodput() <= 0) {
      joined = own;
      return;
    }
    work_s += phase.run.result.failure_free_s();
    wall_s += phase.run.result.failure_free_s() / own.goodput();
  }
  joined.set_goodput(work_s / wall_s);
  if (phases.size() == 1 || !joined.in_range()) return;
  joined.set_in_range(false);
  joined.set_note("leaves out the changes of phase");
}

}  // namespace

schema::StepResult MeanStepOf(std::span<const PhaseRun> phases) {
  const double steps = SumOver(phases, [](const RunResult& run) { return run.steps().mean(); });
  const auto mean = [&](const auto& figure) {
    double sum = 0;
    for (const PhaseRun& phase : phases)
      sum += phase.run.result.steps().mean() * figure(*phase.step);
    return sum / steps;
  };
  using Step = const schema::StepResult&;
  schema::StepResult step;
  step.set_time_s(mean([](Step one) { return one.time_s(); }));
  step.set_tokens(mean([](Step one) { return one.tokens(); }));
  step.set_tokens_per_s(step.tokens() / step.time_s());
  step.set_model_flops(mean([](Step one) { return one.model_flops(); }));
  step.set_mfu(step.model_flops() / mean([](Step one) { return one.model_flops() / one.mfu(); }));
  step.mutable_error_band()->set_low_s(mean([](Step one) { return one.error_band().low_s(); }));
  step.mutable_error_band()->set_high_s(mean([](Step one) { return one.error_band().high_s(); }));
  const std::vector<schema::Part> parts = PartsOf(step.breakdown_s());
  for (size_t i = 0; i < parts.size(); ++i) {
    SetPart(parts[i].key(), mean([&](Step one) { return PartsOf(one.breakdown_s())[i].seconds(); }),
            *step.mutable_breakdown_s());
  }
  return step;
}

void AddToRun(const sim::Breakdown& time, Run& run) {
  const double seconds = time.total().seconds();
  for (RunSample& sample : run.samples) {
    for (const auto& [key, part] : sim::kBreakdownKeys) sample.breakdown.*part += time.*part;
  }
  schema::Stat& wall = *run.result.mutable_wall_time_s();
  wall.set_mean(wall.mean() + seconds);
  wall.set_p05(wall.p05() + seconds);
  wall.set_p50(wall.p50() + seconds);
  wall.set_p95(wall.p95() + seconds);
}

Run JoinRuns(const schema::Scenario& resolved, std::span<const PhaseRun> phases) {
  Run run;
  RunResult& result = run.result = std::ranges::find_if(phases, &PhaseRun::main)->run.result;
  const sim::Ensemble ensemble = JoinSamples(phases);
  run.samples = SamplesOf(ensemble);
  SummariseTimes(resolved, ensemble, result);
  JoinCauses(phases, result);
  JoinCheckpoints(resolved.checkpoint(), phases, result);
  JoinRecoveries(phases, result);
  JoinSpares(phases, *result.mutable_spares());
  JoinClosedForm(phases, &RunResult::young_daly, *result.mutable_young_daly());
  JoinClosedForm(phases, &RunResult::daly, *result.mutable_daly());
  result.set_chance_of_unfound_corruption(
      ChanceInAny(phases, [](const RunResult& one) { return one.chance_of_unfound_corruption(); }));
  if (result.has_trace()) {
    result.mutable_trace()->set_chance_outlasted(
        phases.back().run.result.trace().chance_outlasted());
    result.mutable_trace()->set_span_s(phases.front().run.result.trace().span_s());
  }
  const schema::StepResult step = MeanStepOf(phases);
  result.mutable_factors()->set_program(step.mfu());
  result.set_effective_flops_per_s(step.model_flops() / step.time_s() * result.goodput().mean());
  *result.mutable_forecast() = ForecastOf(resolved, step, ensemble, result);
  return run;
}

}  // namespace goodputsim::scenarios
