#include "scenarios/simulate/cluster/cluster.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/schema/options.pb.h"
#include "scenarios/simulate/cluster/describe.h"
#include "sim/base/status.h"
#include "topology/fabrics/fabrics.h"
#include "workloads/collectives/shape.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<schema::Scenario> Resolved(const std::string& text) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text));
  Warnings warnings;
  RETURN_IF_ERROR(ResolveCluster(scenario, warnings).status());
  return scenario;
}

std::string H100s(const std::string& keys) {
  return "cluster: {accelerator: h100-sxm, " + keys + "}\n";
}

std::string SlurmFabric(const std::string& name, const std::string& text) {
  const std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return "fabric: {kind: slurm, file: " + path;
}

absl::StatusOr<topology::Cluster> ClusterOf(schema::Scenario scenario) {
  Warnings warnings;
  return ResolveCluster(scenario, warnings);
}

TEST(ResolveCluster, FillsDefaultsFromTheAcceleratorAndReloads) {
  const schema::Scenario scenario = *Resolved("cluster: {accelerator: gb200, accelerators: 144}");
  const schema::Cluster& cluster = scenario.cluster();
  EXPECT_EQ(cluster.nodes(), 18);
  EXPECT_EQ(AcceleratorCount(cluster), 144);
  EXPECT_EQ(cluster.scale_up().domain(), 72);
  EXPECT_EQ(cluster.scale_up().bandwidth(), 900e9);
  EXPECT_EQ(cluster.nodes_per_rack(), 9);
  EXPECT_EQ(cluster.nic().count(), 8);
  EXPECT_EQ(ToYaml(*Resolved(ToYaml(scenario))), ToYaml(scenario));
  EXPECT_EQ(Resolved(H100s("accelerators: 4"))->cluster().accelerators_per_node(), 4);
}

TEST(ResolveCluster, TheSchemaAndThePlainSpecAgree) {
  const topology::ClusterSpec built = ClusterOf(*Resolved(H100s("nodes: 1")))->spec();
  const topology::ClusterSpec plain;
  EXPECT_EQ(built.scale_up.latency, plain.scale_up.latency);
  EXPECT_EQ(built.nic.latency, plain.nic.latency);
  EXPECT_EQ(built.nic.efficiency, plain.nic.efficiency);
  EXPECT_EQ(built.fabric.hop_latency, plain.fabric.hop_latency);
  EXPECT_EQ(built.fabric.pxn, plain.fabric.pxn);
}

TEST(ResolveCluster, ATransportSetsEfficiencyAndTheDefaultLatency) {
  const schema::Scenario tcp = *Resolved(H100s("nodes: 2, nic: {transport: tcp}"));
  EXPECT_EQ(tcp.cluster().nic().latency(), 50e-6);
  // Eight NICs share the host's 60 Gb/s, which one of 40 Gb/s at 70% does not reach.
  EXPECT_DOUBLE_EQ(workloads::NetworkBandwidthEach(*ClusterOf(tcp), 8).bytes_per_s(), 7.5e9 / 8);
  EXPECT_DOUBLE_EQ(workloads::NetworkBandwidthEach(*ClusterOf(tcp), 1).bytes_per_s(), 7.5e9);
  const std::string slow = "nodes: 2, nic: {transport: tcp, count: 1, bandwidth: 40 Gb/s}";
  EXPECT_DOUBLE_EQ(ClusterOf(*Resolved(H100s(slow)))->nic_bandwidth().bytes_per_s(), 3.5e9);
  EXPECT_EQ(
      Resolved(H100s("nodes: 2, nic: {transport: roce, latency: 1 us}"))->cluster().nic().latency(),
      1e-6);
}

TEST(ResolveCluster, RefusesWithKeyAndRemedy) {
  const std::string slurm = SlurmFabric("two.conf", "SwitchName=s Nodes=gpu-[01-02]") + "}";
  for (const auto& [text, expected] : std::map<std::string, std::string>{
           {H100s("nic: {count: 1}"), "cluster: has no size"},
           {H100s("accelerators: 12"), "Use 8 or 16"},
           {H100s("nodes: 2, fabric: {kind: slurm}"), "needs a file"},
           {H100s("nodes: 3, " + slurm), "Use nodes: 2"},
           {H100s(slurm + ", placement: {nodes: [gpu-2]}"),
            "cluster.placement.nodes: there is no host gpu-2. Did you mean gpu-0"},
           {H100s("nodes: 2, placement: {kind: random, nodes: [1]}"), "kind: explicit"},
           {H100s("nodes: 2") + "conditions: {links: [{link: node0/nic0}]}",
            "conditions.links[0]: needs either"},
           {H100s("nodes: 2") + "conditions: {switches: [{switch: \"leaf[0-1]\", removed: true}]}",
            "conditions.switches[0]: there is no switch leaf1"}}) {
    const absl::Status status = Resolved(text).status();
    EXPECT_THAT(absl::StrCat(KeyOf(status), ": ", status.message()), testing::HasSubstr(expected));
  }
}

TEST(ResolveCluster, TakesBareKindsAndAListOfNodesAlone) {
  const schema::Cluster cluster =
      Resolved(H100s("nodes: 2, fabric: torus, placement: random"))->cluster();
  EXPECT_EQ(cluster.fabric().kind(), "torus");
  EXPECT_EQ(cluster.placement().kind(), "random");
  EXPECT_EQ(Resolved(H100s("nodes: 2, placement: {nodes: [1]}"))->cluster().placement().kind(),
            "explicit");
}

TEST(BuildCluster, SlurmTreesGetUplinksByRatio) {
  const std::string fabric =
      SlurmFabric("tree.conf",
                  "SwitchName=a Nodes=n[0-3]\nSwitchName=b Nodes=n[4-7]\nSwitchName=x "
                  "Switches=a,b\nSwitchName=y Switches=a,b");
  const auto result = DescribeTopology(*ParseScenario(H100s(fabric + ", oversubscription: 4}")));
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_EQ(result->links(), 64 + 2 * 8);
  EXPECT_EQ(result->bisection_bytes_per_s(), 8 * 50e9);
}

TEST(BuildCluster, SlurmBlocksAreScaleUpDomains) {
  const schema::Scenario scenario = *Resolved(
      H100s(SlurmFabric("blocks.conf", "BlockName=a Nodes=n[0-2]\nBlockName=b Nodes=m[0-1]") +
            "}, placement: {nodes: [m1, \"n[0-1]\"]}"));
  const topology::Cluster cluster = *ClusterOf(*Resolved(ToYaml(scenario)));
  EXPECT_EQ(cluster.ScaleUpDomain(AcceleratorId{23}), 0);
  EXPECT_EQ(cluster.ScaleUpDomain(AcceleratorId{24}), 1);
  EXPECT_EQ(PlaceRanks(scenario, cluster, 24)->front(), AcceleratorId{32});
}

TEST(BuildCluster, ExplicitListsJoinEachToEach) {
  const auto links = [](const std::string& list) {
    return DescribeTopology(
               *ParseScenario(H100s(
                   "nodes: 4, nic: {count: 2}, fabric: {kind: explicit, links: " + list + "}")))
        ->links();
  };
  EXPECT_EQ(links("[{from: 'node[0-3]', to: 'l[0-1]'}, {from: 'l[0-1]', to: 's[0-2]', count: 2}]"),
            8 + 12);
  EXPECT_EQ(links("[{from: 'node[0-3]', to: 'node[0-3]'}]"), 8 + 6);
}

TEST(ClusterPresets, AreNonBlocking) {
  for (const auto& [name, accelerators] : std::map<std::string, int>{{"dgx-a100-pod", 160},
                                                                     {"dgx-h100-pod", 256},
                                                                     {"dgx-b200-pod", 256},
                                                                     {"gb200-nvl72", 72}}) {
    const auto result = DescribeTopology(*ParseScenario("cluster: " + name));
    ASSERT_TRUE(result.ok()) << result.status();
    EXPECT_EQ(result->accelerators(), accelerators);
    EXPECT_EQ(result->bisection_bytes_per_s(), result->full_bisection_bytes_per_s());
  }
}

TEST(SummariseNetwork, DividesBytesByCapacityAndTime) {
  const topology::Cluster cluster =
      *ClusterOf(*Resolved(H100s("nodes: 2, accelerators_per_node: 1") +
                           "conditions: {links: [{link: node1/nic0, slowdown: 2}]}"));
  std::vector<sim::LinkShare> shares;
  ASSERT_TRUE(cluster.Route(AcceleratorId{0}, AcceleratorId{1}, 0, 40e9, shares).ok());
  std::vector<double> bytes(cluster.links().size());
  for (const sim::LinkShare& share : shares) bytes[Index(share.link)] += share.weight;
  const schema::NetworkResult result = SummariseNetwork(cluster, bytes, 2);
  EXPECT_DOUBLE_EQ(result.tiers(1).mean_utilisation(), 80.0 / (2 * 150));
  ASSERT_EQ(result.busiest_links_size(), 2);
  EXPECT_EQ(result.busiest_links(0).name(), "node1/nic0 in");
  EXPECT_DOUBLE_EQ(result.busiest_links(0).utilisation(), 0.8);
  EXPECT_EQ(SummariseNetwork(cluster, bytes, 0).tiers(1).max_utilisation(), 0);
}

}  // namespace
}  // namespace goodputsim::scenarios
