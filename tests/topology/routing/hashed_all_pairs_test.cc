// An all-to-all under ECMP, counted in bulk or drawn, against its routes pair by pair.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/base/hash.h"
#include "tests/topology/cluster/routes.h"

namespace goodputsim::topology {
namespace {

struct AllToAll {
  // The first `count` accelerators. Uneven weights run from 1 to 2.
  AllToAll(ClusterSpec spec, int count, bool even) : cluster(Hashing(std::move(spec))) {
    for (int i = 0; i < count; ++i) {
      members.push_back(MakeId<AcceleratorId>(i));
      send.push_back(even ? 0.3 : 1 + static_cast<double>(StableHash(i, 1) % 8) / 7);
      receive.push_back(even ? 2 : 1 + static_cast<double>(StableHash(i, 2) % 8) / 7);
    }
    std::vector<sim::LinkShare> shares;
    latency = *cluster.RouteAllPairs(members, send, receive, shares);
    Take(shares, loads);
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < count; ++j) {
        if (i == j) continue;
        plain_latency = std::max(
            plain_latency, *cluster.Route(members[i], members[j], 0, send[i] * receive[j], shares));
        Take(shares, plain_loads);
      }
    }
  }

  static Cluster Hashing(ClusterSpec spec) {
    spec.fabric.routing = Routing::kEcmp;
    return Built(spec);
  }

  // Through pointers, since tests are not optimised.
  void Take(std::vector<sim::LinkShare>& shares, std::vector<double>& sums) const {
    if (sums.empty()) sums.resize(cluster.links().size());
    double* sum = sums.data();
    for (const sim::LinkShare *share = shares.data(), *end = share + shares.size(); share != end;
         ++share) {
      sum[static_cast<int>(share->link)] += share->weight;
    }
    shares.clear();
  }

  Cluster cluster;
  std::vector<AcceleratorId> members;
  std::vector<double> send;
  std::vector<double> receive;
  std::vector<double> loads;  // By link.
  std::vector<double> plain_loads;
  Duration latency;
  Duration plain_latency;
};

TEST(HashedAllPairs, CountsExactlyThePathsOfItsPairs) {
  std::vector<ClusterSpec> specs = {
      SpecOf("fat_tree", 160, 1, 32), SpecOf("fat_tree", 160, 1, 12),
      SpecOf("fat_tree", 160, 1, 8),  SpecOf("fat_tree", 170, 1, 6),
      SpecOf("fat_tree", 900, 1, 16), SpecOf("rail_optimized", 40, 4, 12),
      SpecOf("dragonfly", 80, 2, 16)};
  specs.push_back(SpecOf("rail_optimized", 40, 4, 12));
  specs.back().fabric.pxn = false;
  specs.back().fabric.oversubscription = {2};
  specs.back().fabric.connections_per_peer = 3;
  specs.push_back(SpecOf("fat_tree", 160, 1, 8));
  specs.back().link_faults = {{"leaf1/spine1"}};
  specs.back().switch_faults = {{"spine6"}, {"core2"}};
  for (size_t i = 0; i < specs.size(); ++i) {
    for (const bool even : {true, false}) {
      SCOPED_TRACE(testing::Message() << "fabric " << i << (even ? ", even" : ", uneven"));
      specs[i].seed = i;
      const AllToAll all(specs[i], 160, even);
      EXPECT_EQ(all.latency, all.plain_latency);
      for (size_t link = 0; link < all.loads.size(); ++link) {
        ASSERT_NEAR(all.loads[link], all.plain_loads[link], 1e-8) << link;
      }
    }
  }
}

// Twelve leaves of 14 NICs and two uplinks, each with 7 x 154 x 128 connections.
ClusterSpec CrowdedTree(uint64_t seed) {
  ClusterSpec spec = SpecOf("fat_tree", 168, 1, 16);
  spec.fabric.oversubscription = {7};
  spec.fabric.connections_per_peer = 128;
  spec.seed = seed;
  return spec;
}

TEST(HashedAllPairs, DrawsTheLoadsOfCrowdedLinksAsHashingSpreadsThem) {
  double drawn_squares = 0;
  double hashed_squares = 0;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    ClusterSpec spec = CrowdedTree(seed);
    if (seed >= 2) spec.link_faults = {{"leaf1/spine1"}};
    const AllToAll all(spec, 168, seed % 2 == 0);
    EXPECT_EQ(all.latency, all.plain_latency);
    double furthest = 0;
    EXPECT_NEAR(std::ranges::max(all.loads) / std::ranges::max(all.plain_loads), 1, 0.005);
    for (size_t link = 0; link < all.loads.size(); ++link) {
      if (all.loads[link] == all.plain_loads[link]) continue;
      furthest = std::max(furthest, std::abs(all.loads[link] / all.plain_loads[link] - 1));
    }
    EXPECT_GT(furthest, 1e-6) << "the loads were counted, not drawn";
    EXPECT_LT(furthest, 5 * std::sqrt(2) / 256);  // Five deviations of a difference.
    // Each leaf has two uplinks. Their sum is fixed, and their difference is chance.
    for (size_t link = 0; seed < 2 && link + 2 < all.loads.size(); ++link) {
      const LinkPlace place = all.cluster.PlaceOf(MakeId<LinkId>(link));
      if (place.tier != 2 || place.position % 2 == 1) continue;
      const double sum = all.plain_loads[link] + all.plain_loads[link + 2];
      EXPECT_NEAR(all.loads[link] + all.loads[link + 2], sum, 1e-9 * sum);
      drawn_squares += std::pow((all.loads[link] - all.loads[link + 2]) / sum, 2);
      hashed_squares += std::pow((all.plain_loads[link] - all.plain_loads[link + 2]) / sum, 2);
    }
  }
  // The middle 99% of F(48, 48).
  EXPECT_GT(drawn_squares, hashed_squares / 2.13);
  EXPECT_LT(drawn_squares, hashed_squares * 2.13);
}

}  // namespace
}  // namespace goodputsim::topology
