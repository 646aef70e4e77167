// Flows in time, on a clock that the test owns.
#include "sim/network/max_min_network.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include "sim/engine/engine.h"
#include "tests/sim/base/dice.h"
#include "tests/sim/network/systems.h"

namespace goodputsim::sim {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

enum Kind : int32_t { kStart, kCancel, kDrained };
constexpr Bandwidth kAnyRate = Bandwidth::Unlimited();

struct Arrival {
  double start_s;
  double bytes;
};

// Flow f is arrival f, on route f.
std::vector<double> FinishTimes(const FlowSystem& system, const std::vector<Arrival>& arrivals,
                                const Network::RateObserver& observer = nullptr) {
  Engine engine;
  MaxMinNetwork network(engine, system, observer);
  for (uint32_t f = 0; f < arrivals.size(); ++f)
    engine.SetTimer(Sec(arrivals[f].start_s), {kStart, f});
  std::vector<double> finish_s(arrivals.size(), -1);
  while (const auto event = engine.Next()) {
    const uint32_t f = event->index;
    if (event->kind == kDrained) {
      finish_s[f] = engine.now().seconds();
    } else {
      network.Start(Flow(f), arrivals[f].bytes, kAnyRate, {kDrained, f});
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

TEST(MaxMinNetwork, RatesChangeAsFlowsStartAndEnd) {
  // The first has 20 of 30 left at 1 s, shares until the second ends at 3 s, and sends the last 10.
  EXPECT_THAT(FinishTimes(SystemOf({10}, {{On(0)}, {On(0)}}), {{0, 30}, {1, 10}}),
              Pointwise(DoubleNear(1e-9), std::vector<double>{4, 3}));
}

TEST(MaxMinNetwork, NoBytesOrNoLinksTakeNoTime) {
  EXPECT_EQ(FinishTimes(SystemOf({10}, {{On(0)}, {}}), {{1, 0}, {2, 50}}),
            (std::vector<double>{1, 2}));
}

TEST(MaxMinNetwork, SizesAndTimesPass32Bits) {
  for (const double bytes : {0x1p31 - 1, 0x1p31, 0x1p32 - 1, 0x1p32 + 1, 5e9, 1e15})
    EXPECT_DOUBLE_EQ(FinishTimes(SystemOf({1e9}, {{On(0)}}), {{0, bytes}})[0], bytes / 1e9);
}

TEST(MaxMinNetwork, RandomFlowsConserveBytesAndKeepToCapacity) {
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

testing::AssertionResult NextIs(Engine& engine, double seconds, Kind kind, uint32_t index = 0) {
  const std::optional<Event> event = engine.Next();
  if (!event) return testing::AssertionFailure() << "no event is left";
  if (engine.now() == Sec(seconds) && event->kind == kind && event->index == index)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "kind " << event->kind << ", index " << event->index
                                     << ", at " << engine.now().seconds() << " s";
}

TEST(MaxMinNetwork, FlowsComeAndGoBetweenTheCallersTimers) {
  // Links A = 10 and B = 4. Only the route of x, on A, is known in advance.
  const FlowSystem system = SystemOf({10, 4}, {{On(0)}});
  Engine engine;
  MaxMinNetwork max_min(engine, system);
  Network& network = max_min;
  enum : uint32_t { kX, kY, kZ };
  engine.SetTimer(Sec(1), {kStart, kY});
  engine.SetTimer(Sec(2), {kStart, kZ});
  engine.SetTimer(Sec(4), {kCancel, kY});
  network.Start(Flow(0), 62, kAnyRate, {kDrained, kX});

  // x runs at 10 and has 52 left at 1 s. Then y, on A and B, runs at 4 and leaves 6 to x.
  ASSERT_TRUE(NextIs(engine, 1, kStart, kY));
  const RouteId y = network.Start(std::vector{On(0), On(1)}, 100, kAnyRate, {kDrained, kY});
  // x has 46 left at 2 s. Then z shares B with y, at 2 each, which leaves 8 to x.
  ASSERT_TRUE(NextIs(engine, 2, kStart, kZ));
  network.Start(std::vector{On(1)}, 12, kAnyRate, {kDrained, kZ});
  // At 4 s x has 30 left and z 8. Without y they run at 10 and 4, for 3 s and 2 s.
  ASSERT_TRUE(NextIs(engine, 4, kCancel, kY));
  network.Cancel(y);
  EXPECT_TRUE(NextIs(engine, 6, kDrained, kZ));
  EXPECT_TRUE(NextIs(engine, 7, kDrained, kX));
  EXPECT_FALSE(engine.Next());
  EXPECT_EQ(engine.now(), Sec(7));
}

TEST(MaxMinNetwork, ANewRouteKeepsToWeightsLimitsAndLinksThatBind) {
  const FlowSystem system({{Bandwidth(12)}, {Bandwidth(1), false}});
  Engine engine;
  MaxMinNetwork network(engine, system);
  // Flow 1 stops at its limit of 2, and takes 1 s. Flow 0 has weight 2, so it runs at
  // (12 - 2) / 2 = 5 until then, and sends its last 12 at 12 / 2 = 6.
  network.Start(std::vector{On(0, 2), On(1)}, 17, kAnyRate, {kDrained, 0});
  network.Start(std::vector{On(0), On(1)}, 2, Bandwidth(2), {kDrained, 1});
  EXPECT_TRUE(NextIs(engine, 1, kDrained, 1));
  EXPECT_TRUE(NextIs(engine, 3, kDrained, 0));
}

TEST(MaxMinNetwork, TimersAndFlowsOfOneInstantComeInTheOrderInWhichTheyWereSet) {
  const FlowSystem system = SystemOf({10}, {{On(0)}});
  Engine engine;
  MaxMinNetwork network(engine, system);
  // The flow's timer, for 20 / 10 = 2 s, is set when the clock leaves 0 s.
  network.Start(Flow(0), 20, kAnyRate, {kDrained});
  engine.SetTimer(Sec(2), {kStart, 1});
  engine.SetTimer(Sec(1), {kStart, 0});
  ASSERT_TRUE(NextIs(engine, 1, kStart, 0));
  engine.SetTimer(Sec(2), {kStart, 2});
  EXPECT_TRUE(NextIs(engine, 2, kStart, 1));
  EXPECT_TRUE(NextIs(engine, 2, kDrained));
  EXPECT_TRUE(NextIs(engine, 2, kStart, 2));
}

TEST(MaxMinNetwork, AFlowCanBeCancelledAtAnyPointOfItsLife) {
  const FlowSystem system = SystemOf({10}, {{On(0)}});
  Engine engine;
  MaxMinNetwork network(engine, system);
  // Before it has a rate, and when it takes no time.
  network.Cancel(network.Start(std::vector{On(0)}, 10, kAnyRate, {kDrained, 1}));
  network.Cancel(network.Start(std::vector{On(0)}, 0, kAnyRate, {kDrained, 2}));
  // In the instant in which it would drain: 20 / 10 = 2 s.
  engine.SetTimer(Sec(2), {kCancel});
  network.Start(Flow(0), 20, kAnyRate, {kDrained, 3});
  ASSERT_TRUE(NextIs(engine, 2, kCancel));
  network.Cancel(Flow(0));
  // The route is free again at once: 2 s + 30 / 10.
  network.Start(Flow(0), 30, kAnyRate, {kDrained, 4});
  EXPECT_TRUE(NextIs(engine, 5, kDrained, 4));
  EXPECT_FALSE(engine.Next());
  EXPECT_DEATH(network.Cancel(Flow(0)), "has_timer");
}

TEST(MaxMinNetwork, ALongRunOfArrivalsReusesItsRoutes) {
  const FlowSystem system = SystemOf({10, 10}, {});
  Engine engine;
  MaxMinNetwork network(engine, system);
  // Each round has two flows, one on each length of route. The one that stays takes 10 / 10 s.
  for (int round = 1; round <= 10'000; ++round) {
    const RouteId one = network.Start(std::vector{On(round % 2)}, 10, kAnyRate, {kDrained});
    const RouteId two = network.Start(std::vector{On(0), On(1)}, 10, kAnyRate, {kDrained});
    ASSERT_LT(Index(std::max(one, two)), 2);
    network.Cancel(round % 3 == 0 ? one : two);
    ASSERT_TRUE(NextIs(engine, round, kDrained));
  }
}

// Between two events each flow sends at the rate that the plain solver gives it. It must drain
// when that has used up its bytes: no sooner, no later, and never once it is cancelled.
TEST(MaxMinNetwork, AgreesWithThePlainSolverAsFlowsComeAndGo) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const FlowSystem all = RandomSystem(seed, dice);
    // The network knows the first third of the routes in advance.
    FlowSystem known(all.links(), nullptr);
    while (3 * known.route_count() < all.route_count())
      known.Add(all.shares(Flow(known.route_count())), static_cast<int32_t>(known.route_count()));
    Engine engine;
    MaxMinNetwork network(engine, known);
    for (int timer = 0; timer < 100; ++timer)
      engine.SetTimer(Sec(0.25 * dice.Between(0, 60)), {dice.OneIn(4) ? kCancel : kStart});

    struct Running {
      RouteId id;
      double bytes;
    };
    std::map<uint32_t, Running> running;  // By route of `all`.
    Duration since;
    while (const std::optional<Event> event = engine.Next()) {
      std::vector<ActiveFlow> flows;
      for (const auto& [f, flow] : running) flows.push_back({Flow(f)});
      const std::vector<double> rates = PlainRates(all, flows);
      constexpr double kSlackBytes = 100;  // Of 1e8 or more.
      for (size_t i = 0; auto& [f, flow] : running) {
        flow.bytes -= rates[i++] * (engine.now() - since).seconds();
        ASSERT_GT(flow.bytes, -kSlackBytes);
      }
      since = engine.now();

      if (event->kind == kDrained) {
        ASSERT_TRUE(running.contains(event->index));
        ASSERT_LT(running[event->index].bytes, kSlackBytes);
        running.erase(event->index);
      } else if (event->kind == kCancel && !running.empty()) {
        const auto flow =
            std::next(running.begin(), dice.Between(1, static_cast<int>(running.size())) - 1);
        network.Cancel(flow->second.id);
        running.erase(flow);
      } else if (const uint32_t f = dice.Between(1, static_cast<int>(all.route_count())) - 1;
                 !running.contains(f)) {
        Running& flow = running[f] = {Flow(f), 1e8 * dice.Between(1, 8)};
        if (f < known.route_count()) {
          network.Start(flow.id, flow.bytes, kAnyRate, {kDrained, f});
        } else {
          flow.id = network.Start(all.shares(Flow(f)), flow.bytes, kAnyRate, {kDrained, f});
        }
      }
    }
    EXPECT_TRUE(running.empty());
  }
}

}  // namespace
}  // namespace goodputsim::sim
