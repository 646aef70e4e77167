#include <cmath>

#include "scenarios/files/serialize.h"
#include "tests/scenarios/simulate/site/site_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kTwoPhases[] =
    "job.phases=[{steps: 1000}, {steps: 10, sequence_length: 32768, global_batch: 4, "
    "parallelism: {context: 4}}]";
constexpr char kKnownTimes[] = "checkpoint={write_time: 20 s, load: 30 s}";

TEST(Phases, TheRunIsItsPhasesAndTheChangeBetweenThem) {
  const schema::Result first = ResultWith(kSmallModel, {"job.steps=1000"});
  const schema::Result second =
      ResultWith(kSmallModel, {"job.steps=10", "job.sequence_length=32768", "job.global_batch=4",
                               "job.parallelism.context=4"});
  const schema::Result both = ResultWith(kSmallModel, {kTwoPhases, kKnownTimes});
  ASSERT_EQ(both.phases_size(), 2);
  EXPECT_EQ(both.step().time_s(), first.step().time_s());
  EXPECT_EQ(both.phases(1).step().time_s(), second.step().time_s());
  // Save, restart, load and warm up.
  constexpr double kChangeover = 20 + 180 + 30 + 120;
  EXPECT_DOUBLE_EQ(both.phases(1).changeover_s(), kChangeover);
  EXPECT_NEAR(both.run().wall_time_s().mean(),
              first.run().wall_time_s().mean() + second.run().wall_time_s().mean() + kChangeover,
              1e-6);
  EXPECT_EQ(both.run().steps().mean(), 1010);
  EXPECT_NEAR(both.mean_step().tokens() * 1010, 1000 * 32 * 8192 + 10 * 4 * 32768, 1e-3);
  EXPECT_NEAR(both.cost().breakdown_j().accelerators_busy() /
                  (first.cost().breakdown_j().accelerators_busy() +
                   second.cost().breakdown_j().accelerators_busy() +
                   120 * both.cost().breakdown_j().accelerators_busy() /
                       (both.run().failure_free_s() + 120)),
              1, 1e-6);
}

TEST(Phases, ANewBatchAloneCostsOneCheckpoint) {
  const schema::Result result =
      ResultWith(kSmallModel,
                 {"job.steps=300", "job.phases=[{steps: 100, global_batch: 16}, {}]", kKnownTimes});
  EXPECT_EQ(result.phases(1).steps(), 200);
  EXPECT_TRUE(result.phases(1).main());
  EXPECT_DOUBLE_EQ(result.phases(1).changeover_s(), 20);
}

TEST(Phases, OnePhaseIsThePlainRun) {
  const Texts failing = {"failures={sources: [{mttf: 4 h}]}", "replications=20"};
  const schema::Result plain = ResultWith(kSmallModel, {failing[0], failing[1], "job.tokens=10B"});
  const schema::Result phased =
      ResultWith(kSmallModel, {failing[0], failing[1], "job.phases=[{tokens: 10B}]"});
  EXPECT_DOUBLE_EQ(phased.run().wall_time_s().p95(), plain.run().wall_time_s().p95());
  EXPECT_NEAR(
      phased.run().forecast().wall_time_s().p95() / plain.run().forecast().wall_time_s().p95(), 1,
      1e-9);
  EXPECT_NEAR(phased.cost().dollars() / plain.cost().dollars(), 1, 1e-9);
}

TEST(Phases, EqualPhasesMeetOtherFailuresAndMatchOneLongRun) {
  const Texts failing = {"failures={sources: [{mttf: 4 h}]}", "replications=2000", kKnownTimes};
  const schema::Result plain =
      ResultWith(kSmallModel, {failing[0], failing[1], failing[2], "job.steps=200k"});
  const schema::Result halves =
      ResultWith(kSmallModel,
                 {failing[0], failing[1], failing[2], "job.phases=[{steps: 100k}, {steps: 100k}]"});
  const schema::Stat& expected = plain.run().wall_time_s();
  EXPECT_NEAR(halves.run().wall_time_s().mean(), expected.mean(), 3 * expected.ci95());
  // The same failures twice would widen the spread by 41%.
  EXPECT_NEAR(halves.run().wall_time_s().ci95() / expected.ci95(), 1, 0.1);
}

TEST(Phases, CheckpointsOfEarlierPhasesStayAndArePriced) {
  const Texts saving = {"checkpoint={interval: 1 h, size: 1 TB}", "cost.checkpoint_keep_price=30"};
  const schema::Result plain = ResultWith(kSmallModel, {saving[0], saving[1], "job.steps=4M"});
  const schema::Result halves =
      ResultWith(kSmallModel, {saving[0], saving[1], "job.phases=[{steps: 2M}, {steps: 2M}]"});
  EXPECT_NEAR(halves.run().storage_bytes_kept_mean() / plain.run().storage_bytes_kept_mean(), 1,
              0.02);
  // Half of all that is written is there on average, at $1 a TB and day.
  const double terabytes = plain.run().tiers(0).written();
  const double days = plain.run().wall_time_s().mean() / 86400;
  EXPECT_NEAR(plain.cost().checkpoints().kept_dollars() / (terabytes / 2 * days), 1, 0.02);
  EXPECT_NEAR(
      plain.cost().dollars(),
      plain.cost().owned_dollars() + plain.cost().checkpoints().kept_dollars() + 0.05 * terabytes,
      1e-6);
}

TEST(Phases, ATraceGoesOnFromPhaseToPhase) {
  const Texts traced = {"failures={example_trace: synthetic-year, trace_nodes: 512}",
                        "cluster.nodes=512", "job.global_batch=2048", kKnownTimes};
  const auto faults = [&](const std::string& length) {
    Texts settings = traced;
    settings.push_back(length);
    const schema::Result result = ResultWith(kSmallModel, settings);
    double sum = 0;
    for (const auto& cause : result.run().causes()) sum += cause.faults();
    return sum;
  };
  // The trace ends before the run does, so each of its faults is met once.
  EXPECT_GT(faults("job.steps=200M"), 100);
  EXPECT_EQ(faults("job.phases=[{steps: 20M}, {steps: 160M}, {steps: 20M}]"),
            faults("job.steps=200M"));
}

TEST(Phases, TheFullestPhaseDecidesTheMemory) {
  const schema::Result result =
      ResultWith(kSmallModel, {"job.phases=[{steps: 1000}, {steps: 1, sequence_length: 524288}]"});
  EXPECT_TRUE(result.phases(0).memory().fits());
  EXPECT_FALSE(result.memory().fits());
  EXPECT_TRUE(Says(AllWarnings(result), "Phase 2: The job DOES NOT FIT"));
  ASSERT_GT(result.memory().remedies_size(), 0);
  EXPECT_TRUE(Says(result.memory().remedies(0), "job.phases[1]."));
}

TEST(Phases, TheResolvedScenarioGivesTheSameResult) {
  const schema::Result result = ResultWith(
      kSmallModel, {"job.phases=[{steps: 10}, {tokens: 1B, schedule: dualpipe, parallelism: "
                    "{pipeline: 2, tensor: 2, shard_group: 2}}, {steps: 5, microbatches: 3}]"});
  const schema::Result again = ResultWith(ToYaml(result.scenario()));
  EXPECT_EQ(ToYaml(again.scenario()), ToYaml(result.scenario()));
  EXPECT_EQ(again.run().wall_time_s().mean(), result.run().wall_time_s().mean());
}

TEST(Phases, WhatCannotRunIsRefusedByName) {
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {"job.phases=[{}, {steps: 1}]"}),
                   "job.phases[0]: it has no length"));
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {"job.phases=[{steps: 1}, {steps: 1, global_batch: 7}]"}),
                   "job.phases[1]: job.global_batch: 7 does not divide"));
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {kTwoPhases, "job.steps=5"}),
                   "job.steps: it is 5, but the phases add up to"));
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {"job.phases=[{steps: 9}, {}]", "job.steps=9"}),
                   "leaves the last none"));
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {kTwoPhases, "job.duration=1d"}), "job.duration: "));
  EXPECT_TRUE(
      Says(RefusalOf(kSmallModel, {kTwoPhases, "failures={sources: [{mttf: 1 y, repair: 1 d}]}",
                                   "recovery={spare_nodes: 1, quarantine: {after: 1}}"}),
           "recovery.quarantine.duration"));
  EXPECT_TRUE(Says(RefusalOf(kSynthetic, {"job.phases=[{steps: 1}]"}), "job.phases: only a job"));
}

}  // namespace
}  // namespace goodputsim::scenarios
