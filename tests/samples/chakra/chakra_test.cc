// Traces of ASTRA-sim and MLCommons, from the folder that GOODPUTSIM_SAMPLES names.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/chakra/rank_file.h"
#include "tests/scenarios/formats/chakra/trace_fixture.h"

namespace goodputsim::scenarios {
namespace {

using Kind = workloads::ChakraNode::Kind;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Pair;

std::string SamplePath(const std::string& name) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  return std::string(folder != nullptr ? folder : "GOODPUTSIM_SAMPLES") + "/chakra/" + name;
}

workloads::ChakraGraph GraphOf(const std::string& name, const ChakraSettings& settings = {}) {
  return ParseRankFile(Files().Read(SamplePath(name), kMaxFileBytes).value(), name, 0, settings)
      .value()
      .graph;
}

// How many nodes of the kind, and their microseconds.
std::pair<int64_t, int64_t> Tally(const workloads::ChakraGraph& graph, Kind kind) {
  std::pair<int64_t, int64_t> tally;
  for (const workloads::ChakraNode& node : graph.nodes) {
    if (node.kind != kind) continue;
    ++tally.first;
    tally.second += node.time.ticks() / 1'000'000;
  }
  return tally;
}

std::vector<int64_t> Sizes(const workloads::ChakraGraph& graph, sim::Collective collective) {
  std::vector<int64_t> sizes;
  for (const workloads::ChakraNode& node : graph.nodes) {
    if (!node.communicates() || node.transfer.collective != collective) continue;
    sizes.push_back(node.transfer.size.count());
  }
  return sizes;
}

double StepSecondsOf(const std::string& name) {
  return SimulateTrace(SamplePath(name)).value().step().time_s();
}

TEST(ChakraSamples, SingleCollectivesMatchTheRingForms) {
  constexpr double kMebibyteSeconds = 1048576 / 1e9;
  EXPECT_NEAR(StepSecondsOf("all_reduce_4npus_1MB/all_reduce"), 1.5 * kMebibyteSeconds, 1e-9);
  EXPECT_NEAR(StepSecondsOf("all_gather_4npus_1MB/all_gather"), 3 * kMebibyteSeconds, 1e-9);
  EXPECT_NEAR(StepSecondsOf("reduce_scatter_4npus_1MB"), 0.75 * kMebibyteSeconds, 1e-9);
  EXPECT_NEAR(StepSecondsOf("all_to_all_4npus_1MB"), 0.75 * kMebibyteSeconds, 1e-9);
}

TEST(ChakraSamples, RingOfSendsAndReceives) {
  const workloads::ChakraGraph graph = GraphOf("ring_sendrecv_8npus/custom_allreduce.0.et");
  EXPECT_EQ(graph.nodes.size(), 35);
  EXPECT_EQ(graph.dependencies.size(), 34);
  EXPECT_THAT(Tally(graph, Kind::kDevice), Pair(7, 49));
  EXPECT_EQ(Tally(graph, Kind::kSend).first, 14);
  EXPECT_EQ(Tally(graph, Kind::kReceive).first, 14);
  EXPECT_THAT(Sizes(graph, sim::Collective::kSend), Each(131072));
  const auto result = SimulateText(
      "cluster: {accelerator: h100-sxm, nodes: 1, collective_library: ideal, "
      "scale_up: {bandwidth: 1 GB/s, latency: 1 us}}\njob: {chakra: " +
      SamplePath("ring_sendrecv_8npus}"));
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_NEAR(result->step().time_s(), 14 * (131072e-9 + 1e-6) + 49e-6, 1e-9);
}

TEST(ChakraSamples, PyTorchDataParallel) {
  const workloads::ChakraGraph graph =
      GraphOf("pytorch_ddp/chakra.0.et.gz", {.dependencies = ChakraDependencies::kData});
  EXPECT_EQ(graph.nodes.size(), 3664);
  EXPECT_EQ(graph.dependencies.size(), 181878);
  EXPECT_THAT(Tally(graph, Kind::kDevice), Pair(1209, 292828));
  // The 14 wrappers of collectives, which last 1,311 us, are host work too.
  EXPECT_THAT(Tally(graph, Kind::kHost), Pair(2434 + 14, 50941 + 1311));
  EXPECT_THAT(Sizes(graph, sim::Collective::kBroadcast), ElementsAre(212480, 424));
  EXPECT_THAT(Sizes(graph, sim::Collective::kAllReduce),
              ElementsAre(8196000, 31502336, 26255360, 26550272, 9724160));
  const auto result = SimulateText("cluster: {accelerator: a100-80gb, nodes: 16}\njob: {chakra: " +
                                   SamplePath("pytorch_ddp/chakra}"));
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_EQ(result->ranks(), 128);
  EXPECT_NEAR(result->step().breakdown_s().compute(), 0.292828, 1e-9);
  EXPECT_LT(result->step().time_s(), 0.292828 + 0.052252);
}

// 287,527 us of kernels come before the last all-reduce, which nothing can then hide.
TEST(ChakraSamples, PyTorchsOptimizerWaitsForTheLastGradients) {
  const double last_all_reduce_s = 1.5 * 9724160e-9;
  EXPECT_GT(StepSecondsOf("pytorch_ddp"), 0.287527 + last_all_reduce_s);
  EXPECT_LT(StepSecondsOf("pytorch_ddp"), 0.297046 + last_all_reduce_s + 1e-3);
}

TEST(ChakraSamples, LegacyFileKeepsItsFirstNodeAndItsOrder) {
  const workloads::ChakraGraph graph = GraphOf("legacy_no_metadata/resnet50_DataParallel.0.et");
  EXPECT_EQ(graph.nodes.size(), 215);
  EXPECT_EQ(graph.dependencies.size(), 214);
  EXPECT_EQ(Tally(graph, Kind::kDevice).first, 161);
  EXPECT_EQ(Sizes(graph, sim::Collective::kAllReduce).size(), 54);
  // Only the last all-reduce, of 37,632 B, has no work to hide behind.
  const double work_s = 1e-6 * static_cast<double>(Tally(graph, Kind::kDevice).second);
  EXPECT_NEAR(StepSecondsOf("legacy_no_metadata"), work_s + 1.5 * 37632e-9, 1e-9);
}

TEST(ChakraSamples, GroupFile) {
  const ChakraGroups groups =
      ParseGroupFile(ReadTextFile(SamplePath("comm_group_sample.json")).value(), "").value();
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(groups[1].name, "2");
  EXPECT_THAT(groups[1].ranks, ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
}

}  // namespace
}  // namespace goodputsim::scenarios
