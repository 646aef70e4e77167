// Routes worked by hand, on whole and damaged fabrics; placement and failure domains.
#include "tests/topology/cluster/routes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "topology/cluster/failure_domains.h"
#include "topology/cluster/placement.h"

namespace goodputsim::topology {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Weights = std::map<std::string, double>;

TEST(Route, TheTextbookNetworkIsExact) {
  ClusterSpec spec = SpecOf("single_switch", 256, 1);
  spec.nic.latency = Duration::Seconds(5e-6);
  spec.fabric.hop_latency = {};
  const NamedRoute route = RouteOf(Built(spec), 3, 200);
  EXPECT_EQ(route.weights, (Weights{{"node3/nic0 out", 1}, {"node200/nic0 in", 1}}));
  EXPECT_EQ(route.latency_us, 5);
  EXPECT_EQ(LinkCalled(Built(spec), "node3/nic0 out").capacity.bytes_per_s(), 50e9);
  spec.nic.overhead = Duration::Seconds(1e-6);
  spec.nic.efficiency = 0.5;
  EXPECT_EQ(RouteOf(Built(spec), 3, 200).latency_us, 7);
  EXPECT_EQ(LinkCalled(Built(spec), "node3/nic0 out").capacity.bytes_per_s(), 25e9);
}

TEST(Route, StaysInsideAScaleUpDomain) {
  ClusterSpec spec = SpecOf("rail_optimized", 36, 4);
  spec.scale_up.domain = 72;
  const Cluster cluster = Built(spec);
  EXPECT_EQ(RouteOf(cluster, 0, 71).weights,
            (Weights{{"node0/gpu0 out", 1}, {"node17/gpu3 in", 1}}));
  EXPECT_EQ(RouteOf(cluster, 0, 71).latency_us, 0.5);
  EXPECT_EQ(RouteOf(cluster, 0, 72).weights.count("node0/nic0 out"), 1U);
}

TEST(Route, AMeshHasALinkForEachPeer) {
  ClusterSpec spec = SpecOf("single_switch", 2, 8);
  spec.scale_up.bandwidth = Bandwidth(448e9);
  spec.scale_up.mesh_links = 7;
  const Cluster cluster = Built(spec);
  EXPECT_EQ(RouteOf(cluster, 9, 14).weights, (Weights{{"node1/gpu1 to node1/gpu6", 1}}));
  EXPECT_EQ(LinkCalled(cluster, "node1/gpu1 to node1/gpu6").capacity.bytes_per_s(), 64e9);
}

TEST(Route, CrossesBetweenSitesOnTheirOwnLink) {
  ClusterSpec spec = SpecOf("fat_tree", 6, 1);
  spec.sites = {3, Bandwidth(1e9), Duration::Seconds(0.01)};
  const NamedRoute route = RouteOf(Built(spec), 5, 0);
  EXPECT_EQ(route.weights,
            (Weights{{"node5/nic0 out", 1}, {"site2/site0", 1}, {"node0/nic0 in", 1}}));
  EXPECT_NEAR(route.latency_us, 10'000, 10);
}

// Five groups of two switches. Switch 0 has cables to switch 3, in the receiver's group, and to 7.
TEST(Route, ValiantsDetoursTakeEachGlobalCableOfTheFirstSwitch) {
  ClusterSpec spec = SpecOf("dragonfly", 20, 1, 5);
  spec.fabric.nics_per_switch = spec.fabric.switches_per_group = 2;
  spec.fabric.routing = Routing::kValiant;
  for (const double share : {0.0, 0.5, 1.0}) {
    spec.fabric.detour_share = share;
    Weights weights = RouteOf(Built(spec), 0, 4).weights;
    EXPECT_NEAR(weights["switch0/switch7"], share / 2, 1e-12) << testing::PrintToString(weights);
    // From switch 7, one of the three shortest ways on leads back through switch 0.
    EXPECT_NEAR(weights["switch0/switch3"], 1 - share / 2 + share / 6, 1e-12)
        << testing::PrintToString(weights);
    EXPECT_NEAR(
        weights["switch3/switch2"] + weights["switch5/switch2"] + weights["switch9/switch2"], 1,
        1e-12);
  }
}

TEST(Route, PxnChangesRailBeforeTheFabric) {
  ClusterSpec spec = SpecOf("rail_optimized", 32, 8);
  const NamedRoute route = RouteOf(Built(spec), 0, 11);
  EXPECT_EQ(route.weights, (Weights{{"node0/gpu0 out", 1},
                                    {"node0/gpu3 in", 1},
                                    {"node0/nic3 out", 1},
                                    {"node1/nic3 in", 1}}));
  EXPECT_DOUBLE_EQ(route.latency_us, 0.5 + 2 + 0.3);
  spec.fabric.pxn = false;
  EXPECT_EQ(RouteOf(Built(spec), 0, 11).weights, (Weights{{"node0/nic0 out", 1},
                                                          {"leaf0/spine[0-3]", 1},
                                                          {"spine[0-3]/leaf3", 1},
                                                          {"node1/nic3 in", 1}}));
  EXPECT_DOUBLE_EQ(RouteOf(Built(spec), 0, 11).latency_us, 2 + 3 * 0.3);
}

TEST(Route, StripesOverNicsOrSharesThem) {
  ClusterSpec spec = SpecOf("single_switch", 2, 4);
  spec.nic.count = 8;
  EXPECT_EQ(RouteOf(Built(spec), 1, 4).weights, (Weights{{"node0/nic2 out", 0.5},
                                                         {"node0/nic3 out", 0.5},
                                                         {"node1/nic0 in", 0.5},
                                                         {"node1/nic1 in", 0.5}}));
  spec.nic.count = 2;
  EXPECT_EQ(RouteOf(Built(spec), 1, 6).weights,
            (Weights{{"node0/nic0 out", 1}, {"node1/nic1 in", 1}}));
}

TEST(Route, SpreadsOverTheShortestPathsOfATorus) {
  ClusterSpec spec = SpecOf("torus", 25, 1);
  spec.fabric.dimensions = {5, 5};
  EXPECT_EQ(RouteOf(Built(spec), 0, 9).weights, (Weights{{"node0/nic0 out", 1},
                                                         {"router0/router4", 0.5},
                                                         {"router4/router9", 0.5},
                                                         {"router0/router5", 0.5},
                                                         {"router5/router9", 0.5},
                                                         {"node9/nic0 in", 1}}));
}

TEST(Route, NodesForwardOnExplicitLinksBetweenThem) {
  ClusterSpec spec = SpecOf("explicit", 3, 1);
  spec.fabric.links = {{"node0", "node1"}, {"node1", "node2", {}, 1, Duration::Seconds(10e-6)}};
  EXPECT_DOUBLE_EQ(RouteOf(Built(spec), 0, 2).latency_us, 2 + 3 * 0.3 + 10);
}

TEST(AllPairs, LoadsAnOversubscribedUplinkByHand) {
  // Four leaves of 6 NICs and 2 uplinks: each sends to 18 others.
  ClusterSpec spec = SpecOf("fat_tree", 24, 1, 8);
  spec.fabric.oversubscription = {3};
  const Cluster cluster = Built(spec);
  const std::vector<double> ones(24, 1);
  std::vector<sim::LinkShare> shares;
  ASSERT_TRUE(cluster.RouteAllPairs(*PlaceRanks(cluster, {}, 24), ones, ones, shares).ok());
  EXPECT_EQ(shares.size(), 2U * (24 + 4));
  for (const sim::LinkShare& share : shares)
    EXPECT_EQ(share.weight, cluster.TierOf(share.link) == 1 ? 23 : 6 * 18);
  EXPECT_EQ(LinkCalled(cluster, "leaf0/spine0").capacity.bytes_per_s(), 100e9);
}

// Folding finds symmetry by comparing weights exactly.
TEST(AllPairs, GivesLinksThatAreAlikeTheSameBits) {
  const Cluster cluster = Built(SpecOf("rail_optimized", 36, 3, 12));
  const std::vector<double> weights(108, 1.0 / 107);
  std::vector<sim::LinkShare> shares;
  ASSERT_TRUE(cluster.RouteAllPairs(*PlaceRanks(cluster, {}, 108), weights, weights, shares).ok());
  std::map<std::pair<int, bool>, std::set<double>> seen;
  for (const sim::LinkShare& share : shares) {
    const LinkPlace place = cluster.PlaceOf(share.link);
    seen[{place.tier, place.upward}].insert(share.weight);
  }
  EXPECT_EQ(seen.size(), 2U * 4);
  for (const auto& [kind, distinct] : seen) EXPECT_EQ(distinct.size(), 1U) << kind.first;
}

TEST(Ecmp, HashesEvenlyAndBySeed) {
  ClusterSpec spec = SpecOf("fat_tree", 16, 1, 4);
  spec.fabric.routing = Routing::kEcmp;
  const Cluster cluster = Built(spec);
  spec.seed = 2;
  const Cluster reseeded = Built(spec);
  std::map<Weights, int> paths;
  int moved = 0;
  for (uint32_t connection = 0; connection < 400; ++connection) {
    ++paths[RouteOf(cluster, 0, 15, connection).weights];
    moved +=
        RouteOf(cluster, 0, 15, connection).weights != RouteOf(reseeded, 0, 15, connection).weights
            ? 1
            : 0;
  }
  ASSERT_EQ(paths.size(), 4U);  // One through each core.
  for (const auto& [path, count] : paths) EXPECT_NEAR(count, 100, 35);
  EXPECT_NEAR(moved, 300, 35);
  spec.fabric.connections_per_peer = 128;
  EXPECT_NEAR(RouteOf(Built(spec), 0, 15).weights["leaf0/spine0"], 0.5, 0.15);
}

TEST(Faults, MoveOnlyTheConnectionsOnThem) {
  ClusterSpec spec = SpecOf("fat_tree", 32, 1, 8);
  spec.fabric.routing = Routing::kEcmp;
  const Cluster whole = Built(spec);
  spec.switch_faults = {{"spine1"}};
  const Cluster damaged = Built(spec);
  for (uint32_t connection = 0; connection < 50; ++connection) {
    const Weights before = RouteOf(whole, 0, 31, connection).weights;
    EXPECT_EQ(before == RouteOf(damaged, 0, 31, connection).weights,
              before.count("leaf0/spine1") == 0);
  }
}

TEST(Faults, ShrinkATrunkSoThatItCanBind) {
  ClusterSpec spec = SpecOf("fat_tree", 32, 1, 8);
  EXPECT_FALSE(LinkCalled(Built(spec), "leaf0/spine[0-3]").can_bind);
  spec.switch_faults = {{"SPINE1"}};
  spec.link_faults = {{"spine2/leaf0", 0.5}};
  EXPECT_TRUE(LinkCalled(Built(spec), "leaf0/spine[0-3]").can_bind);
  EXPECT_EQ(LinkCalled(Built(spec), "leaf0/spine[0-3]").capacity.bytes_per_s(), 2.5 * 50e9);
  EXPECT_EQ(LinkCalled(Built(spec), "spine[0-3]/leaf1").capacity.bytes_per_s(), 3 * 50e9);
}

TEST(Faults, ADeadNicIsBypassedOverTheOtherRails) {
  ClusterSpec spec = SpecOf("single_switch", 2, 3);
  spec.link_faults = {{"node1/nic0"}};
  EXPECT_EQ(RouteOf(Built(spec), 0, 3).weights, (Weights{{"node0/gpu0 out", 1},
                                                         {"node0/gpu1 in", 0.5},
                                                         {"node0/gpu2 in", 0.5},
                                                         {"node0/nic1 out", 0.5},
                                                         {"node0/nic2 out", 0.5},
                                                         {"node1/nic1 in", 0.5},
                                                         {"node1/nic2 in", 0.5},
                                                         {"node1/gpu1 out", 0.5},
                                                         {"node1/gpu2 out", 0.5},
                                                         {"node1/gpu0 in", 1}}));
  spec.fabric.pxn = false;
  EXPECT_THAT(Explained(RouteOf(Built(spec), 0, 3).status),
              AllOf(HasSubstr("The cut is node1/nic0"), HasSubstr("pxn")));
}

TEST(Faults, LeavesWithoutACommonSpineGoTheLongWay) {
  ClusterSpec spec = SpecOf("fat_tree", 8, 1, 4);
  spec.link_faults = {{"leaf0/spine0"}, {"leaf1/spine1"}};
  for (const Routing routing : {Routing::kAdaptive, Routing::kEcmp}) {
    spec.fabric.routing = routing;
    EXPECT_DOUBLE_EQ(RouteOf(Built(spec), 0, 2).latency_us, 2 + 5 * 0.3);
  }
}

TEST(Faults, APartitionNamesTheCutAndSparesOtherPairs) {
  ClusterSpec spec = SpecOf("fat_tree", 8, 1, 4);
  spec.link_faults = {
      {"leaf3/spine0", 0, "first"}, {"leaf1/spine0", 0, "second"}, {"leaf1/spine1", 0, "third"}};
  const Cluster cluster = Built(spec);
  EXPECT_TRUE(RouteOf(cluster, 0, 7).status.ok());
  EXPECT_TRUE(RouteOf(cluster, 2, 3).status.ok());
  const auto names_the_cut =
      AllOf(HasSubstr("second: "),
            HasSubstr("The cut is leaf1/spine0, leaf1/spine1, which isolates node2, node3."));
  EXPECT_THAT(Explained(RouteOf(cluster, 0, 2).status), names_the_cut);
  EXPECT_THAT(Explained(cluster.CheckConnected()), names_the_cut);
  const std::vector<double> ones(8, 1);
  std::vector<sim::LinkShare> shares;
  EXPECT_THAT(
      Explained(cluster.RouteAllPairs(*PlaceRanks(cluster, {}, 8), ones, ones, shares).status()),
      names_the_cut);
}

TEST(Faults, UnknownNamesAreRefusedWithThoseThatExist) {
  ClusterSpec spec = SpecOf("fat_tree", 32, 1, 8);
  spec.switch_faults = {{"spine4"}};
  EXPECT_THAT(Refusal(spec), HasSubstr("leaf0 to leaf7, spine0 to spine3"));
  spec.switch_faults = {};
  for (const auto& [name, hint] :
       std::map<std::string, std::string>{{"node32/nic0", "node0 to node31"},
                                          {"node1/nic1", "nic0 to nic0"},
                                          {"leaf0/leaf1", "leaf0/spine0"},
                                          {"leaf0/spine0/1", "0 to 0"},
                                          {"leaf0", "node0/nic0"}}) {
    spec.link_faults = {{name}};
    EXPECT_THAT(Refusal(spec), HasSubstr(hint));
  }
}

std::vector<int> Placed(const Cluster& cluster, const PlacementSpec& placement, int ranks) {
  const absl::StatusOr<std::vector<AcceleratorId>> placed = PlaceRanks(cluster, placement, ranks);
  std::vector<int> accelerators;
  for (const AcceleratorId id : placed.value_or(std::vector<AcceleratorId>()))
    accelerators.push_back(static_cast<int>(id));
  return accelerators;
}

TEST(Placement, FillsNodesInTheOrderChosen) {
  using Kind = PlacementSpec::Kind;
  const Cluster cluster = Built(SpecOf("single_switch", 16, 2));
  EXPECT_THAT(Placed(cluster, {}, 3), ElementsAre(0, 1, 2));
  EXPECT_THAT(Placed(cluster, {Kind::kExplicit, 1, {"node5", "2"}}, 3), ElementsAre(10, 11, 4));
  const std::vector<int> drawn = Placed(cluster, {Kind::kRandom, 1}, 32);
  EXPECT_EQ(std::set<int>(drawn.begin(), drawn.end()).size(), 32U);
  EXPECT_EQ(drawn[1], drawn[0] + 1);
  EXPECT_EQ(drawn, Placed(cluster, {Kind::kRandom, 1}, 32));
  EXPECT_NE(drawn, Placed(cluster, {Kind::kRandom, 2}, 32));

  EXPECT_THAT(Explained(PlaceRanks(cluster, {}, 64).status()),
              HasSubstr("64 ranks do not fit on 32"));
  EXPECT_THAT(Explained(PlaceRanks(cluster, {Kind::kExplicit, 1, {"1"}}, 3).status()),
              HasSubstr("need 2 nodes"));
  EXPECT_THAT(Explained(PlaceRanks(cluster, {Kind::kExplicit, 1, {"1", "node1"}}, 3).status()),
              HasSubstr("twice"));
}

TEST(FailureDomain, ALeafTakesOneRailOfItsNodes) {
  const FailureDomains domains(Built(SpecOf("rail_optimized", 6, 2, 6)));
  EXPECT_EQ(domains.racks(), 2);
  EXPECT_THAT(domains.Switch(3).nodes, ElementsAre(NodeId{3}, NodeId{4}, NodeId{5}));
  EXPECT_EQ(domains.Switch(4).tier, "spine");
  EXPECT_TRUE(domains.Switch(4).nodes.empty());
  EXPECT_EQ(domains.Cable(5).name, "node2/nic1");
  EXPECT_THAT(domains.Cable(5).nodes, ElementsAre(NodeId{2}));
  EXPECT_EQ(domains.Cable(12).tier, "leaf-spine");
}

}  // namespace
}  // namespace goodputsim::topology
