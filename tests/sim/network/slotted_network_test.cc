// The parts of the gangs' network, each against a plain way to do the same.
#include "sim/gangs/slotted_network.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "tests/sim/network/systems.h"

namespace goodputsim::sim {
namespace {

// Routes over runs of up to 40 neighbouring links, as rings have.
FlowSystem LongRoutes(Dice& dice) {
  std::vector<double> capacities(dice.Between(40, 400));
  for (double& capacity : capacities) capacity = 1e9 * dice.Between(3, 4);
  std::vector<std::vector<LinkShare>> routes(dice.Between(2, 150));
  for (std::vector<LinkShare>& shares : routes) {
    const int first = dice.Between(0, static_cast<int>(capacities.size()) - 40);
    for (int hop = dice.OneIn(3) ? 0 : dice.Between(0, 39); hop >= 0; --hop)
      shares.push_back(On(first + hop, dice.Between(2, 4) / 2.0));
  }
  return SystemOf(capacities, routes);
}

TEST(FairRates, FollowThePlainSolverAsFlowsComeAndGo) {
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const FlowSystem system = seed % 3 == 0 ? LongRoutes(dice) : RandomSystem(seed, dice);
    FairRates rates(system);
    std::vector<ActiveFlow> flows;
    for (int change = 0; change < 40; ++change) {
      const RouteId route = Flow(dice.Between(0, static_cast<int>(system.route_count()) - 1));
      if (std::erase_if(flows, [&](const ActiveFlow& flow) { return flow.route == route; }) > 0) {
        rates.Remove(Index(route));
      } else {
        flows.push_back({route});
        rates.Add(Index(route), static_cast<float>(system.solo_rate(route).bytes_per_s()));
      }
      if (dice.OneIn(3)) continue;
      rates.Solve();
      const std::vector<double> plain = PlainRates(system, flows);
      // What a link's tolerance allows may all go to one flow, and be passed on to the next link.
      for (size_t f = 0; f < flows.size(); ++f) {
        ASSERT_NEAR(rates.rate(Index(flows[f].route)), plain[f],
                    3 * FairRates::kTolerance * system.solo_rate(flows[f].route).bytes_per_s())
            << "seed " << seed << ", change " << change;
      }
    }
  }
}

TEST(LoneFlows, AFlowThatCountsAsAloneSharesNoLink) {
  int alone_at_start = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    const FlowSystem system = LongRoutes(dice);
    LoneFlows lone(system);
    std::map<uint32_t, bool> alone;
    std::vector<int> users(system.links().size());
    for (int change = 0; change < 100; ++change) {
      uint32_t route = dice.Between(0, static_cast<int>(system.route_count()) - 1);
      if (alone.size() > 4) route = alone.begin()->first;
      const bool ends = alone.contains(route);
      for (const LinkShare& share : system.shares(Flow(route)))
        users[Index(share.link)] += ends ? -1 : 1;
      if (ends) {
        EXPECT_EQ(lone.End(route), alone.extract(route).mapped());
        continue;
      }
      const auto met = [&](uint32_t other) { EXPECT_TRUE(std::exchange(alone.at(other), false)); };
      alone_at_start += (alone[route] = lone.Start(route, met)) ? 1 : 0;
      for (const auto& [flow, is_alone] : alone) {
        for (const LinkShare& share : system.shares(Flow(flow)))
          ASSERT_TRUE(!is_alone || users[Index(share.link)] == 1) << "seed " << seed;
      }
    }
  }
  EXPECT_GT(alone_at_start, 0);
}

TEST(SlotQueue, GivesEachItemInItsSlotHoweverFarAhead) {
  Dice dice(0);
  SlotQueue queue;
  std::multiset<std::pair<int64_t, uint32_t>> plain;
  std::vector<uint32_t> due;
  for (uint32_t item = 0; item < 3000 || !plain.empty();) {
    for (int more = item < 3000 ? dice.Between(1, 3) : 0; more > 0; --more) {
      const int64_t slot = queue.now() + dice.Between(0, 1 << dice.Between(0, 16));
      queue.Push(slot, item);
      plain.emplace(slot, item++);
    }
    ASSERT_TRUE(queue.Advance() && queue.TakeDue(due));
    ASSERT_EQ(queue.now(), plain.begin()->first);
    for (const uint32_t one : due) ASSERT_EQ(plain.erase({queue.now(), one}), 1);
  }
  EXPECT_FALSE(queue.Advance());
}

}  // namespace
}  // namespace goodputsim::sim
