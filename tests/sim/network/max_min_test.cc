// Max-min rates from both solvers.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "sim/network/incremental_solver.h"
#include "tests/sim/base/dice.h"
#include "tests/sim/network/plain_solver.h"
#include "tests/sim/network/systems.h"

namespace goodputsim::sim {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

void ExpectRates(const FlowSystem& system, const std::vector<double>& expected,
                 std::vector<double> limits = {}) {
  limits.resize(expected.size(), kNoLimit);
  std::vector<ActiveFlow> flows;
  IncrementalSolver solver(system);
  for (size_t f = 0; f < expected.size(); ++f) {
    flows.push_back({Flow(f), Bandwidth(limits[f])});
    solver.Add(Flow(f), std::min(Bandwidth(limits[f]), system.solo_rate(Flow(f))));
  }
  EXPECT_THAT(PlainRates(system, flows), Pointwise(DoubleNear(1e-8), expected));
  solver.Solve();
  for (size_t f = 0; f < expected.size(); ++f)
    EXPECT_NEAR(solver.rate(Flow(f)).bytes_per_s(), expected[f], 1e-8) << "flow " << f;
}

TEST(MaxMin, WhatOneFlowCannotUseGoesToTheOthers) {
  ExpectRates(SystemOf({10, 4}, {{On(0)}, {On(0), On(1)}, {On(1)}}), {8, 2, 2});
}

TEST(MaxMin, LevelsFollowEachOtherAlongAChain) {
  // The first link gives 1 each. That leaves 4 of the second, 6 of the third and 14 of the last.
  ExpectRates(
      SystemOf({2, 5, 10, 20}, {{On(0)}, {On(0), On(1)}, {On(1), On(2)}, {On(2), On(3)}, {On(3)}}),
      {1, 1, 4, 6, 14});
}

TEST(MaxMin, WeightsLoadALinkButRatesStayEqual) {
  ExpectRates(SystemOf({12}, {{On(0, 3)}, {On(0)}}), {3, 3});
  ExpectRates(SystemOf({12, 1}, {{On(0, 3), On(1, 0.5)}, {On(0)}}), {2, 6});
}

TEST(MaxMin, AFlowStopsAtItsOwnLimit) {
  ExpectRates(SystemOf({12}, {{On(0)}, {On(0)}, {On(0)}}), {1, 5, 6}, {1, 5});
}

TEST(MaxMin, ALinkThatCannotBindIsSkipped) {
  FlowSystem system({{Bandwidth(10)}, {Bandwidth(1), false}});
  system.Add(std::vector{On(0), On(1)}, 0);
  system.Add(std::vector{On(0), On(1)}, 1);
  ExpectRates(system, {5, 5});
  ExpectRates(system.WithContendedLinksOnly(), {5, 5});
}

// The definition: no link is over capacity, and each flow is at its limit or the fastest on a full
// link.
TEST(MaxMin, ThePlainSolverMeetsTheDefinition) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const FlowSystem system = RandomSystem(seed, dice);
    std::vector<ActiveFlow> flows(system.route_count());
    for (size_t f = 0; f < flows.size(); ++f)
      flows[f] = {Flow(f), Bandwidth(dice.OneIn(4) ? 1e7 * dice.Between(1, 9) : kNoLimit)};
    const std::vector<double> rates = PlainRates(system, flows);
    std::vector<double> used(system.links().size());
    std::vector<double> fastest(system.links().size());
    for (size_t f = 0; f < flows.size(); ++f) {
      for (const LinkShare& share : system.shares(Flow(f))) {
        const size_t link = Index(share.link);
        used[link] += share.weight * rates[f] / system.links()[link].capacity.bytes_per_s();
        fastest[link] = std::max(fastest[link], rates[f]);
      }
    }
    EXPECT_LE(std::ranges::max(used), 1 + 1e-9);
    for (size_t f = 0; f < flows.size(); ++f) {
      const double rate = rates[f] * (1 + 1e-9);
      const auto holds_back = [&](const LinkShare& share) {
        return used[Index(share.link)] > 1 - 1e-9 && rate >= fastest[Index(share.link)];
      };
      EXPECT_TRUE(rate >= flows[f].max_rate.bytes_per_s() ||
                  std::ranges::any_of(system.shares(Flow(f)), holds_back));
    }
    EXPECT_THAT(PlainRates(system.WithContendedLinksOnly(), flows),
                Pointwise(DoubleNear(10), rates));
    EXPECT_THAT(PlainRates(system.WithoutImpliedLinks(), flows), Pointwise(DoubleNear(10), rates));
  }
}

TEST(MaxMin, ALinkThatAnotherImpliesIsDropped) {
  // Link 1 is looser than 0 for both flows. Link 2 is tighter for the second, and holds them to 3.
  const FlowSystem system =
      SystemOf({12, 12, 12}, {{On(0, 2), On(1), On(2)}, {On(0), On(1), On(2, 3)}});
  EXPECT_EQ(system.WithoutImpliedLinks().links().size(), 2);
  ExpectRates(system.WithoutImpliedLinks(), {3, 3});
}

TEST(MaxMin, IncrementalAgreesWithPlainAsFlowsComeAndGo) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const FlowSystem system = RandomSystem(seed, dice);
    IncrementalSolver solver(system);
    std::vector<ActiveFlow> flows;
    std::map<RouteId, double> told;  // Only what Solve() has reported.
    for (int step = 0; step < 60; ++step) {
      for (int change = dice.Between(1, 4); change > 0; --change) {
        const RouteId id = Flow(dice.Between(1, static_cast<int>(system.route_count())) - 1);
        if (std::erase_if(flows, [&](const ActiveFlow& flow) { return flow.route == id; }) > 0) {
          solver.Remove(id);
          told.erase(id);
        } else {
          flows.push_back({id, system.solo_rate(id).Scaled(dice.OneIn(4) ? 0.125 : 1)});
          solver.Add(id, flows.back().max_rate);
        }
      }
      for (const RouteId id : solver.Solve()) told[id] = solver.rate(id).bytes_per_s();
      ASSERT_EQ(told.size(), flows.size());
      const std::vector<double> plain = PlainRates(system, flows);
      for (size_t f = 0; f < flows.size(); ++f)
        ASSERT_NEAR(told[flows[f].route] / plain[f], 1, 1e-6) << "step " << step;
    }
  }
}

TEST(FlowSystem, RoutesOfOneOwnerDoNotCompete) {
  FlowSystem system({{Bandwidth(10)}, {Bandwidth(10)}});
  system.Add(std::vector{On(0), On(1)}, 0);
  system.Add(std::vector{On(0)}, 0);
  system.Add(std::vector{On(1, 2)}, 1);
  const FlowSystem contended = system.WithContendedLinksOnly();
  EXPECT_EQ(contended.links().size(), 1);
  EXPECT_TRUE(contended.shares(Flow(1)).empty());
  EXPECT_EQ(contended.solo_rate(Flow(1)), Bandwidth(10));
  EXPECT_EQ(contended.solo_rate(Flow(2)), Bandwidth(5));
}

}  // namespace
}  // namespace goodputsim::sim
