// Real topology.conf files, from the folder that GOODPUTSIM_SAMPLES names.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "scenarios/files/load.h"
#include "scenarios/simulate/cluster/describe.h"

namespace goodputsim::scenarios {
namespace {

schema::TopologyResult DescribeSample(const std::string& name) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  const auto scenario = ParseScenario(absl::StrCat(
      "cluster: {accelerator: gb200, accelerators_per_node: 4, fabric: {kind: slurm, file: '",
      folder != nullptr ? folder : "GOODPUTSIM_SAMPLES", "/slurm/", name, "'}}"));
  const absl::StatusOr<schema::TopologyResult> result =
      scenario.ok() ? DescribeTopology(*scenario) : scenario.status();
  EXPECT_TRUE(result.ok()) << result.status();
  return result.value_or(schema::TopologyResult());
}

TEST(SlurmSamples, Trees) {
  const schema::TopologyResult azure = DescribeSample("azure-tree.conf");
  EXPECT_EQ(azure.nodes(), 3 + 6 + 3 + 2 + 2);
  EXPECT_EQ(azure.switches(), 6);
  EXPECT_EQ(azure.max_hops(), 3);
  const schema::TopologyResult topograph = DescribeSample("topograph-tree.conf");
  EXPECT_EQ(topograph.nodes(), 12 * 8);
  EXPECT_EQ(topograph.switches(), 12 + 6 + 1);
  EXPECT_EQ(topograph.tiers(), 3);
  EXPECT_EQ(topograph.bisection_bytes_per_s(), 48 * 4 * 50e9);
}

TEST(SlurmSamples, Blocks) {
  const schema::TopologyResult azure = DescribeSample("azure-block.conf");
  EXPECT_EQ(azure.accelerators(), 4 * 72);
  EXPECT_EQ(azure.scale_up_domains(), 4);
  const schema::TopologyResult topograph = DescribeSample("topograph-block.conf");
  EXPECT_EQ(topograph.nodes(), 12 * 8);
  EXPECT_EQ(topograph.scale_up_domains(), 12);
}

}  // namespace
}  // namespace goodputsim::scenarios
