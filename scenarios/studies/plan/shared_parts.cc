#include "scenarios/studies/plan/shared_parts.h"

#include <algorithm>
#include <utility>

#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"

namespace goodputsim::scenarios {
namespace {

// A job computes no faster with more ranks, or with multiprocessors set aside for its experts.
workloads::StagedModel OnOneStage(const schema::Scenario& scenario, int64_t fewest_ranks) {
  workloads::Layout layout = LayoutOf(scenario.job());
  layout.pipeline = 1;
  layout.data = std::max(1, static_cast<int>(fewest_ranks) / (layout.tensor * layout.context));
  const workloads::Schedule splitting = workloads::ZeroBubble();
  workloads::JobSpec spec;
  spec.strategy.layout = layout;
  spec.strategy.schedule = &splitting;
  spec.accelerator = AcceleratorIn(scenario.cluster(), scenario.cluster().accelerator());
  return MakeModelJob(scenario, spec).value()->Staged(workloads::FreeTransfers);
}

// As Job::SlowdownOn sees it: with the same kernels, and with no speed of the framework's own.
schema::Scenario MovedTo(schema::Accelerator other, schema::Scenario scenario) {
  other.set_architecture(scenario.cluster().accelerator().architecture());
  *scenario.mutable_cluster()->mutable_accelerator() = std::move(other);
  scenario.mutable_job()->mutable_framework()->clear_accelerator_speeds();
  return scenario;
}

}  // namespace

const workloads::UnitWork& SharedParts::WorkOf(const LayoutChoice& family) {
  LayoutChoice plain = family;
  if (RecomputesByPosition(scenario_.current().job())) plain.recompute = 0;
  const auto [entry, added] =
      work_.try_emplace({plain.tensor, plain.context, plain.expert, scenario_.ExpertTensorOf(plain),
                         plain.micro_batch, plain.recompute});
  if (!added) return entry->second;
  const schema::Scenario& scenario = scenario_.MoveTo(plain);
  const workloads::StagedModel model = OnOneStage(scenario, fewest_ranks_);
  std::vector<workloads::UnitWork> units = WorkOfUnits(model, true);
  for (const schema::MixedNodes& mixed : scenario.conditions().mixed_nodes()) {
    const std::vector<workloads::UnitWork> there =
        WorkOfUnits(OnOneStage(MovedTo(mixed.accelerator(), scenario), fewest_ranks_), true);
    const auto seconds = [](const workloads::UnitWork& unit) {
      return unit.forward.ComputeSeconds({}) + unit.backward.ComputeSeconds({});
    };
    for (size_t i = 0; i < units.size(); ++i)
      units[i] = std::ranges::min(units[i], there[i], {}, seconds);
  }
  workloads::UnitWork& whole = entry->second;
  for (const workloads::UnitWork& position : WorkOfPositions(model, units)) whole.Add(position);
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
