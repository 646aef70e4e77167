#include "tools/commands/all_commands.h"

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

Transcript SlurmTopology(const std::string& file, const std::vector<std::string>& flags = {}) {
  std::ofstream(testing::TempDir() + "/listed.txt") << file;
  return Topology("cluster: {accelerator: h100-sxm, fabric: {kind: slurm, file: listed.txt}}",
                  flags);
}

TEST(RunCommand, CountsTheRecordsOfASlurmTopology) {
  const std::string folder = testing::TempDir();
  std::ofstream(folder + "/one.conf") << "SwitchName=s Nodes=n[1-2]\n";
  std::ofstream(folder + "/one.yaml")
      << "cluster: {accelerator: h100-sxm, fabric: {kind: slurm, file: one.conf}}\n"
         "job: {step_time: 1 s}\n";
  EXPECT_THAT(DispatchCaptured(AllCommands(), {"run", folder + "/one.yaml"}).out,
              HasSubstr("1 read"));
}

TEST(TopologyCommand, ReadsBothOfSlurmsFilesAndCountsTheirRecords) {
  const std::string yaml =
      "- topology: main\n  cluster_default: true\n  tree:\n    switches:\n"
      "      - {switch: top, children: \"s[1-2]\"}\n      - {switch: s1, nodes: \"n[1-2]\"}\n"
      "      - {switch: s2, nodes: \"n[3-4]\"}\n";
  // 32 NICs, and as many uplinks.
  EXPECT_THAT(SlurmTopology(yaml).out,
              AllOf(HasSubstr("in 4 nodes"), HasSubstr("3 switches, 64 links")));
  EXPECT_THAT(SlurmTopology(yaml, {"--json"}).out,
              AllOf(HasSubstr("\"total\": 10"), HasSubstr("\"read\": 10")));
  EXPECT_THAT(
      SlurmTopology(
          "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3\nBlockSizes=2\n")
          .out,
      AllOf(HasSubstr("2 domains"), HasSubstr("lines:"), HasSubstr("2 read")));
}

TEST(TopologyCommand, WiresSlurmsRingsAsToruses) {
  // Halving a ring cuts it twice, each time 8 cables of 50 GB/s. A node is 1, 2 and 1 from the
  // others.
  EXPECT_THAT(SlurmTopology("RingName=r Nodes=n[1-4]").out,
              AllOf(HasSubstr("800 GB/s each way"), HasSubstr("2.33 on average")));
  const Transcript two = SlurmTopology("RingName=a Nodes=n[1-4]\nRingName=b Nodes=n[5-8]");
  EXPECT_THAT(two.out, AllOf(HasSubstr("8 switches"), HasSubstr("2.33 on average")));
  EXPECT_THAT(two.err, HasSubstr("neighbours"));
}

}  // namespace
}  // namespace goodputsim::tools
