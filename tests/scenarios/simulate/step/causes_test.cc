// A breakdown or a warning names only what was simulated.
#include "absl/strings/str_join.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

std::string WarningsOf(const std::string& text, const Texts& settings) {
  const Resolved resolved = ResolveWith(text, settings).value();
  return absl::StrJoin(resolved.warnings, "\n") +
         absl::StrJoin(SimulateOneStep(resolved, {}).value().warnings, "\n");
}

TEST(Causes, NoPresetHasSlowDevicesAndThoseThatAreSetDoNotMultiplyWithASlowRank) {
  EXPECT_EQ(StepOf(kSmallModel).result.breakdown_s().slow_devices(), 0);
  const std::string all_slow =
      "cluster.accelerator.kernels={slow_device_share: 1, slow_device_delay: 0.25}";
  const auto with_rank = [&](const char* slowdown) {
    return SecondsOf(
        kSmallModel,
        {all_slow, absl::StrCat("conditions.slow_ranks=[{rank: 0, slowdown: ", slowdown, "}]")});
  };
  EXPECT_GT(StepOf(kSmallModel, {all_slow}).result.breakdown_s().slow_devices(), 0);
  EXPECT_EQ(with_rank("1.2"), SecondsOf(kSmallModel, {all_slow}));
  // The optimizer, which slow devices spare, is under 1% of this step.
  EXPECT_NEAR(
      with_rank("2") / SecondsOf(kSmallModel, {"conditions.slow_ranks=[{rank: 0, slowdown: 2}]"}),
      1, 0.01);
}

TEST(Causes, AWaitForGradientsOverALongLinkIsNoBubble) {
  const auto step_with = [](const char* latency) {
    return StepOf(
               kSmallModel,
               {"job.parallelism={pipeline: 4, order: [pipeline]}",
                absl::StrCat("cluster.fabric={kind: explicit, links: [{from: 'node[0-1]', to: a}, "
                             "{from: 'node[2-3]', to: b}, {from: a, to: b, count: 8, latency: ",
                             latency, "}]}")})
        .result;
  };
  const schema::StepResult near = step_with("1 us");
  const schema::StepResult far = step_with("30 ms");
  const double added_s = far.time_s() - near.time_s();
  ASSERT_GT(added_s, 0.2 * near.time_s());
  EXPECT_GT(far.breakdown_s().data_comm() - near.breakdown_s().data_comm(), 0.9 * added_s);
  EXPECT_TRUE(Says(WarningsOf(kSmallModel, {"cluster.nic.latency=30 ms"}), "window"));
}

TEST(Causes, GroupsThatCrossRacksAreNamedAndMakeNoStragglers) {
  const Texts racks = {"cluster={accelerator: gb200, nodes: 6, scale_up: {domain: 12}}",
                       "job.global_batch=48", "job.model={experts: 24, top_k: 2}"};
  const auto with_experts = [&](const char* degree) {
    Texts settings = racks;
    settings.push_back(absl::StrCat("job.parallelism.expert=", degree));
    return settings;
  };
  // Of ranks 0-7, 8-15 and 16-23, only the second eight lie in both racks of 12.
  EXPECT_TRUE(Says(WarningsOf(kSmallModel, with_experts("8")), "1 of 3 expert groups cross racks"));
  EXPECT_FALSE(Says(WarningsOf(kSmallModel, with_experts("12")), "cross"));
  EXPECT_EQ(StepOf(kSmallModel, with_experts("8")).result.breakdown_s().straggler(), 0);
  EXPECT_TRUE(Says(WarningsOf(kSmallModel, {"job.parallelism.tensor=8"}), "2 of 2 tensor groups"));
}

TEST(Causes, WhatIsAssumedOrNotSimulatedIsSaid) {
  EXPECT_TRUE(Says(WarningsOf(kSmallModel, {"cluster.accelerator.power=400 W"}), "power_limit"));
  EXPECT_TRUE(Says(
      WarningsOf(kSmallModel, {"cluster.accelerator=gb200", "cluster.accelerators_per_node=null"}),
      "taken to hold 8"));
  EXPECT_TRUE(Says(WarningsOf(kSmallModel, {"cluster.accelerator=b200",
                                            "job.framework.attention_kernels=flash3"}),
                   "not written for blackwell"));
}

TEST(Causes, OnAMeshTwoRanksHaveOneLink) {
  // 1 GB each way over 64 GB/s, against all seven links for eight ranks.
  const auto seconds = [](int ranks) {
    return SecondsOf(R"(
cluster: {accelerator: mi300x, nodes: 1, scale_up: {latency: 0}, collective_library: ideal}
job: {synthetic: {forward: 0 s, gradient: 1 GB}, overlap: {gradient: false}})",
                     {absl::StrCat("job.parallelism.data=", ranks)});
  };
  EXPECT_NEAR(seconds(2), 1 / 64.0, 1e-6);
  EXPECT_NEAR(seconds(8), 2 * 7 / 8.0 / 448, 1e-6);
}

}  // namespace
}  // namespace goodputsim::scenarios
