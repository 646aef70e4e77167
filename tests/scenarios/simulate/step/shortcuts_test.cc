// Tiles and gangs against the plain path, on seeded random scenarios.
#include <cmath>
#include <numeric>

#include "tests/scenarios/simulate/step/scenario_dice.h"
#include "tests/scenarios/simulate/step/step_fixture.h"
#include "workloads/step/step_samples.h"

namespace goodputsim::scenarios {
namespace {

using workloads::PreparedStep;

constexpr double kStatedBound = 0.005;

PreparedStep Prepared(const std::string& text, const Texts& settings, bool fold) {
  return PrepareStep(ResolveWith(text, settings).value(), {.fold = fold, .progress = {}}).value();
}

Texts FaultFor(int seed) {
  const Texts faults = {"conditions.links=[{link: node1/nic0, slowdown: 3}]",
                        "conditions.mixed_nodes=[{accelerator: a100-80gb, nodes: 1}]",
                        "cluster.placement={kind: random}", "cluster.scale_up.domain=8"};
  const size_t which = seed % (faults.size() + 2);
  return which < faults.size() ? Texts{faults[which]} : Texts{};
}

TEST(Tiles, GiveTheStepAndTheBytesOfAllRanks) {
  int tiled = 0;
  for (int seed = 0; seed < 60; ++seed) {
    const std::string text = ScenarioDice(seed, 8).Scenario();
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const PreparedStep step = Prepared(text, FaultFor(seed), true);
    if (!step.is_tiled()) continue;
    ++tiled;
    const PreparedStep whole = Prepared(text, FaultFor(seed), false);
    const sim::Outcome outcome = step.Run({}).value();
    const sim::Outcome plain = whole.Run({.fold = false}).value();
    const double tolerance_s = 1e-6 * plain.time.seconds();
    EXPECT_NEAR(outcome.time.seconds(), plain.time.seconds(), tolerance_s);
    for (int a = 0; a < sim::kActivityCount; ++a)
      EXPECT_NEAR(outcome.activity_s[a], plain.activity_s[a], tolerance_s) << a;
    EXPECT_NEAR(step.RunHealthy({})->time.seconds(), whole.RunHealthy({})->time.seconds(),
                tolerance_s);
    ASSERT_EQ(step.link_bytes().size(), whole.link_bytes().size());
    for (size_t link = 0; link < whole.link_bytes().size(); ++link)
      ASSERT_NEAR(step.link_bytes()[link], whole.link_bytes()[link],
                  1e-9 * whole.link_bytes()[link]);
    EXPECT_EQ(step.workload().members.size(), whole.workload().members.size());
  }
  EXPECT_GE(tiled, 15);
}

TEST(Tiles, RoughStepsSayWhatAFaultCosts) {
  int tiled = 0;
  for (int seed = 0; seed < 30; ++seed) {
    const std::string text = ScenarioDice(seed, 4).Scenario();
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const PreparedStep step = Prepared(text, {}, true);
    const workloads::Layout& layout = step.job().layout();
    const auto cost = [&](const workloads::ExecutionOptions& how) {
      const topology::Fault nic = {.speed = 0.5, .nics = {seed % step.cluster().nodes()}};
      const PreparedStep usual = step.Changed(layout.data, {}, how).value();
      const PreparedStep faulty = step.Changed(layout.data, {nic}, how).value();
      tiled += faulty.is_tiled() ? 1 : 0;
      return faulty.RunWith(faulty.RanksWith({{seed % layout.ranks(), 1.2}}), how)->time.seconds() /
             usual.Run(how)->time.seconds();
    };
    EXPECT_NEAR(cost({.most_exact_events = 0, .rough = true}) / cost({.fold = false}), 1,
                kStatedBound);
  }
  EXPECT_GE(tiled, 8);
}

TEST(Gangs, KeepAStepUnderJitterWithinTheStatedBound) {
  int in_gangs = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const std::string text = ScenarioDice(seed, 2).Scenario();
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const PreparedStep step = Prepared(
        text,
        {absl::StrCat("conditions.jitter=", 1 + seed % 10, "%"), "conditions.sampled_steps=2"},
        true);
    const workloads::StepSamples quick = SampleSteps(step, {.most_exact_events = 0}, 1).value();
    const workloads::StepSamples plain = SampleSteps(step, {.fold = false}, 1).value();
    in_gangs += quick.first.events != plain.first.events ? 1 : 0;
    const double step_s = plain.mean.time_s;
    EXPECT_NEAR(quick.mean.time_s, step_s, kStatedBound * step_s);
    EXPECT_NEAR(quick.mean.compute_s(), plain.mean.compute_s(), 1e-6 * step_s);
    EXPECT_NEAR(quick.mean.uncontended_transfer_s, plain.mean.uncontended_transfer_s,
                1e-6 * step_s);
    EXPECT_NEAR(std::accumulate(quick.mean.activity_s.begin(), quick.mean.activity_s.end(), 0.0),
                quick.mean.time_s, 1e-9 * step_s);
  }
  EXPECT_GE(in_gangs, 75);
}

// Expert traffic under prefetches, sends under a gradient ring, and context rings on shared cables.
TEST(Gangs, KeepTheBoundWhereSmallShiftsOfTrafficMatter) {
  constexpr char kLayered[] = R"(
cluster: {accelerator: h100-sxm, nodes: 8}
job: {model: mixtral-8x22b, sequence_length: 8192, microbatches: 4}
conditions: {jitter: 5%, sampled_steps: 2})";
  for (const Texts& settings : std::vector<Texts>{
           {"job.parallelism={tensor: 4, context: 2, expert: 4, pipeline: 2, zero: 3}",
            "job.routing.imbalance=10%"},
           {"job.parallelism={context: 4, pipeline: 4, zero: 2}", "job.model=llama3-405b",
            "cluster.nodes=64", "job.microbatches=16",
            "cluster.fabric={kind: fat_tree, oversubscription: 3}"},
           {"job.parallelism={tensor: 4, context: 4, pipeline: 8}", "job.model=llama3-405b",
            "cluster.nodes=64", "job.sequence_length=4096", "cluster.fabric.kind=dragonfly",
            "job.schedule=zero_bubble", "conditions.jitter=2%"},
           {"job.parallelism={tensor: 4, context: 8, pipeline: 4}", "job.model=llama3-70b",
            "cluster.nodes=64", "job.sequence_length=32768", "cluster.fabric.kind=dragonfly"}}) {
    SCOPED_TRACE(settings.front());
    const PreparedStep step = Prepared(kLayered, settings, true);
    const double plain_s = SampleSteps(step, {.fold = false}, 1)->mean.time_s;
    EXPECT_NEAR(SampleSteps(step, {.most_exact_events = 0}, 1)->mean.time_s, plain_s,
                kStatedBound * plain_s);
  }
}

TEST(Gangs, SketchCoarselyWhereExpertsDelayTensorGroups) {
  const PreparedStep step = Prepared(R"(
cluster: {accelerator: h800, nodes: 16}
job:
  model: {extends: deepseek-v3, layers: 24}
  sequence_length: 4096
  micro_batch: 2
  microbatches: 16
  schedule: dualpipe
  parallelism: {tensor: 2, pipeline: 4, expert: 16, expert_tensor: 1}
  routing: {imbalance: 10%}
conditions: {jitter: 5%, sampled_steps: 2})",
                                     {}, true);
  const workloads::StepTimes sketch =
      SampleSteps(step, {.most_exact_events = 0, .sketch = true}, 1)->mean;
  EXPECT_TRUE(sketch.coarse);
  EXPECT_FALSE(SampleSteps(step, {.most_exact_events = 0}, 1)->mean.coarse);
  EXPECT_NEAR(sketch.time_s / SampleSteps(step, {.fold = false}, 1)->mean.time_s, 1, 0.02);
}

TEST(Gangs, SketchALowerBoundWhereSendsAreMissed) {
  const PreparedStep step = Prepared(R"(
cluster: {accelerator: h100-sxm, nodes: 16}
job:
  model: llama3-405b
  sequence_length: 8192
  microbatches: 16
  parallelism: {context: 4, pipeline: 4, zero: 2}
conditions: {jitter: 5%, sampled_steps: 2})",
                                     {}, true);
  const workloads::StepTimes sketch =
      SampleSteps(step, {.most_exact_events = 0, .sketch = true}, 1)->mean;
  const workloads::StepTimes full = SampleSteps(step, {.most_exact_events = 0}, 1)->mean;
  EXPECT_TRUE(sketch.optimistic);
  EXPECT_FALSE(full.optimistic);
  EXPECT_LE((1 - kStatedBound) * sketch.time_s, SampleSteps(step, {.fold = false}, 1)->mean.time_s);
}

TEST(Gangs, SayThatContentionIsApproximate) {
  const Texts settings = {
      "cluster.nodes=32",           "job.global_batch=512",        "job.parallelism.tensor=4",
      "job.parallelism.pipeline=4", "conditions.sampled_steps=16", "conditions.jitter=2%"};
  EXPECT_TRUE(StepOf(kSmallModel, settings).result.approximate());
  EXPECT_FALSE(StepOf(kSmallModel, settings, {.fold = false}).result.approximate());
  EXPECT_FALSE(StepOf(kSmallModel).result.approximate());
}

TEST(Gangs, GiveTheSameBytesOnAnyThreads) {
  const Texts settings = {"cluster.nodes=32",         "job.global_batch=512",
                          "job.parallelism.tensor=4", "job.parallelism.pipeline=4",
                          "conditions.jitter=2%",     "conditions.sampled_steps=16"};
  EXPECT_EQ(StepOf(kSmallModel, settings, {.threads = 1}).result.SerializeAsString(),
            StepOf(kSmallModel, settings, {.threads = 3}).result.SerializeAsString());
}

}  // namespace
}  // namespace goodputsim::scenarios
