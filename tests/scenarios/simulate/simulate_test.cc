#include "scenarios/simulate/simulate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

// 30 ms of work, then the textbook AllReduce of 42.394 ms.
constexpr char kDataParallelJob[] = R"(
cluster:
  accelerator: h100-sxm
  nodes: 256
  accelerators_per_node: 1
  collective_library: ideal
  nic: {bandwidth: 50 GB/s, latency: 5 us}
  fabric: {kind: single_switch, hop_latency: 0}
job:
  synthetic: {forward: 10 ms, backward: 20 ms, gradient: 1 GB}
  microbatches: 1
  overlap: {gradient: false}
)";

schema::Result Simulated(const std::vector<Setting>& settings, const Options& options = {}) {
  const absl::StatusOr<schema::Scenario> scenario = ParseScenario(kDataParallelJob, settings);
  const absl::StatusOr<schema::Result> result =
      scenario.ok() ? Simulate(*scenario, options) : scenario.status();
  EXPECT_TRUE(result.ok()) << result.status();
  return result.value_or(schema::Result());
}

TEST(Simulate, GivesTheStepAndTheUseOfEachTier) {
  const schema::Result result = Simulated({});
  EXPECT_EQ(result.ranks(), 256);
  EXPECT_NEAR(result.step().time_s(), 72.394e-3, 1e-6);
  EXPECT_FALSE(result.has_run());
  ASSERT_GT(result.network().busiest_links_size(), 0);
  EXPECT_EQ(result.network().busiest_links(0).tier(), "nic");
  EXPECT_NEAR(result.network().busiest_links(0).utilisation(), 39.844 / 72.394, 1e-4);
  Options plain;
  plain.per_message = true;
  EXPECT_NEAR(Simulated({}, plain).step().time_s(), 72.394e-3, 1e-6);
}

TEST(Simulate, ACheckRefusesReplicasThatHoldOnlyAShard) {
  schema::Scenario scenario = ParseScenario(R"(
      cluster: {accelerator: h100-sxm, nodes: 2}
      job: {model: llama3-8b, global_batch: 16, steps: 10, parallelism: {zero: 1}}
      recovery: {scope: replica})")
                                  .value();
  Warnings warnings;
  EXPECT_THAT(std::string(Check(scenario, warnings).message()), testing::HasSubstr("shard_group"));
}

TEST(Simulate, CompressionTradesBytesForTime) {
  const schema::Result result =
      Simulated({{"job.compression", "{ratio: 4, encode: 3 ms, decode: 2 ms}"}});
  EXPECT_NEAR(result.step().time_s(), (30 + 3 + 2.55 + 39.844 / 4 + 2) * 1e-3, 1e-6);
}

TEST(Simulate, TheResolvedScenarioGivesTheSameResult) {
  const schema::Result first = Simulated({{"cluster.collective_library", "nccl"},
                                          {"job.steps", "100000"},
                                          {"failures", "llama3"},
                                          {"checkpoint.size", "1 TB"},
                                          {"replications", "5"}});
  const absl::StatusOr<schema::Scenario> again = ParseScenario(ToJson(first.scenario()));
  ASSERT_TRUE(again.ok()) << again.status();
  Options one_thread;
  one_thread.threads = 1;
  const absl::StatusOr<schema::Result> second = Simulate(*again, one_thread);
  ASSERT_TRUE(second.ok()) << second.status();
  EXPECT_EQ(ToJson(second->step()), ToJson(first.step()));
  EXPECT_EQ(ToJson(second->run()), ToJson(first.run()));
  EXPECT_EQ(ToJson(second->scenario()), ToJson(first.scenario()));
}

TEST(Simulate, SaysWhereAPinnedAlgorithmCouldNotServe) {
  EXPECT_THAT(Simulated({{"job.collective_algorithm", "in_network"}}).warnings(),
              Contains(AllOf(HasSubstr("in_network"), HasSubstr("use ring"))));
}

TEST(Check, FindsACutThatTheJobMustCross) {
  const auto check = [](const char* data) {
    schema::Scenario scenario = *ParseScenario(
        kDataParallelJob, {{"conditions.links", "[{link: node200/nic0, removed: true}]"},
                           {"job.parallelism.data", data}});
    Warnings warnings;
    return Check(scenario, warnings);
  };
  EXPECT_THAT(std::string(check("256").message()), HasSubstr("node200/nic0"));
  EXPECT_TRUE(check("128").ok());
}

}  // namespace
}  // namespace goodputsim::scenarios
