#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/scenarios/simulate/site/site_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kNvl72[] = R"(
cluster: {extends: gb200-nvl72, nodes: 1728}
job:
  model: {extends: deepseek-v3, name: kimi-k2, heads: 64, experts: 384, dense_layers: 1, vocab: 163840}
  precision: fp8
  sequence_length: 4096
  microbatches: 4
  micro_batch: 2
  parallelism: {pipeline: 4, virtual_stages: 8, expert: 24}
  recompute: selective)";

// Two domains of 12.
constexpr char kTwoRacks[] = R"(
cluster: {accelerator: h100-sxm, nodes: 6, accelerators_per_node: 4, scale_up: {domain: 12}}
job:
  model: {layers: 2, hidden: 1280, heads: 40, vocab: 1280, experts: 40, top_k: 2}
  sequence_length: 512
  microbatches: 2)";

TEST(Racks, AlignedStepsAgreeOverExpertDegrees) {
  std::vector<double> seconds;
  for (const int expert : {16, 24, 32, 64}) {
    const schema::Result result = ResultWith(
        kNvl72, {"cluster.placement=aligned", absl::StrCat("job.parallelism.expert=", expert)});
    // 96 racks leave 8 of 72 each, unless three groups of 24 fill them.
    EXPECT_EQ(result.placement().stranded_accelerators(), expert == 24 ? 0 : 768);
    EXPECT_EQ(result.ranks() + result.placement().stranded_accelerators(), 6912);
    EXPECT_EQ(result.placement().crossing_expert_groups(), 0);
    EXPECT_EQ(absl::StrContains(AllWarnings(result), "768 of 6,912 accelerators are stranded"),
              expert != 24);
    seconds.push_back(result.step().time_s());
  }
  EXPECT_LT(std::ranges::max(seconds), 1.1 * std::ranges::min(seconds));
}

TEST(Racks, APackedJobCountsItsCrossingGroups) {
  // Of ranks 0-7, 8-15 and 16-23, the second group has ranks on both sides of 12.
  const schema::Result result = ResultWith(kTwoRacks, {"job.parallelism.expert=8"});
  EXPECT_EQ(result.placement().crossing_expert_groups(), 1);
  EXPECT_EQ(result.placement().stranded_accelerators(), 0);
  EXPECT_TRUE(Says(AllWarnings(result), "1 of 3 expert groups cross racks"));
  EXPECT_TRUE(Says(AllWarnings(result), "cluster.placement=aligned"));
}

TEST(Racks, AGroupCrossesWhereverItsMiddleRanksLie) {
  const schema::Result result = ResultWith(kTwoRacks, {"job.parallelism={expert: 10, data: 10}",
                                                       "cluster.placement={nodes: [0, 3, 1]}"});
  EXPECT_EQ(result.placement().crossing_expert_groups(), 1);
  EXPECT_TRUE(Says(AllWarnings(result), "Expert traffic between racks is unvalidated"));
}

TEST(Racks, RemediesForMemoryFitTheAlignedRoom) {
  const Texts full = {"cluster.placement=aligned", "job.parallelism.expert=64",
                      "job.micro_batch=4"};
  const schema::Result result = ResultWith(kNvl72, full);
  ASSERT_GT(result.memory().remedies_size(), 0);
  for (const std::string& remedy : result.memory().remedies()) {
    const Texts changes = absl::StrSplit(remedy.substr(0, remedy.find(" (")), " and ");
    Texts settings = full;
    settings.insert(settings.end(), changes.begin(), changes.end());
    EXPECT_EQ(RefusalOf(kNvl72, settings), "accepted") << remedy;
  }
}

TEST(Racks, AlignedGroupsStayWholeInAnyOrderAndInPartsOfNodes) {
  for (const char* layout :
       {"{expert: 8}", "{expert: 5}", "{tensor: 5}", "{tensor: 2, expert: 4}",
        "{tensor: 2, expert: 5}", "{expert: 4, pipeline: 2, order: [pipeline]}",
        "{tensor: 4, context: 2, order: [context, tensor]}"}) {
    const SimulatedStep step =
        StepOf(kTwoRacks, {"cluster.placement=aligned", absl::StrCat("job.parallelism=", layout)});
    EXPECT_EQ(step.placement.crossing_tensor_groups() + step.placement.crossing_expert_groups(), 0)
        << layout;
    EXPECT_GT(step.ranks, 12) << layout;
    EXPECT_EQ(step.placement.stranded_accelerators(), 2 * (12 % step.block_ranks)) << layout;
  }
}

TEST(Racks, AlignedIsTheSameAsListingThoseNodes) {
  const Texts layout = {"job.parallelism={expert: 8, data: 16}"};
  EXPECT_EQ(SecondsOf(kTwoRacks, {layout[0], "cluster.placement=aligned"}),
            SecondsOf(kTwoRacks, {layout[0], "cluster.placement={nodes: [0, 1, 3, 4]}"}));
}

TEST(Racks, AGivenGroupHoldsForAMeasuredStep) {
  const schema::Result result = ResultWith(R"(
      cluster: {extends: gb200-nvl72, nodes: 702, placement: {group: 64}}
      job: {step_time: 1 s})");
  EXPECT_EQ(result.ranks(), 2496);  // As CoreWeave's 39 racks in MLPerf.
  EXPECT_EQ(result.placement().stranded_accelerators(), 39 * 8);
}

TEST(Racks, WhatCannotBeAlignedIsRefusedByName) {
  EXPECT_TRUE(Says(
      RefusalOf(kTwoRacks, {"cluster.placement=aligned", "job.parallelism={expert: 20, data: 20}"}),
      "cluster.placement: aligned cannot keep"));
  EXPECT_TRUE(Says(
      RefusalOf(kTwoRacks, {"cluster.placement=aligned", "job.parallelism={expert: 8, data: 24}"}),
      "8 accelerators are stranded, but the job has 24"));
  EXPECT_TRUE(Says(RefusalOf(kTwoRacks, {"cluster.placement={kind: random, group: 4}"}),
                   "cluster.placement.group: "));
}

}  // namespace
}  // namespace goodputsim::scenarios
