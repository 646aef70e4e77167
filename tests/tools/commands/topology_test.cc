#include "tools/commands/commands.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "tests/tools/cli/transcript.h"

namespace goodputsim::tools {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kSmallFatTree[] =
    "cluster: {accelerator: h100-sxm, nodes: 8, accelerators_per_node: 1, fabric: {kind: fat_tree, "
    "radix: 4}}\n";

Transcript Topology(const std::string& scenario, std::vector<std::string> flags = {}) {
  const std::string path = testing::TempDir() + "/design.yaml";
  std::ofstream(path) << scenario;
  flags.insert(flags.begin(), {"topology", path});
  return DispatchCaptured(AllCommands(), flags);
}

TEST(TopologyCommand, ShowsTheFiguresAndTheNames) {
  EXPECT_THAT(Topology(kSmallFatTree).out,
              AllOf(HasSubstr("200 GB/s each way"), HasSubstr("6 switches, 16 links, 32 optics"),
                    HasSubstr("leaf0/spine0 to leaf3/spine1")));
  EXPECT_THAT(Topology(kSmallFatTree, {"--json"}).out,
              AllOf(HasSubstr("\"accelerators\": 8"), HasSubstr("\"switches\": 6"),
                    HasSubstr("\"links\": 16"), HasSubstr("\"tiers\": 2"),
                    HasSubstr("\"bisection_bytes_per_s\": 200000000000")));
}

TEST(TopologyCommand, APartitionIsAnErrorAtItsLine) {
  const Transcript result = Topology(std::string(kSmallFatTree) +
                                     "conditions: {switches: [{switch: leaf1, removed: true}]}");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("design.yaml:2"), HasSubstr("leaf1")));
}

TEST(TopologyCommand, WritesGraphvizWithNamesAsText) {
  const std::string path = testing::TempDir() + "/fabric.dot";
  const Transcript result = Topology(
      R"(cluster: {accelerator: h100-sxm, nodes: 1, fabric: {kind: explicit, links: [{from: node0, to: 'a"\'}]}})",
      {"--dot", path});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  std::ifstream file(path);
  EXPECT_THAT(std::string(std::istreambuf_iterator<char>(file), {}),
              AllOf(HasSubstr(R"(label="a\"\\")"), HasSubstr("n0 -- s0"), HasSubstr("x8")));
}

}  // namespace
}  // namespace goodputsim::tools
