// Max-min rates from both solvers, and flows in time.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "sim/network/flow_network.h"
#include "sim/network/incremental_solver.h"
#include "sim/network/plain_solver.h"
#include "tests/sim/executor/rig.h"

namespace goodputsim::sim {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr double kNoLimit = Bandwidth::Unlimited().bytes_per_s();

RouteId Flow(size_t index) { return MakeId<RouteId>(index); }

FlowSystem SystemOf(const std::vector<double>& capacities,
                    const std::vector<std::vector<LinkShare>>& routes) {
  std::vector<Link> links;
  links.reserve(capacities.size());
  for (const double capacity : capacities) links.push_back({Bandwidth(capacity)});
  FlowSystem system(links);
  for (const auto& shares : routes) system.Add(shares, static_cast<int32_t>(system.route_count()));
  return system;
}

// Odd seeds draw from few values, so that levels tie; even seeds from many.
FlowSystem RandomSystem(int seed, Dice& dice) {
  const int values = seed % 2 == 1 ? 2 : 1000;
  std::vector<double> capacities(dice.Between(1, 24));
  for (double& capacity : capacities) capacity = 1e9 * dice.Between(1, values) / values;
  std::vector<std::vector<LinkShare>> routes(dice.Between(2, 40));
  for (std::vector<LinkShare>& shares : routes) {
    ShareSum sum(capacities.size());
    for (int hop = dice.Between(1, 5); hop > 0; --hop) {
      const double weight = seed % 4 < 2 ? 1 : 2.0 * dice.Between(1, values) / values;
      sum.Add(MakeId<LinkId>(dice.Between(0, static_cast<int>(capacities.size()) - 1)), weight);
    }
    shares.assign(sum.shares().begin(), sum.shares().end());
  }
  return SystemOf(capacities, routes);
}

std::vector<double> PlainRates(const FlowSystem& system, const std::vector<ActiveFlow>& flows) {
  std::vector<double> rates;
  for (const Bandwidth rate : SolveMaxMin(system, flows)) rates.push_back(rate.bytes_per_s());
  return rates;
}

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
  }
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

struct Arrival {
  double start_s;
  double bytes;
};

// Flow f is arrival f, on route f.
std::vector<double> FinishTimes(const FlowSystem& system, const std::vector<Arrival>& arrivals,
                                const FlowNetwork::RateObserver& observer = nullptr) {
  FlowNetwork network(system, observer);
  const auto count = static_cast<uint32_t>(arrivals.size());
  for (uint32_t f = 0; f < count; ++f) network.SetAlarm(Sec(arrivals[f].start_s), count + f);
  std::vector<double> finish_s(count, -1);
  while (const auto token = network.Next()) {
    const uint32_t f = *token % count;
    if (*token < count) {
      finish_s[f] = network.now().seconds();
    } else {
      network.Start(Flow(f), arrivals[f].bytes, Bandwidth::Unlimited(), f);
    }
  }
  return finish_s;
}

// Solves from scratch at every start and finish.
std::vector<double> PlainFinishTimes(const FlowSystem& system, std::vector<Arrival> arrivals) {
  std::vector<double> finish_s(arrivals.size(), -1);
  for (double now = 0; std::ranges::min(finish_s) < 0;) {
    std::vector<ActiveFlow> flows;
    double next = kNoLimit;
    for (size_t f = 0; f < arrivals.size(); ++f) {
      if (arrivals[f].start_s > now) {
        next = std::min(next, arrivals[f].start_s);
      } else if (finish_s[f] < 0) {
        flows.push_back({Flow(f)});
      }
    }
    const std::vector<double> rates = PlainRates(system, flows);
    for (size_t f = 0; f < flows.size(); ++f)
      next = std::min(next, now + arrivals[Index(flows[f].route)].bytes / rates[f]);
    for (size_t f = 0; f < flows.size(); ++f) {
      double& bytes = arrivals[Index(flows[f].route)].bytes;
      bytes -= rates[f] * (next - now);
      if (bytes < 0.01) finish_s[Index(flows[f].route)] = next;
    }
    now = next;
  }
  return finish_s;
}

TEST(FlowNetwork, RatesChangeAsFlowsStartAndEnd) {
  // The first has 20 of 30 left at 1 s, shares until the second ends at 3 s, and sends the last 10.
  EXPECT_THAT(FinishTimes(SystemOf({10}, {{On(0)}, {On(0)}}), {{0, 30}, {1, 10}}),
              Pointwise(DoubleNear(1e-9), std::vector<double>{4, 3}));
}

TEST(FlowNetwork, NoBytesOrNoLinksTakeNoTime) {
  EXPECT_EQ(FinishTimes(SystemOf({10}, {{On(0)}, {}}), {{1, 0}, {2, 50}}),
            (std::vector<double>{1, 2}));
}

TEST(FlowNetwork, SizesAndTimesPass32Bits) {
  for (const double bytes : {0x1p31 - 1, 0x1p31, 0x1p32 - 1, 0x1p32 + 1, 5e9, 1e15})
    EXPECT_DOUBLE_EQ(FinishTimes(SystemOf({1e9}, {{On(0)}}), {{0, bytes}})[0], bytes / 1e9);
}

TEST(FlowNetwork, RandomFlowsConserveBytesAndKeepToCapacity) {
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const FlowSystem system = RandomSystem(seed, dice);
    std::vector<Arrival> arrivals(system.route_count());
    for (Arrival& arrival : arrivals)
      arrival = {0.5 * dice.Between(0, 8), 1e8 * dice.Between(1, seed % 3 == 0 ? 2 : 30)};

    std::vector<double> rates(arrivals.size());
    std::vector<double> sent(arrivals.size());
    Duration since;
    double fullest = 0;
    const auto observer = [&](RouteId id, Duration time, Bandwidth rate) {
      if (time > since) {
        std::vector<double> loads(system.links().size());
        for (size_t f = 0; f < rates.size(); ++f) {
          sent[f] += rates[f] * (time - since).seconds();
          for (const LinkShare& share : system.shares(Flow(f)))
            loads[Index(share.link)] += share.weight * rates[f];
        }
        for (size_t l = 0; l < loads.size(); ++l)
          fullest = std::max(fullest, loads[l] / system.links()[l].capacity.bytes_per_s());
        since = time;
      }
      rates[Index(id)] = rate.bytes_per_s();
    };
    const std::vector<double> finish_s = FinishTimes(system, arrivals, observer);
    const std::vector<double> plain_s = PlainFinishTimes(system, arrivals);
    EXPECT_NEAR(fullest, 1, 1e-6);
    for (size_t f = 0; f < arrivals.size(); ++f) {
      EXPECT_NEAR(sent[f] / arrivals[f].bytes, 1, 1e-6);
      EXPECT_NEAR(finish_s[f] / plain_s[f], 1, 1e-6);
    }
  }
}

}  // namespace
}  // namespace goodputsim::sim
