// The groups that a scheduler sees, and whose traffic a switch or a cable can carry.
#include "topology/analysis/switch_levels.h"

#include <gmock/gmock.h>

#include <vector>

#include "tests/topology/cluster/routes.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {
namespace {

std::vector<int32_t> GroupsOfSize(int nodes, int size) {
  std::vector<int32_t> groups;
  for (int node = 0; node < nodes; ++node) groups.push_back(node / size);
  return groups;
}

TEST(SwitchLevels, AreLeavesThenPodsThenTheWhole) {
  EXPECT_THAT(
      SwitchLevels(Built(SpecOf("fat_tree", 128, 1, 8))).groups_of_nodes(),
      testing::ElementsAre(GroupsOfSize(128, 4), GroupsOfSize(128, 16), GroupsOfSize(128, 128)));
  // The two rails' leaves serve the same four nodes.
  EXPECT_THAT(SwitchLevels(Built(SpecOf("rail_optimized", 16, 2, 8))).groups_of_nodes(),
              testing::ElementsAre(GroupsOfSize(16, 4), GroupsOfSize(16, 16)));
}

TEST(SwitchLevels, AJobDependsOnlyOnWhatLiesBetweenItsNodes) {
  const Cluster cluster = Built(SpecOf("fat_tree", 128, 1, 8));
  const Wiring& wiring = cluster.parts().wiring;
  const SwitchLevels levels(cluster);
  // The switches above the leaves, and the cables between switches.
  const auto carrying = [&](const std::vector<int32_t>& nodes) {
    std::pair<int, int> counts;
    for (int one = 0; one < std::ssize(wiring.switches); ++one)
      counts.first += wiring.switches[one].tier > 0 && levels.SwitchCarries(one, nodes);
    for (int one = 0; one < std::ssize(wiring.cables); ++one)
      counts.second += levels.CableCarries(128 + one, nodes);
    return counts;
  };
  EXPECT_EQ(carrying({0, 3}), std::pair(0, 0));
  // A pod has four spines, and each leaf a cable to each.
  EXPECT_EQ(carrying({0, 4}), std::pair(4, 2 * 4));
  // Each spine has four cables to the sixteen cores.
  EXPECT_EQ(carrying({0, 16}), std::pair(2 * 4 + 16, 2 * 4 + 2 * 16));
}

}  // namespace
}  // namespace goodputsim::topology
