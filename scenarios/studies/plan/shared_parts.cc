#include "scenarios/studies/plan/shared_parts.h"

#include <algorithm>

#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"

namespace goodputsim::scenarios {

const workloads::UnitWork& SharedParts::WorkOf(const LayoutChoice& family) {
  LayoutChoice plain = family;
  if (RecomputesByPosition(scenario_.current().job())) plain.recompute = 0;
  const auto [entry, added] =
      work_.try_emplace({plain.tensor, plain.context, plain.expert, scenario_.ExpertTensorOf(plain),
                         plain.micro_batch, plain.recompute});
  if (!added) return entry->second;
  // A job computes no faster with more ranks, or with multiprocessors set aside for its experts.
  const schema::Scenario& scenario = scenario_.MoveTo(plain);
  workloads::Layout layout = LayoutOf(scenario.job());
  layout.pipeline = 1;
  layout.data =
      static_cast<int>(std::max<int64_t>(1, fewest_ranks_ / (plain.tensor * plain.context)));
  const workloads::Schedule splitting = workloads::ZeroBubble();
  const workloads::JobSpec spec = {{.layout = layout, .schedule = &splitting},
                                   AcceleratorOf(scenario.cluster().accelerator()),
                                   {}};
  const workloads::StagedModel model =
      MakeModelJob(scenario, spec).value()->Staged(workloads::FreeTransfers);
  workloads::UnitWork& whole = entry->second;
  for (const workloads::UnitWork& position : WorkOfPositions(model, WorkOfUnits(model, true))) {
    whole.Add(position);
  }
  // Overlap spares some of the delays.
  whole.forward.delay_s = whole.backward.delay_s = whole.until_gradient.delay_s = 0;
  return whole;
}

std::vector<std::vector<int>>& SharedParts::PositionsOf(const LayoutChoice& variant) {
  const int recompute = RecomputesByPosition(scenario_.current().job()) ? variant.recompute : 0;
  const auto [entry, added] =
      positions_.try_emplace({variant.pipeline, variant.virtual_stages, recompute});
  if (added) {
    entry->second =
        CreateJob(scenario_.MoveTo(variant)).value()->Staged(workloads::FreeTransfers).positions;
  }
  return entry->second;
}

SharedParts::StageKey SharedParts::KeyOf(const workloads::Strategy& strategy, int stage) {
  return {static_cast<int>(strategy.schedule - workloads::Schedules().data()),
          strategy.layout.pipeline,
          strategy.microbatches,
          strategy.virtual_stages,
          strategy.extra_warm_up,
          stage};
}

const workloads::StageOrder& SharedParts::OrderOf(const workloads::Strategy& strategy, int stage) {
  const auto [entry, added] = orders_.try_emplace(KeyOf(strategy, stage));
  if (added) entry->second = workloads::StageOrder::Of(strategy, stage);
  return entry->second;
}

const std::vector<int>& SharedParts::InFlightOf(const workloads::Strategy& strategy, int stage) {
  const auto [entry, added] = in_flight_.try_emplace(KeyOf(strategy, stage));
  if (added) entry->second = MostInFlight(*strategy.schedule, strategy.shape(), stage);
  return entry->second;
}

}  // namespace goodputsim::scenarios
