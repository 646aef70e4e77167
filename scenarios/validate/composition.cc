#include "scenarios/validate/composition.h"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/random.h"
#include "sim/base/status.h"
#include "workloads/step/composed_paces.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<ComposedStep>> CompareComposedSteps(schema::Scenario scenario,
                                                               int states) {
  constexpr int kMostFaults = 6;
  constexpr int kMostTimesShrunk = 3;
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, Options()));
  const workloads::Job& job = step.prepared.job();
  topology::JobHardware hardware(step.prepared.cluster(), step.prepared.site().placement);
  ASSIGN_OR_RETURN(const FaultSetup setup, SetUpSources(resolved.scenario, hardware));
  const sim::FailureModel& failures = *setup.model;
  std::vector<int> kinds;
  for (int kind = 0; kind < std::ssize(failures.kinds); ++kind) {
    const sim::Effect effect = failures.kinds[kind].effect;
    if (effect == sim::Effect::kSlow || effect == sim::Effect::kLinkDown) kinds.push_back(kind);
  }
  if (kinds.empty()) return BadInput("failures", "no source has the effect slow or link_down.");

  workloads::DegradedSteps steps(step.prepared, step.result.time_s(), hardware, *step.degraded,
                                 ExecutionOf({}));
  const auto paces = MakeComposedPaces(steps, setup.model);
  RandomStream stream = MakeRandomStream(resolved.scenario.seed(), "composition", 0);
  const auto below = [&](int count) {
    return boost::random::uniform_int_distribution<int>(0, count - 1)(stream);
  };
  const bool shrinks = Is(resolved.scenario.recovery().when_empty(), WhenEmpty::kShrink);
  const int multiple = job.spec().ReplicaMultiple();
  std::vector<ComposedStep> compared;
  for (int state = 0; state < states; ++state) {
    const int times_shrunk = shrinks && state % 2 == 1 ? 1 + below(kMostTimesShrunk) : 0;
    const int replicas = std::max(multiple, job.layout().data - times_shrunk * multiple);
    std::vector<sim::Impairment> impairments;
    std::set<std::pair<int, int>> failed;
    std::string description = absl::StrCat(replicas, " replicas");
    for (int draws = 1 + below(kMostFaults); draws > 0; --draws) {
      const int kind = kinds[below(static_cast<int>(kinds.size()))];
      const int part = below(failures.parts[failures.kinds[kind].parts].count());
      const workloads::PartRole role = steps.RoleOf(failures.kinds[kind].parts, part);
      if (role.replica >= replicas || !failed.emplace(failures.kinds[kind].parts, part).second)
        continue;
      impairments.push_back({kind, part});
      absl::StrAppend(&description, "; ", setup.causes[failures.kinds[kind].cause].name, " ", part,
                      " in stage ", role.stage, " of replica ", role.replica);
    }
    ASSIGN_OR_RETURN(const double factor, steps.SimulateDirectly(failures, impairments, replicas));
    compared.push_back({.state = std::move(description),
                        .composed_s = paces->PaceOf(impairments, replicas).step_time.seconds(),
                        .direct_s = factor * steps.healthy_step_s()});
  }
  RETURN_IF_ERROR(steps.status());
  return compared;
}

}  // namespace goodputsim::scenarios
