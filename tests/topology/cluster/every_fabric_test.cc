// What must hold on every kind of fabric, under both routings, whole or damaged.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "sim/base/hash.h"
#include "tests/topology/cluster/routes.h"
#include "topology/analysis/analysis.h"
#include "topology/cluster/bill_of_materials.h"
#include "topology/cluster/failure_domains.h"
#include "topology/cluster/parts.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {
namespace {

std::map<std::string, ClusterSpec> ExampleFabrics() {
  std::map<std::string, ClusterSpec> all;
  all["single_switch"] = SpecOf("single_switch", 5, 2);
  all["fat_tree_of_three_tiers"] = SpecOf("fat_tree", 11, 1, 4);
  all["fat_tree_part_filled"] = SpecOf("fat_tree", 7, 3, 8);
  all["fat_tree_part_filled"].fabric.oversubscription = {3};
  all["rail_optimized"] = SpecOf("rail_optimized", 7, 2, 4);
  all["rails_without_pxn"] = all["rail_optimized"];
  all["rails_without_pxn"].fabric.pxn = false;
  all["rail_only"] = SpecOf("rail_only", 6, 3, 4);
  all["more_nics"] = SpecOf("rail_optimized", 5, 2, 8);
  all["more_nics"].nic.count = 3;
  all["more_nics"].fabric.connections_per_peer = 2;
  all["fewer_nics"] = SpecOf("rail_only", 5, 4, 4);
  all["fewer_nics"].nic.count = 2;
  all["domains_span_nodes"] = SpecOf("rail_optimized", 8, 2, 4);
  all["domains_span_nodes"].scale_up.domain = 6;
  all["domains_split_nodes"] = SpecOf("rail_optimized", 4, 4, 8);
  all["domains_split_nodes"].scale_up.domain = 2;
  all["dragonfly"] = SpecOf("dragonfly", 10, 2, 8);
  all["torus_2d"] = SpecOf("torus", 12, 1);
  all["torus_2d"].fabric.dimensions = {4, 3};
  all["torus_3d"] = SpecOf("torus", 12, 1);
  all["explicit"] = SpecOf("explicit", 3, 2);
  all["explicit"].fabric.links = {{"node0", "a"},    {"node1", "a"},
                                  {"node1", "b"},    {"node2", "b"},
                                  {"a", "c", {}, 2}, {"b", "c", {}, 1, Duration::Seconds(1e-3)}};
  all["slurm"] = SpecOf("slurm", 5, 2);
  all["slurm"].fabric.tree = {{"l0", {0, 1, 2}},  {"l1", {2, 3}},  {"l2", {4}},
                              {"s0", {}, {0, 1}}, {"s1", {}, {1}}, {"top", {}, {3, 4, 2}}};

  const auto damaged = [&](const std::string& name, std::vector<NamedFault> links,
                           std::vector<NamedFault> switches) {
    ClusterSpec& spec = all[name + "_damaged"] = all[name];
    spec.link_faults = std::move(links);
    spec.switch_faults = std::move(switches);
  };
  damaged("rail_optimized", {{"node6/nic1"}, {"node3/nic0", 0.5}}, {{"leaf0"}, {"spine3"}});
  damaged("fat_tree_of_three_tiers", {{"leaf0/spine0"}}, {{"core0"}});
  damaged("rail_only", {{"node4/nic2"}}, {{"leaf1"}});
  damaged("domains_span_nodes", {{"node1/nic0"}, {"node1/nic1"}, {"node4/gpu0"}}, {});
  damaged("torus_2d", {{"router0/router1"}, {"router5/router6", 0.25}}, {});
  return all;
}

class EveryFabric : public testing::TestWithParam<std::tuple<std::string, Routing>> {
 protected:
  static ClusterSpec Spec() {
    ClusterSpec spec = ExampleFabrics().at(std::get<0>(GetParam()));
    spec.fabric.routing = std::get<1>(GetParam());
    return spec;
  }

  // The two ends of a link, from the wiring and not from the router. An accelerator and its NICs
  // may exchange traffic freely within a node, and so may the switches of a Clos group.
  std::pair<std::string, std::string> EndsOf(LinkId link) const {
    const ClusterParts& parts = cluster_.parts();
    const LinkPlace place = cluster_.PlaceOf(link);
    const auto switch_name = [&](int index) {
      if (parts.hashes() || parts.wiring.clos.empty()) return absl::StrCat("switch ", index);
      const int t = parts.wiring.switches[index].tier;
      const ClosTier& tier = parts.wiring.clos[t];
      return absl::StrCat("group ", t, " ", (index - tier.first_switch) / tier.width);
    };
    std::pair<std::string, std::string> ends;
    if (place.tier == 0) {
      ends = {NodeOf(place.position),
              absl::StrCat("domain ", parts.scale_up.domains[place.position])};
    } else if (place.tier == 1) {
      ends = {absl::StrCat("node ", place.position / cluster_.nics_per_node()),
              switch_name(parts.wiring.nic_cables[place.position].leaf)};
    } else {
      const Cable& cable =
          parts.wiring.cables[parts.hashes() ? place.position : parts.trunks[place.position].cable];
      ends = {switch_name(cable.a), switch_name(cable.b)};
    }
    return place.upward ? ends : std::pair(ends.second, ends.first);
  }

  std::string NodeOf(int accelerator) const {
    return absl::StrCat("node ", accelerator / cluster_.accelerators_per_node());
  }

  Cluster cluster_ = Built(Spec());
};

TEST_P(EveryFabric, EveryPairHasARouteThatConservesFlowOnLiveLinks) {
  EXPECT_TRUE(cluster_.CheckConnected().ok());
  std::map<std::string, size_t> vertices;
  const auto vertex = [&](const std::string& name) {
    return vertices.emplace(name, vertices.size()).first->second;
  };
  std::vector<std::pair<size_t, size_t>> ends;
  for (size_t link = 0; link < cluster_.links().size(); ++link) {
    const auto [tail, head] = EndsOf(MakeId<LinkId>(link));
    ends.emplace_back(vertex(tail), vertex(head));
  }
  for (int from = 0; from < cluster_.accelerators(); ++from) {
    for (int to = 0; to < cluster_.accelerators(); ++to) {
      if (from == to) continue;
      std::vector<sim::LinkShare> shares;
      ASSERT_TRUE(
          cluster_.Route(MakeId<AcceleratorId>(from), MakeId<AcceleratorId>(to), 7, 3, shares)
              .ok());
      ASSERT_FALSE(shares.empty());
      std::vector<double> balance(vertices.size());
      balance[vertex(NodeOf(from))] += 3;
      balance[vertex(NodeOf(to))] -= 3;
      for (const sim::LinkShare& share : shares) {
        ASSERT_GT(cluster_.links()[Index(share.link)].capacity.bytes_per_s(), 0);
        balance[ends[Index(share.link)].first] -= share.weight;
        balance[ends[Index(share.link)].second] += share.weight;
      }
      ASSERT_LT(std::ranges::max(balance), 1e-12) << from << " to " << to;
    }
  }
}

TEST_P(EveryFabric, AllPairsIsTheSumOfItsRoutes) {
  for (uint64_t trial = 0; trial < 4; ++trial) {
    std::vector<AcceleratorId> members;
    std::vector<double> send;
    std::vector<double> receive;
    for (int i = cluster_.accelerators() - 1; i >= 0; --i) {
      if (StableHash(trial, i) % 4 < trial) continue;
      members.push_back(MakeId<AcceleratorId>(i));
      send.push_back(static_cast<double>(StableHash(trial, i, 1) % 5) / 7);
      receive.push_back(static_cast<double>(StableHash(trial, i, 2) % 5) / 3);
    }
    std::vector<sim::LinkShare> shares;
    Duration latency;
    for (size_t i = 0; i < members.size(); ++i) {
      for (size_t j = 0; j < members.size(); ++j) {
        if (i == j || send[i] * receive[j] == 0) continue;
        latency = std::max(
            latency, *cluster_.Route(members[i], members[j], 0, send[i] * receive[j], shares));
      }
    }
    std::map<LinkId, double> expected;
    for (const sim::LinkShare& share : shares) expected[share.link] += share.weight;

    shares.clear();
    EXPECT_EQ(cluster_.RouteAllPairs(members, send, receive, shares)->ticks(), latency.ticks());
    ASSERT_EQ(shares.size(), expected.size());
    for (const sim::LinkShare& share : shares) {
      ASSERT_NEAR(share.weight, expected[share.link], 1e-9) << cluster_.LinkName(share.link);
    }
  }
}

TEST_P(EveryFabric, RandomRemovalsRerouteOrNameTheCut) {
  const FailureDomains parts(cluster_);
  std::vector<AcceleratorId> members;
  members.reserve(cluster_.accelerators());
  for (int i = 0; i < cluster_.accelerators(); ++i) members.push_back(MakeId<AcceleratorId>(i));
  const std::vector<double> ones(members.size(), 1);
  for (uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    ClusterSpec spec = Spec();
    for (uint64_t i = 0; i <= seed % 6; ++i) {
      spec.link_faults.push_back(
          {parts.Cable(static_cast<int>(StableHash(seed, i) % parts.cables())).name});
    }
    if (seed % 2 == 1) {
      spec.switch_faults.push_back(
          {parts.Switch(static_cast<int>(StableHash(seed) % parts.switches())).name});
    }
    const Cluster cluster = Built(spec);
    bool connected = true;
    std::vector<sim::LinkShare> shares;
    for (size_t pair = 0; connected && pair < members.size() * members.size(); ++pair) {
      const AcceleratorId from = members[pair / members.size()];
      const AcceleratorId to = members[pair % members.size()];
      const absl::Status status = cluster.Route(from, to, 0, 1, shares).status();
      connected = status.ok();
      if (!connected) {
        EXPECT_THAT(Explained(status), testing::HasSubstr("The cut is"));
      }
    }
    EXPECT_EQ(cluster.CheckConnected().ok(), connected);
    EXPECT_EQ(cluster.RouteAllPairs(members, ones, ones, shares).ok(), connected);
    for (const sim::LinkShare& share : shares) {
      ASSERT_GT(cluster.links()[Index(share.link)].capacity.bytes_per_s(), 0);
    }
  }
}

TEST_P(EveryFabric, EveryPartHasItsOwnNameAndIsFoundByIt) {
  const FailureDomains domains(cluster_);
  for (int i = 0; i < domains.switches(); ++i)
    EXPECT_EQ(*domains.FindSwitch(domains.Switch(i).name), i);
  for (int i = 0; i < domains.cables(); ++i)
    EXPECT_EQ(*domains.FindCable(domains.Cable(i).name), i);
  std::set<std::string> names;
  for (size_t link = 0; link < cluster_.links().size(); ++link)
    names.insert(cluster_.LinkName(MakeId<LinkId>(link)));
  EXPECT_EQ(names.size(), cluster_.links().size());
}

TEST_P(EveryFabric, CountsAgreeAndSwitchesHaveThePorts) {
  int64_t switches = 0;
  int64_t cables = 0;
  for (const SwitchTierCount& tier : CountSwitchTiers(cluster_)) {
    switches += tier.switches;
    EXPECT_LE(tier.used_ports, cluster_.spec().fabric.radix);
  }
  for (const CableTierCount& tier : CountCableTiers(cluster_)) cables += tier.cables;
  EXPECT_EQ(CountMaterials(cluster_).switches, switches);
  EXPECT_EQ(CountMaterials(cluster_).cables, cables);
  EXPECT_GT(BisectionBandwidth(cluster_).bytes_per_s(), 0);
  EXPECT_LE(BisectionBandwidth(cluster_).bytes_per_s(), cluster_.spec().nics() * 50e9 / 2);
}

std::vector<std::string> ExampleFabricNames() {
  std::vector<std::string> names;
  for (const auto& [name, spec] : ExampleFabrics()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Kinds, EveryFabric,
                         testing::Combine(testing::ValuesIn(ExampleFabricNames()),
                                          testing::Values(Routing::kAdaptive, Routing::kEcmp)),
                         [](const auto& test) {
                           return std::get<0>(test.param) +
                                  (std::get<1>(test.param) == Routing::kEcmp ? "_ecmp" : "");
                         });

TEST(FabricKinds, AreAllInTheSuite) {
  std::set<std::string> covered;
  for (const auto& [name, spec] : ExampleFabrics())
    covered.insert(FabricKinds().at(Index(spec.fabric.kind)));
  EXPECT_THAT(covered, testing::UnorderedElementsAreArray(FabricKinds()));
}

}  // namespace
}  // namespace goodputsim::topology
