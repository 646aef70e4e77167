// Who holds which layers, tokens and batches.
#include "workloads/layout/layout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "workloads/layout/layer_split.h"
#include "workloads/training/channels.h"
#include "workloads/training/expert_load.h"
#include "workloads/training/input_pipeline.h"

namespace goodputsim::workloads {
namespace {

TEST(LayerSplit, SparesTheEndsAndLosesNoLayer) {
  EXPECT_EQ(SplitLayers(30, 4), (std::vector{7, 8, 8, 7}));
  EXPECT_EQ(SplitLayers(2, 4), (std::vector{0, 1, 1, 0}));
  EXPECT_EQ(SplitStages({3, 5}, 2), (std::vector{1, 3, 2, 2}));
  for (int layers = 1; layers < 20; ++layers) {
    for (int chunks = 1; chunks <= MostChunks(layers); ++chunks) {
      const std::vector<int> split = SplitLayers(layers, chunks);
      ASSERT_EQ(std::accumulate(split.begin(), split.end(), 0), layers);
      ASSERT_LE(std::ranges::max(split) - std::ranges::min(split), 1);
    }
  }
}

TEST(Groups, FollowTheOrderOfTheAxes) {
  Strategy strategy;
  strategy.layout = {
      .tensor = 2, .context = 2, .data = 2, .pipeline = 2, .expert = 2, .expert_tensor = 2};
  const auto groups = [&](Channel channel) { return GroupsOf(strategy, channel).indices; };
  EXPECT_EQ(groups(Channel::kTensor), (std::vector{0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_EQ(groups(Channel::kContext), (std::vector{0, 2, 1, 3, 4, 6, 5, 7}));
  EXPECT_EQ(groups(Channel::kShard), (std::vector{0, 2, 4, 6, 1, 3, 5, 7}));
  EXPECT_EQ(groups(Channel::kExpertShard), (std::vector{0, 4, 1, 5, 2, 6, 3, 7}));
  strategy.shard_group = 2;
  EXPECT_EQ(groups(Channel::kReplica), (std::vector{0, 4, 2, 6, 1, 5, 3, 7}));
  EXPECT_EQ(strategy.layout.StageOf(8), 1);
  strategy.layout.order = {Axis::kTensor, Axis::kPipeline, Axis::kContext, Axis::kData};
  EXPECT_EQ(strategy.layout.StageOf(8), 0);
  EXPECT_EQ(strategy.layout.RankInStage(1, 2), 6);
}

TEST(ExpertLoads, KeepEveryTokenOrDropThoseBeyondTheCapacity) {
  const Layout layout = {.data = 4096, .expert = 4096};
  const std::vector<double> loads =
      DrawExpertLoads({.imbalance = 0.2}, 4096, 1, layout, 1).by_stage[0];
  EXPECT_NEAR(std::accumulate(loads.begin(), loads.end(), 0.0), 4096, 1e-6);
  EXPECT_NEAR(std::inner_product(loads.begin(), loads.end(), loads.begin(), 0.0) / 4096, 1.04,
              0.004);
  const ExpertLoads capped =
      DrawExpertLoads({.imbalance = 0.2, .capacity_factor = 1, .pad = false}, 4096, 1, layout, 1);
  EXPECT_EQ(std::ranges::max(capped.by_stage[0]), 1);
  // For a log-normal share of mean 1, the excess over 1 is 2 Phi(sigma / 2) - 1.
  EXPECT_NEAR(capped.dropped_fraction, 0.0789, 0.004);
}

TEST(ExpertLoads, EachLayerWaitsForItsOwnBusiestRank) {
  const Layout layout = {.data = 8, .pipeline = 4, .expert = 8};
  const ExpertLoads loads = DrawExpertLoads({.imbalance = 0.02}, 8, 256, layout, 1);
  for (int stage = 0; stage < 4; ++stage) {
    // The largest of eight standard normals has mean 1.424. Over 64 layers, no rank holds much.
    EXPECT_NEAR(std::ranges::max(loads.by_stage[stage]), 1 + 0.02 * 1.424, 0.004);
    EXPECT_NEAR(loads.MostHeld(stage), 1 + 0.02 * 1.424 / 8, 0.004);
  }
}

TEST(InputPipeline, PrefetchHidesLatencyButNotASlowStore) {
  EXPECT_EQ((InputPipeline{.read_s = 1, .latency_s = 2, .prefetch = 0}.StallSeconds(4)), 3);
  EXPECT_EQ((InputPipeline{.read_s = 1, .latency_s = 2, .prefetch = 1}.StallSeconds(4)), 0);
  EXPECT_EQ((InputPipeline{.read_s = 7, .latency_s = 2, .prefetch = 9}.StallSeconds(4)), 3);
}

TEST(LayerSplit, CountsTheEndsAsLayersIfAsked) {
  EXPECT_EQ(SplitLayersAndEnds(32, 4), (std::vector<int>{8, 9, 8, 7}));
  EXPECT_EQ(SplitLayersAndEnds(2, 4), (std::vector<int>{0, 1, 1, 0}));
  EXPECT_EQ(SplitLayersAndEnds(5, 1), (std::vector<int>{5}));
}

}  // namespace
}  // namespace goodputsim::workloads
