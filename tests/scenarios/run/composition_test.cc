// Step times composed from cached faults, against the direct simulation of the same faults.
#include <gtest/gtest.h>

#include <boost/random/uniform_int_distribution.hpp>
#include <cstdlib>

#include "scenarios/load/load.h"
#include "scenarios/run/composed_paces.h"
#include "scenarios/run/fault_setup.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/random.h"

namespace goodputsim::scenarios {
namespace {

TEST(Composition, StaysWithinOnePercentOfDirectSimulation) {
  const auto scenario = ParseScenario(std::getenv("SC") ? std::getenv("SC") : R"(
cluster: {accelerator: h100-sxm, nodes: 24, accelerators_per_node: 2, fabric: {radix: 16}}
job:
  synthetic: {forward: 20 ms, activation: 50 MB, gradient: 4 GB}
  parallelism: {pipeline: 6}
  microbatches: 12
  steps: 1
failures:
  sources:
    - {name: a, component: accelerator, mttf: 1 y, effect: slow, slowdown: 1.2, repair: 1 h}
    - {name: b, component: accelerator, mttf: 1 y, effect: slow, slowdown: 1.5, repair: 1 h}
    - {name: c, component: link, tier: leaf-spine, mttf: 1 y, effect: link_down, repair: 1 h}
    - {name: d, component: nic, mttf: 1 y, effect: slow, slowdown: 2, repair: 1 h}
)");
  ASSERT_TRUE(scenario.ok()) << scenario.status();
  const auto resolved = Resolve(*scenario);
  ASSERT_TRUE(resolved.ok()) << resolved.status();
  const auto step = SimulateOneStep(resolved->scenario, Options());
  ASSERT_TRUE(step.ok()) << step.status();
  JobHardware hardware(step->network.cluster, step->step.placement);
  const auto faults = SetUpSources(resolved->scenario, hardware);
  ASSERT_TRUE(faults.ok()) << faults.status();
  const sim::FailureModel& model = *faults->model;
  DegradedSteps steps(resolved->scenario, step->network, step->step, hardware, Options());
  const auto paces = MakeComposedPaces(steps, faults->model);

  RandomStream stream = MakeRandomStream(1, "composition", 0);
  const auto below = [&](int count) {
    return boost::random::uniform_int_distribution<int>(0, count - 1)(stream);
  };
  for (int state = 0; state < (std::getenv("N") ? std::atoi(std::getenv("N")) : 40); ++state) {
    std::vector<sim::Impairment> impairments(1 + state % 4);
    for (sim::Impairment& impairment : impairments) {
      impairment.kind = below(static_cast<int>(model.kinds.size()));
      impairment.part = below(model.parts[model.kinds[impairment.kind].parts].count());
    }
    const double composed = paces->PaceOf(impairments, step->step.layout.data).step_time.seconds() /
                            step->step.result.time_s();
    const absl::StatusOr<double> direct = steps.SimulateDirectly(model, impairments);
    ASSERT_TRUE(direct.ok()) << direct.status();
    for (auto& i : impairments) printf("%d:%d ", i.kind, i.part);
    printf("  composed %.4f direct %.4f err %.2f%% sims %d\n", composed, *direct,
           100 * (composed / *direct - 1), (int)steps.simulated());
    EXPECT_NEAR(composed / *direct, 1, 0.01) << "state " << state;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
