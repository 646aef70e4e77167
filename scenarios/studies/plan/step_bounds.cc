#include "scenarios/studies/plan/step_bounds.h"

#include <algorithm>
#include <cmath>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/memory.h"
#include "sim/base/status.h"
#include "workloads/bounds/lone_pipeline.h"
#include "workloads/training/step_estimate.h"

namespace goodputsim::scenarios {
namespace {

// The executor rounds to its clock, and ends flows together that end at nearly the same time.
constexpr double kRoundingAllowance = 1e-4;

// The least factor that `conditions` can put on the step.
double LeastFactor(const workloads::RankConditions& conditions, const workloads::Job& job) {
  double factor = 1;
  for (const workloads::MixedAccelerators& mixed : conditions.mixed) {
    factor = std::min(factor, std::ranges::min(job.SlowdownOn(mixed.accelerator)));
  }
  // The step is convex in the ranks' speeds, so it is no shorter than with each stage at its mean
  // speed. That mean lies six standard errors low once in a billion times.
  const double error = conditions.jitter / std::sqrt(job.layout().ranks_per_stage());
  return factor * std::max(0.0, 1 - 6 * error) * (1 - kRoundingAllowance);
}

// A slow rank computes all of its stage's passes.
double SlowestRankSeconds(const schema::Scenario& resolved, const workloads::StagedModel& model,
                          const workloads::Strategy& strategy) {
  if (resolved.job().routing().imbalance() > 0 || resolved.conditions().jitter() > 0) return 0;
  double slowest_s = 0;
  for (const schema::SlowRank& slow : resolved.conditions().slow_ranks()) {
    const int stage = strategy.layout.StageOf(static_cast<int>(slow.rank()));
    double pass_s = 0;
    for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
      const auto seconds = [&](workloads::PassKind kind) {
        return CostOf(model, strategy.PositionOf(stage, chunk), kind).compute_s;
      };
      using enum workloads::PassKind;
      const double split_s = seconds(kInputGradient) + seconds(kWeightGradient);
      pass_s += seconds(kForward) + (strategy.schedule->splits_backward
                                         ? std::min(split_s, seconds(kBackward))
                                         : seconds(kBackward));
    }
    const double passes = strategy.microbatches / (strategy.schedule->bidirectional ? 2.0 : 1.0);
    slowest_s = std::max(slowest_s, slow.slowdown() / model.pace * passes * pass_s);
  }
  return slowest_s;
}

}  // namespace

GridBounds::GridBounds(const schema::Scenario& resolved, const workloads::Site& site)
    : strategy_(StrategyOf(resolved.job())),
      site_(site),
      closed_forms_(ClosedFormPrices(strategy_, site_)),
      least_times_(strategy_, site.placement) {}

absl::StatusOr<StepBound> GridBounds::Of(const schema::Scenario& resolved, BoundLevel level,
                                         workloads::GroupTimer& timer) {
  ASSIGN_OR_RETURN(const auto job, CreateJob(resolved));
  const workloads::Strategy& strategy = job->strategy();
  const workloads::RankConditions conditions = RankConditionsOf(resolved);
  const auto memory =
      level == BoundLevel::kStages
          ? ChoiceOf<MemoryVerdict>(MemoryOf(*job, conditions, site_.placement).verdict())
          : MemoryVerdict::kFits;
  if (memory == MemoryVerdict::kDoesNotFit) return StepBound{.may_fit = false};
  const schema::ExpertRouting& routing = resolved.job().routing();
  const bool drops_tokens =
      routing.imbalance() > 0 && routing.has_capacity_factor() && !routing.pad();
  const workloads::LeastPrices prices = {least_times_, timer, !drops_tokens};
  workloads::StagedModel model = job->Staged(closed_forms_);

  double time_s = level == BoundLevel::kFamily ? 0 : SlowestRankSeconds(resolved, model, strategy);
  if (level == BoundLevel::kLonePipeline) {
    time_s = std::max(time_s, LonePipelineSeconds(model, strategy, closed_forms_, prices));
  }
  const workloads::LeastMicrobatch microbatch = PriceAtLeast(strategy, prices, model);
  const double each_stage = static_cast<double>(strategy.microbatches) / strategy.layout.pipeline;
  time_s = std::max(time_s, each_stage * microbatch.elapsed_s + model.serial_s);
  if (level != BoundLevel::kFamily) time_s = std::max(time_s, LowerBoundSeconds(model, strategy));
  const double factor = LeastFactor(conditions, *job);
  StepBound bound = {factor * time_s, factor * each_stage * microbatch.compute_s};
  bound.tight = memory == MemoryVerdict::kTight;
  return bound;
}

}  // namespace goodputsim::scenarios
