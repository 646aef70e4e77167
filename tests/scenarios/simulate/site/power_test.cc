#include <cmath>
#include <utility>

#include "tests/scenarios/simulate/site/site_fixture.h"

namespace goodputsim::scenarios {
namespace {

// A node draws 8 x 700 W and 2,400 W beside: 8 kW, and the site 10 kW for it.
constexpr char kPlainSite[] = R"(
cluster: {accelerator: h100-sxm}
job: {step_time: 10 s}
cost: {pue: 1.25, power: {host: 2400 W, switch_port: 0, optic: 0}})";

TEST(PowerLimit, AMeasuredStepFollowsThePublishedPoints) {
  for (const auto& [watts, speed] :
       {std::pair(700, 1.0), std::pair(600, 0.966), std::pair(400, 0.821), std::pair(200, 0.320)}) {
    const schema::Result result = ResultWith(
        kPlainSite, {"cluster.nodes=1", absl::StrCat("cluster.power_limit=", watts, "W")});
    EXPECT_NEAR(result.step().time_s(), 10 / speed, 1e-9);
    EXPECT_NEAR(result.cost().peak_power_w(), 1.25 * (8 * watts + 2400), 1e-6);
    EXPECT_EQ(AllWarnings(result), "");
  }
}

TEST(PowerLimit, ItSlowsKernelsButNotTransfersAndWidensTheBand) {
  const Texts plain = {"job.framework.launch_time=0",
                       "job.overlap={gradient: false, parameter: false}"};
  const schema::Result rated = ResultWith(kSmallModel, plain);
  const schema::Result capped =
      ResultWith(kSmallModel, {plain[0], plain[1], "cluster.power_limit=300W"});
  const auto& before = rated.step().breakdown_s();
  const auto& after = capped.step().breakdown_s();
  EXPECT_NEAR(before.compute() / after.compute(), 0.594, 1e-3);
  EXPECT_NEAR(after.data_comm(), before.data_comm(), 1e-9);
  EXPECT_NEAR(capped.step().mfu() * capped.step().time_s(),
              rated.step().mfu() * rated.step().time_s(), 1e-9);
  EXPECT_GT(capped.step().error_band().p90_error(), rated.step().error_band().p90_error());
}

TEST(PowerLimit, ALowerLimitIsNeverFaster) {
  double last_s = 0;
  for (int watts = 700; watts >= 200; watts -= 25) {
    const double step_s = SecondsOf(
        kPlainSite, {"cluster.nodes=1", absl::StrCat("cluster.power_limit=", watts, "W")});
    EXPECT_GT(step_s, last_s);
    last_s = step_s;
  }
}

TEST(PowerLimit, ABorrowedCurveSaysSoAndMeetsTheFigureForGb200) {
  const schema::Result result = ResultWith(
      kPlainSite, {"cluster.accelerator=gb200", "cluster.nodes=1", "cluster.power_limit=1000W"});
  EXPECT_NEAR(result.power().kernel_speed(), 0.95, 0.05);
  EXPECT_TRUE(Says(AllWarnings(result), "The power limit on gb200 is unvalidated"));
}

TEST(PowerLimit, OneOwnPointGivesALine) {
  EXPECT_NEAR(SecondsOf(kPlainSite, {"cluster.nodes=1", "cluster.power_limit=500W",
                                     "cluster.power_curve=[{limit: 300 W, speed: 50%}]"}),
              10 / 0.75, 1e-9);
}

TEST(PowerLimit, WhatCannotApplyIsRefusedByName) {
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {"cluster.power_limit=150W"}),
                   "cluster.power_limit: the curve for h100-sxm ends at 200 W"));
  EXPECT_TRUE(Says(RefusalOf(kSynthetic, {"cluster.power_limit=500W"}), "cluster.power_limit: "));
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {"cluster.power_curve=[{limit: 300 W, speed: 90%}, "
                                           "{limit: 400 W, speed: 80%}]"}),
                   "cluster.power_curve: "));
  EXPECT_TRUE(Says(RefusalOf(kSmallModel, {"cluster.power_curve=[{limit: 800 W, speed: 90%}]"}),
                   "cluster.power_curve[0]: "));
  EXPECT_TRUE(Says(AllWarnings(ResultWith(kSmallModel, {"cluster.accelerator.power=400W"})),
                   "cluster.power_limit=400W"));
  EXPECT_TRUE(Says(AllWarnings(ResultWith(kSmallModel, {"cluster.accelerator.power=400W",
                                                        "cluster.power_limit=500W"})),
                   "steps run as at 500 W"));
}

TEST(SiteLimit, ItFeedsAsManyNodesAsTheirPeakAllows) {
  const std::string site = "cluster.site_power_limit=1MW";
  EXPECT_EQ(ResultWith(kPlainSite, {site}).ranks(), 8 * 100);
  // At 400 W a node takes 7 kW of the site.
  EXPECT_EQ(ResultWith(kPlainSite, {site, "cluster.power_limit=400W"}).ranks(), 8 * 142);
  // A spare idles at 1.25 x (8 x 140 W + 1,200 W), so ten of them displace three nodes.
  EXPECT_EQ(ResultWith(kPlainSite, {site, "recovery.spare_nodes=10"}).ranks(), 8 * 97);
  EXPECT_EQ(ResultWith(kPlainSite, {site, "cluster.nodes=64"}).ranks(), 8 * 64);
  const schema::Result cut = ResultWith(kPlainSite, {site, "cluster.nodes=128"});
  EXPECT_EQ(cut.power().accelerators(), 800);
  EXPECT_TRUE(Says(AllWarnings(cut), "Only 100 of 128 nodes can run"));
  EXPECT_TRUE(Says(RefusalOf(kPlainSite, {"cluster.site_power_limit=9kW"}),
                   "cluster.site_power_limit: one node would draw 10.0 kW"));
}

TEST(SiteLimit, ItFeedsWholeRacksAndTheJobKeepsItsBatch) {
  // A tray takes 9 kW, so 55 would fit.
  EXPECT_EQ(ResultWith(kPlainSite, {"cluster.accelerator=gb200", "cluster.accelerators_per_node=4",
                                    "cluster.site_power_limit=500kW"})
                .ranks(),
            3 * 72);
  // Three nodes of 4 fit, and 8 is the largest divisor of the batch that they hold.
  const schema::Result result = ResultWith(kSmallModel, {"cluster.site_power_limit=17kW"});
  EXPECT_EQ(result.power().accelerators(), 12);
  EXPECT_EQ(result.ranks(), 8);
}

TEST(PowerSwing, ReplicasSwingTogetherAndAPipelineByItsStages) {
  const Texts plain = {"cluster.site_power_limit=1MW",
                       "cost={pue: 1, power: {host: 0, switch_port: 0, optic: 0}}"};
  // Four ranks compute for 24 s, and then all-reduce for 6 s.
  const schema::PowerSwing replicas =
      ResultWith(kSynthetic,
                 {plain[0], plain[1], "job.synthetic.gradient=4GB", "job.overlap.gradient=false"})
          .power()
          .swing();
  EXPECT_NEAR(replicas.high_w(), 4 * 700, 1e-3);
  EXPECT_NEAR(replicas.low_w(), 4 * 140, 1e-3);
  EXPECT_NEAR(replicas.mean_w(), 4 * (0.8 * 700 + 0.2 * 140), 1e-2);
  // One stage works as the pipeline fills, and all four in its steady state.
  const schema::PowerSwing pipeline =
      ResultWith(kSynthetic, {plain[0], plain[1], "job.parallelism.pipeline=4"}).power().swing();
  EXPECT_NEAR(pipeline.low_w(), 700 + 3 * 140, 1e-3);
  EXPECT_NEAR(pipeline.high_w(), 4 * 700, 1e-3);
}

TEST(PowerSwing, ItsMeanIsTheStepsMeanPower) {
  for (const char* layout : {"{tensor: 2}", "{pipeline: 4}", "{pipeline: 2, zero: 3}"}) {
    const schema::Result result = ResultWith(
        kSmallModel, {"cluster.power_limit=500W", absl::StrCat("job.parallelism=", layout)});
    EXPECT_NEAR(result.power().swing().mean_w() / result.cost().mean_power_w(), 1, 1e-6) << layout;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
