// Step times composed from cached faults, against the direct simulation of the same faults.
#include <gtest/gtest.h>

#include "scenarios/files/load.h"
#include "scenarios/validate/composition.h"

namespace goodputsim::scenarios {
namespace {

TEST(Composition, StaysWithinOnePercentOfDirectSimulation) {
  const auto scenario = ParseScenario(R"(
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
  const auto steps = CompareComposedSteps(*scenario, 40);
  ASSERT_TRUE(steps.ok()) << steps.status();
  for (const ComposedStep& step : *steps) EXPECT_NEAR(step.error(), 0, 0.01) << step.state;
}

// With as many microbatches as stages, transfers are exposed until the job shrinks or slows down.
TEST(Composition, HoldsOnFewerReplicas) {
  const auto scenario = ParseScenario(R"(
cluster: {accelerator: h100-sxm, nodes: 32, accelerators_per_node: 1}
job:
  synthetic: {forward: 20 ms, activation: 100 MB, gradient: 100 MB}
  parallelism: {pipeline: 4, virtual_stages: 2}
  microbatches: 4
  steps: 1
failures:
  sources: [{component: accelerator, mttf: 1 y, effect: slow, slowdown: 1.3, repair: 1 h}]
recovery: {spare_nodes: 0, when_empty: shrink}
)");
  ASSERT_TRUE(scenario.ok()) << scenario.status();
  const auto steps = CompareComposedSteps(*scenario, 30);
  ASSERT_TRUE(steps.ok()) << steps.status();
  for (const ComposedStep& step : *steps) EXPECT_NEAR(step.error(), 0, 0.01) << step.state;
}

}  // namespace
}  // namespace goodputsim::scenarios
