// Counts, bisections and hop counts against cases worked by hand, and fabrics that cannot be built.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "sim/base/hash.h"
#include "tests/topology/cluster/routes.h"
#include "topology/analysis/analysis.h"
#include "topology/cluster/bill_of_materials.h"

namespace goodputsim::topology {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

std::vector<int64_t> SwitchesByTier(const ClusterSpec& spec) {
  std::vector<int64_t> counts;
  for (const SwitchTierCount& tier : CountSwitchTiers(Built(spec))) counts.push_back(tier.switches);
  return counts;
}

double BisectionInCables(const ClusterSpec& spec) {
  return BisectionBandwidth(Built(spec)).bytes_per_s() / 50e9;
}

ClusterSpec WithRatios(ClusterSpec spec, std::vector<double> ratios) {
  spec.fabric.oversubscription = std::move(ratios);
  return spec;
}

TEST(FatTree, MatchesTheTextbook) {
  // Radix k: k^2/2 hosts on two tiers, and k^3/4 hosts, 5k^2/4 switches and 3k^3/4 cables on three.
  EXPECT_THAT(SwitchesByTier(SpecOf("fat_tree", 8, 1, 8)), ElementsAre(1));
  EXPECT_THAT(SwitchesByTier(SpecOf("fat_tree", 32, 1, 8)), ElementsAre(8, 4));
  EXPECT_EQ(SwitchesByTier(SpecOf("fat_tree", 33, 1, 8)).size(), 3U);
  const ClusterSpec full = SpecOf("fat_tree", 128, 1, 8);
  EXPECT_THAT(SwitchesByTier(full), ElementsAre(32, 32, 16));
  EXPECT_EQ(CountMaterials(Built(full)).cables, 384);
  EXPECT_EQ(CountMaterials(Built(full)).optics, 768);
  EXPECT_EQ(BisectionInCables(full), 64);
  // Of a host's 127 peers, 3 share its leaf and 12 more its pod.
  EXPECT_THAT(CountHops(Built(full)).fractions,
              Pointwise(DoubleNear(1e-12), {0.0, 3.0 / 127, 0.0, 12.0 / 127, 0.0, 112.0 / 127}));
}

TEST(FatTree, OversubscriptionDividesTheBisectionWhereHalvesSplitALeaf) {
  EXPECT_THAT(SwitchesByTier(WithRatios(SpecOf("fat_tree", 384, 8), {3})), ElementsAre(64, 16));
  for (const double ratio : {1.0, 1.5, 2.0, 3.0, 4.0, 7.0}) {
    for (const int nodes : {128, 130, 250}) {
      EXPECT_NEAR(BisectionInCables(WithRatios(SpecOf("fat_tree", nodes, 1), {ratio})),
                  nodes / ratio / 2, 1e-9)
          << nodes << " nodes at " << ratio;
    }
  }
}

TEST(RailOptimized, SizesLikeASuperPod) {
  // 127 nodes of 8 rails: four sets of 8 leaves, and 16 spines.
  EXPECT_THAT(SwitchesByTier(SpecOf("rail_optimized", 127, 8)), ElementsAre(32, 16));
  EXPECT_THAT(SwitchesByTier(SpecOf("rail_optimized", 2048, 8)), ElementsAre(512, 512, 256));
}

TEST(RailOptimized, TakesSevenToOneAtTheTop) {
  // A spine has 56 ports down, so a pod has 7 sets of leaves and 32 x 8 uplinks.
  const Cluster cluster = Built(WithRatios(SpecOf("rail_optimized", 448, 8), {1, 7}));
  EXPECT_THAT(SwitchesByTier(cluster.spec()), ElementsAre(112, 64, 8));
  EXPECT_THAT(cluster.warnings(), IsEmpty());
  EXPECT_EQ(BisectionInCables(cluster.spec()), 256);
  EXPECT_FALSE(LinkCalled(cluster, "leaf0/spine[0-31]").can_bind);
  EXPECT_TRUE(LinkCalled(cluster, "spine[0-31]/core[0-7]").can_bind);
}

TEST(RailOptimized, SaysWhenTheLastPodIsMostlyEmpty) {
  // 512 leaves are 9 pods of 56, and 8 more.
  EXPECT_THAT(Built(WithRatios(SpecOf("rail_optimized", 2048, 8), {1, 7})).warnings(),
              ElementsAre(HasSubstr("pods of 56 leaves. The last of the 10 has only 8 ")));
}

TEST(RailOnly, SavesTheTierThatJoinsRails) {
  EXPECT_THAT(SwitchesByTier(SpecOf("rail_only", 64, 8)), ElementsAre(8));
  EXPECT_THAT(SwitchesByTier(SpecOf("rail_only", 32, 2, 8)), ElementsAre(16, 8));
  EXPECT_EQ(BisectionInCables(SpecOf("rail_only", 32, 2, 8)), 32);
}

TEST(Clos, TakesTiersAndPortsAsGiven) {
  ClusterSpec spec = SpecOf("fat_tree", 8, 1);
  spec.fabric.down_ports = {2};
  EXPECT_THAT(SwitchesByTier(spec), ElementsAre(4, 1));
  spec.fabric.down_ports = {};
  spec.fabric.tiers = 3;
  EXPECT_THAT(SwitchesByTier(spec), ElementsAre(4, 2, 1));
}

TEST(Clos, NeverNeedsMorePortsThanTheRadix) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const auto draw = [&](int purpose, int count) {
      return static_cast<int>(StableHash(seed, purpose) % count);
    };
    const char* const kinds[] = {"fat_tree", "rail_optimized", "rail_only"};
    ClusterSpec spec = SpecOf(kinds[draw(0, 3)], 1 + draw(1, 60), 1 + draw(2, 5), 5 + draw(3, 12));
    spec.fabric.oversubscription = {1.0 + draw(4, 4), 1 + 0.5 * draw(5, 3)};
    const Cluster cluster = Built(spec);
    for (const SwitchTierCount& tier : CountSwitchTiers(cluster)) {
      ASSERT_LE(tier.used_ports, spec.fabric.radix) << "seed " << seed;
    }
    ASSERT_TRUE(cluster.CheckConnected().ok()) << "seed " << seed;
  }
}

TEST(Clos, TheBisectionByGroupsIsThatOfTheWholeGraph) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const auto draw = [&](int purpose, int count) {
      return static_cast<int>(StableHash(seed, purpose) % count);
    };
    const char* const kinds[] = {"fat_tree", "rail_optimized", "rail_only"};
    ClusterSpec spec = SpecOf(kinds[draw(0, 3)], 17 + draw(1, 80), 1 + draw(2, 4), 6 + draw(3, 9));
    spec.fabric.oversubscription = {1.0 + draw(4, 3), 1.0 + draw(5, 2)};
    const double by_groups = BisectionInCables(spec);
    // Cables that differ, however little, rule the shortcut out.
    spec.switch_faults = {{"leaf0", 1 - 1e-9}};
    EXPECT_NEAR(BisectionInCables(spec), by_groups, 1e-6) << "seed " << seed;
  }
}

TEST(Torus, HasTheKnownBisectionAndDiameter) {
  ClusterSpec spec = SpecOf("torus", 64, 1);  // 4 x 4 x 4; the bisection is 2N/k.
  EXPECT_EQ(CountMaterials(Built(spec)).cables, 64 + 3 * 64);
  EXPECT_EQ(CountMaterials(Built(spec)).optics, 2 * 3 * 64);
  EXPECT_EQ(BisectionInCables(spec), 32);
  EXPECT_EQ(CountHops(Built(spec)).fractions.size() - 1, 6U + 1);
  for (const std::vector<int>& shape : {std::vector{16, 4}, std::vector{4, 16}}) {
    spec.fabric.dimensions = shape;
    EXPECT_EQ(BisectionInCables(spec), 8);
  }
}

TEST(Dragonfly, IsBalancedAtFullSize) {
  // p = h = 2 and a = 4 give 9 groups with one cable between each two, and at most 4 switches.
  const Cluster cluster = Built(SpecOf("dragonfly", 72, 1, 8));
  const std::vector<CableTierCount> tiers = CountCableTiers(cluster);
  EXPECT_EQ(CountMaterials(cluster).switches, 36);
  EXPECT_EQ(tiers[1].cables, 9 * 6);
  EXPECT_EQ(tiers[2].cables, 9 * 8 / 2);
  EXPECT_EQ(CountHops(cluster).fractions.size() - 1, 4U);
  // Two groups: 4 switches x 2 global ports, halved by the ratio.
  EXPECT_EQ(BisectionInCables(SpecOf("dragonfly", 16, 1, 8)), 8);
  EXPECT_EQ(BisectionInCables(WithRatios(SpecOf("dragonfly", 16, 1, 8), {2})), 4);
}

TEST(Explicit, EightLeavesAndOneSpine) {
  ClusterSpec spec = SpecOf("explicit", 8, 1);
  for (int i = 0; i < 8; ++i) {
    spec.fabric.links.push_back({absl::StrCat("node", i), absl::StrCat("l", i)});
    spec.fabric.links.push_back({"top", absl::StrCat("l", i), Bandwidth(25e9)});
  }
  EXPECT_THAT(SwitchesByTier(spec), ElementsAre(8, 1));
  EXPECT_EQ(BisectionInCables(spec), 2);
  EXPECT_THAT(CountHops(Built(spec)).fractions, ElementsAre(0, 0, 0, 1));
}

TEST(ImpossibleFabric, NamesTheNearestThatWorks) {
  EXPECT_THAT(Refusal(SpecOf("fat_tree", 16, 1, 2)),
              AllOf(HasSubstr("cluster.fabric.radix"), HasSubstr("works is 4")));
  EXPECT_THAT(Refusal(WithRatios(SpecOf("fat_tree", 64, 1, 8), {9})),
              AllOf(HasSubstr("radix of 10"), HasSubstr("fits, 7")));
  EXPECT_THAT(Refusal(SpecOf("dragonfly", 73, 1, 8)), HasSubstr("works is 10"));
  ClusterSpec spec = SpecOf("fat_tree", 33, 1, 8);
  spec.fabric.tiers = 2;
  EXPECT_THAT(Refusal(spec), HasSubstr("Use 3 tiers, or a radix of 9"));
  spec = WithRatios(SpecOf("fat_tree", 256, 1), {3});
  spec.fabric.down_ports = {32};
  EXPECT_THAT(Refusal(spec), HasSubstr("works is 33"));
  spec = SpecOf("torus", 24, 1);
  spec.fabric.dimensions = {5, 5};
  EXPECT_THAT(Refusal(spec), HasSubstr("Use [6, 4]"));
  spec = SpecOf("rail_only", 4, 8);
  spec.scale_up.domain = 12;
  EXPECT_THAT(Refusal(spec), HasSubstr("Use 8 or 16"));
  spec.scale_up.domain = 4;
  EXPECT_THAT(Refusal(spec), HasSubstr("Use 8, or"));
  EXPECT_THAT(Refusal(SpecOf("fat_tree", 1 << 20, 8)), HasSubstr("at most 524,288 nodes"));
}

TEST(ImpossibleFabric, ExplicitLinksMustCoverTheNodes) {
  ClusterSpec spec = SpecOf("explicit", 2, 1);
  const auto refusal = [&](std::vector<LinkSpec> links) {
    spec.fabric.links = std::move(links);
    return Refusal(spec);
  };
  EXPECT_THAT(refusal({{"node0", "s"}}), HasSubstr("node1/nic0 has no link"));
  EXPECT_THAT(refusal({{"node2", "s"}}), HasSubstr("node0 to node1"));
  EXPECT_THAT(refusal({{"node0", "s"}, {"node1", "s"}, {"node1", "t"}}),
              HasSubstr("nic.count to 2"));
  EXPECT_THAT(refusal({{"node0", "s"}, {"node1", "s"}, {"x", "y"}}),
              HasSubstr("reaches the switch"));
  EXPECT_THAT(refusal({{"node0", "node0"}}), HasSubstr("to itself"));
}

TEST(SettingsWithoutEffect, AreWarnedOf) {
  EXPECT_THAT(Built(WithRatios(SpecOf("rail_optimized", 32, 8), {4})).warnings(),
              ElementsAre(HasSubstr("PXN")));
  EXPECT_THAT(Built(WithRatios(SpecOf("fat_tree", 8, 8), {4})).warnings(),
              ElementsAre(HasSubstr("only 1 tier")));
  EXPECT_THAT(Built(WithRatios(SpecOf("torus", 8, 8), {4})).warnings(),
              ElementsAre(HasSubstr("no effect")));
}

}  // namespace
}  // namespace goodputsim::topology
