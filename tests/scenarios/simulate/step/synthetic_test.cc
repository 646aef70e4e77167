// Steps that can be worked out on paper: passes of 1 s and 2 s, and links of 1 GB/s.
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kFourStages[] = "job.parallelism.pipeline=4";

TEST(Pipeline, FourStagesAndEightMicrobatchesIdleThreeElevenths) {
  for (const auto& [schedule, in_flight] : {std::pair("gpipe", 8), std::pair("1f1b", 4)}) {
    const SimulatedStep step =
        StepOf(kSynthetic, {kFourStages, absl::StrCat("job.schedule=", schedule)});
    EXPECT_DOUBLE_EQ(step.result.time_s(), 33);
    EXPECT_DOUBLE_EQ(step.result.bubble_fraction(), 3.0 / 11);
    EXPECT_DOUBLE_EQ(step.result.breakdown_s().bubble(), 9);
    EXPECT_DOUBLE_EQ(step.result.scaling_efficiency(), 8.0 / 11);
    EXPECT_EQ(step.memory.peak_microbatches_in_flight(), in_flight);
  }
}

TEST(Pipeline, BetterSchedulesShrinkTheBubbleAsTheirFormsSay) {
  EXPECT_DOUBLE_EQ(SecondsOf(kSynthetic, {kFourStages, "job.parallelism.virtual_stages=2"}), 28.5);
  EXPECT_DOUBLE_EQ(SecondsOf(kSynthetic, {kFourStages, "job.schedule=zero_bubble"}), 27);
  const SimulatedStep dual = StepOf(kSynthetic, {kFourStages, "job.schedule=dualpipe"});
  EXPECT_DOUBLE_EQ(dual.result.time_s(), 26);
  EXPECT_EQ(dual.memory.peak_microbatches_in_flight(), 5);
}

TEST(Pipeline, OneSlowLinkLengthensTheStep) {
  Texts settings = {kFourStages, "job.schedule=gpipe", "job.synthetic.activation=100 MB"};
  EXPECT_NEAR(SecondsOf(kSynthetic, settings), 33 + 6 * 0.1, 1e-9);
  settings.emplace_back("conditions.links=[{link: node3/nic0, slowdown: 2}]");
  EXPECT_NEAR(SecondsOf(kSynthetic, settings), 33 + 4 * 0.1 + 2 * 0.2, 1e-9);
}

TEST(Pipeline, ALongAccumulationStaysExact) {
  EXPECT_DOUBLE_EQ(SecondsOf(kSynthetic, {kFourStages, "job.microbatches=32768"}), 3 * (32768 + 3));
}

TEST(Gradients, OverlapLeavesOnlyTheLastBucketExposed) {
  const std::string gradient = "job.synthetic.gradient=800 MB";
  const double ring_s = 2 * 0.75 * 0.8;
  const SimulatedStep blocking = StepOf(kSynthetic, {gradient, "job.overlap.gradient=false"});
  EXPECT_NEAR(blocking.result.breakdown_s().data_comm(), ring_s, 1e-9);
  EXPECT_NEAR(blocking.result.fleet_law().time_s(), 24 + ring_s, 1e-9);
  const SimulatedStep overlapped = StepOf(kSynthetic, {gradient, "job.bucket_parameters=100M"});
  EXPECT_NEAR(overlapped.result.time_s(), 24 + ring_s / 4, 1e-9);
  EXPECT_NEAR(overlapped.result.comm_to_compute_ratio(), ring_s / 24, 1e-9);
}

TEST(Bottleneck, IsTheLargestPartOfTheCriticalPath) {
  const auto named = [](const Texts& settings) {
    return StepOf(kSynthetic, settings).result.bottleneck();
  };
  EXPECT_EQ(named({}), "compute");
  EXPECT_EQ(named({"job.synthetic.gradient=30 GB"}), "communication");
  EXPECT_EQ(named({kFourStages, "job.microbatches=1"}), "coordination");
}

TEST(Conditions, OthersWaitForASlowRank) {
  const SimulatedStep step =
      StepOf(kSynthetic, {"conditions.slow_ranks=[{rank: 2, slowdown: 1.5}]"});
  EXPECT_DOUBLE_EQ(step.result.time_s(), 36);
  EXPECT_DOUBLE_EQ(step.result.healthy_time_s(), 24);
  EXPECT_DOUBLE_EQ(step.result.breakdown_s().straggler(), 0.75 * 12);
  EXPECT_TRUE(Says(step.result.fleet_law().differs_because(0), "stragglers"));
}

TEST(Conditions, JitterCostsTheExpectedMaximumOfTheRanks) {
  const Texts settings = {"conditions.jitter=5%", "conditions.sampled_steps=400"};
  const SimulatedStep step = StepOf(kSynthetic, settings, {.threads = 1, .progress = {}});
  // The largest of four standard normals has mean 1.029 and standard deviation 0.701.
  EXPECT_NEAR(step.result.time_s(), 24 + 1.2 * 1.029, 0.13);
  EXPECT_NEAR(step.result.time_stddev_s(), 1.2 * 0.701, 0.1);
  EXPECT_EQ(StepOf(kSynthetic, settings, {.threads = 3, .progress = {}}).result.DebugString(),
            step.result.DebugString());
}

TEST(Conditions, AnOlderNodeSetsThePace) {
  EXPECT_NEAR(
      SecondsOf(kSynthetic, {"conditions.mixed_nodes=[{accelerator: a100-80gb, nodes: 1}]"}),
      24 * 989.0 / 312, 1e-6);
}

TEST(Input, SlowStorageStallsTheStep) {
  const SimulatedStep step =
      StepOf(kSynthetic, {"job.input={sample_size: 1 GB, bandwidth: 1 GB/s}"});
  EXPECT_DOUBLE_EQ(step.result.time_s(), 32);
  EXPECT_DOUBLE_EQ(step.result.breakdown_s().input_stall(), 8);
}

}  // namespace
}  // namespace goodputsim::scenarios
