#include "scenarios/studies/plan/moving_scenario.h"

#include <utility>

#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"

namespace goodputsim::scenarios {

MovingScenario::MovingScenario(const LayoutSpace& space)
    : written_(space.step_scenario().job()), scenario_(space.step_scenario()) {}

bool MovingScenario::Resolves(const LayoutChoice& layout) {
  schema::Job& job = *scenario_.mutable_job();
  *job.mutable_parallelism() = written_.parallelism();
  *job.mutable_overlap() = written_.overlap();
  current_degrees_ = nullptr;
  ApplyLayout(layout, job);
  Warnings warnings;
  return ResolveJob(scenario_, warnings).ok();
}

const schema::Parallelism& MovingScenario::DegreesOf(const LayoutChoice& layout) {
  const auto [entry, added] = degrees_.try_emplace(
      {layout.tensor, layout.context, layout.pipeline, layout.data, layout.expert});
  if (added) {
    Resolves(layout);
    entry->second = scenario_.job().parallelism();
  }
  return entry->second;
}

const schema::Scenario& MovingScenario::MoveTo(const LayoutChoice& layout) {
  const schema::Parallelism& degrees = DegreesOf(layout);
  schema::Job& job = *scenario_.mutable_job();
  if (std::exchange(current_degrees_, &degrees) != &degrees) *job.mutable_parallelism() = degrees;
  *job.mutable_overlap() = written_.overlap();
  ApplyLayout(layout, job);
  // It refuses only a step with too many passes, which StepScenarioOf refuses too.
  ResolveSchedule(job).IgnoreError();
  return scenario_;
}

}  // namespace goodputsim::scenarios
