// Pauses and DCQCN on small systems with hand-worked answers, and their invariants on random trees.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/network/dcqcn_network.h"
#include "sim/network/incremental_solver.h"
#include "sim/network/models.h"
#include "sim/network/pause_solver.h"
#include "tests/sim/base/dice.h"

namespace goodputsim::sim {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Model = Congestion::Model;

constexpr double kLink = 5e9;
constexpr double kBuffer = 1e6;
constexpr double kRaw = __builtin_inf();
constexpr double kEndless = 1e30;

// Paths such as "a s t b", from a host over switches to a host, on links that are all alike.
class Paths {
 public:
  Paths(Model model, const std::vector<std::string>& paths, double window = kRaw) {
    std::vector<Link> links;
    for (const std::string& text : paths) {
      const std::vector<std::string> stops = absl::StrSplit(text, ' ');
      std::vector<LinkShare>& path = paths_.emplace_back();
      for (size_t hop = 0; hop + 1 < stops.size(); ++hop) {
        const auto [entry, added] =
            numbers_.try_emplace(stops[hop] + " " + stops[hop + 1], MakeId<LinkId>(links.size()));
        if (added) links.push_back({Bandwidth(kLink), true, hop > 0, hop + 2 < stops.size()});
        path.push_back({entry->second, 1});
      }
    }
    system_ = FlowSystem(std::move(links));
    system_.SetCongestion({model, kBuffer});
    for (const std::vector<LinkShare>& path : paths_) {
      system_.Add(path, static_cast<int32_t>(system_.route_count()));
      std::vector<Turn> turns;
      for (size_t hop = 1; hop < path.size(); ++hop)
        turns.push_back({path[hop - 1].link, path[hop].link, 1});
      if (model != Model::kNone) system_.SetPassage(window, turns);
    }
  }

  const FlowSystem& system() const { return system_; }
  const std::vector<LinkShare>& path(size_t flow) const { return paths_[flow]; }
  LinkId link(const std::string& name) const { return numbers_.at(name); }

 private:
  std::vector<std::vector<LinkShare>> paths_;
  std::map<std::string, LinkId> numbers_;
  FlowSystem system_;
};

// In links' worth.
std::vector<double> SharesOf(const PauseSolver& solver, size_t flows) {
  std::vector<double> shares(flows);
  for (size_t f = 0; f < flows; ++f)
    shares[f] = solver.rate(MakeId<RouteId>(f)).bytes_per_s() / kLink;
  return shares;
}

PauseSolver WithAllRunning(const FlowSystem& system, double bytes = kEndless) {
  PauseSolver solver(system);
  for (size_t f = 0; f < system.route_count(); ++f)
    solver.Add(MakeId<RouteId>(f), Bandwidth::Unlimited(), bytes);
  solver.Solve(0);
  return solver;
}

// a and b reach r through one port of t, and c through another. v shares the first port's link.
const std::vector<std::string>& VictimPaths() {
  static const std::vector<std::string> kPaths = {"a s t r", "b s t r", "c t r", "v s t w"};
  return kPaths;
}

TEST(Pauses, ShareByPortAndHoldBackTheVictim) {
  const Paths paths(Model::kPfc, VictimPaths());
  const PauseSolver solver = WithAllRunning(paths.system());
  EXPECT_THAT(SharesOf(solver, 4), Pointwise(DoubleNear(1e-3), {0.25, 0.25, 0.5, 0.25}));

  const CongestionReport report = solver.Report(/*until_s=*/8);
  ASSERT_EQ(report.victims.size(), 1);
  EXPECT_EQ(report.victims[0].route, 3);
  EXPECT_NEAR(report.victims[0].lost_s, 8 * 0.75, 0.01);
  EXPECT_EQ(report.victims[0].cause, paths.link("t r"));
  const auto trunk =
      std::ranges::find(report.links, paths.link("s t"), &CongestionReport::Link::link);
  ASSERT_NE(trunk, report.links.end());
  EXPECT_NEAR(trunk->seconds, 8 * 0.25, 0.01);
  EXPECT_EQ(trunk->cause, paths.link("t r"));
}

TEST(Pauses, DoNotComeWhileWindowsOrWholeMessagesFitTheBuffer) {
  const std::vector<double> fair = {1.0 / 3, 1.0 / 3, 1.0 / 3, 1.0 / 3};
  const Paths windowed(Model::kPfc, VictimPaths(), kBuffer / 2.5);
  EXPECT_THAT(SharesOf(WithAllRunning(windowed.system()), 4), Pointwise(DoubleNear(1e-3), fair));
  EXPECT_EQ(windowed.system().WithContendedLinksOnly().congestion().model, Model::kNone);
  const Paths raw(Model::kPfc, VictimPaths());
  const PauseSolver short_flows = WithAllRunning(raw.system(), kBuffer / 2.5);
  EXPECT_THAT(SharesOf(short_flows, 4), Pointwise(DoubleNear(1e-3), fair));
  EXPECT_TRUE(short_flows.Report(1).links.empty());
}

TEST(Pauses, EndWithTheIncast) {
  const Paths paths(Model::kPfc, VictimPaths());
  PauseSolver solver = WithAllRunning(paths.system());
  solver.Remove(MakeId<RouteId>(0));
  solver.Remove(MakeId<RouteId>(1));
  solver.Solve(2);
  EXPECT_THAT(SharesOf(solver, 4), Pointwise(DoubleNear(1e-3), {0.0, 0.0, 1.0, 1.0}));
  EXPECT_NEAR(solver.Report(100).victims.at(0).lost_s, 2 * 0.75, 0.01);
}

// Three tiers, with two ways up at each.
std::vector<std::string> RandomPaths(Dice& dice) {
  std::vector<std::string> paths(dice.Between(2, 40));
  const int receivers = dice.Between(2, 16);
  for (std::string& path : paths) {
    const int to = dice.Between(0, receivers - 1);
    const int from = (to + dice.Between(1, 15)) % 16;
    const int plane = dice.Between(0, 1);
    path = absl::StrCat("h", from, " l", from / 2);
    if (from / 2 != to / 2) absl::StrAppend(&path, " a", from / 4, "_", plane);
    if (from / 4 != to / 4)
      absl::StrAppend(&path, " c", plane, dice.Between(0, 1), " a", to / 4, "_", plane);
    if (from / 2 != to / 2) absl::StrAppend(&path, " l", to / 2);
    absl::StrAppend(&path, " h", to);
  }
  return paths;
}

TEST(Pauses, OnRandomTreesOverloadNoLinkAndLeaveSomeLinkFull) {
  int states = 0;
  int slack_states = 0;
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::vector<std::string> texts = RandomPaths(dice);
    const Paths paths(Model::kPfc, texts, dice.OneIn(2) ? kRaw : kBuffer / dice.Between(1, 3));
    PauseSolver solver = WithAllRunning(paths.system());
    for (size_t gone = 0; gone < texts.size(); ++gone) {
      std::vector<double> loads(paths.system().links().size());
      const std::vector<double> shares = SharesOf(solver, texts.size());
      for (size_t f = gone; f < texts.size(); ++f) {
        ASSERT_GT(shares[f], 0);
        for (const LinkShare& share : paths.path(f)) loads[Index(share.link)] += shares[f];
      }
      ASSERT_LE(std::ranges::max(loads), 1.01) << gone;
      ASSERT_GE(std::ranges::max(loads), 0.75) << gone;
      ++states;
      if (std::ranges::max(loads) < 0.99) ++slack_states;
      solver.Remove(MakeId<RouteId>(gone));
      solver.Solve(0);
    }
  }
  EXPECT_LE(1000 * slack_states, states);
}

TEST(Pauses, WithSmallWindowsAreMaxMinOnRandomTrees) {
  for (int seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const Paths paths(Model::kPfc, RandomPaths(dice), kBuffer / 100);
    const PauseSolver pauses = WithAllRunning(paths.system());
    IncrementalSolver fair(paths.system());
    for (size_t f = 0; f < paths.system().route_count(); ++f)
      fair.Add(MakeId<RouteId>(f), Bandwidth(kLink));
    for (const RouteId route : fair.Solve())
      ASSERT_NEAR(pauses.rate(route).bytes_per_s() / fair.rate(route).bytes_per_s(), 1, 0.01)
          << seed;
  }
}

// With `as_new`, on routes that the system does not know.
std::vector<double> EndsOf(const Paths& paths, double bytes, bool as_new = false) {
  Engine engine;
  const std::unique_ptr<Network> network = MakeNetwork(engine, paths.system());
  std::vector<double> ends_s(paths.system().route_count());
  for (uint32_t f = 0; f < ends_s.size(); ++f) {
    if (as_new) {
      network->Start(paths.path(f), bytes, Bandwidth::Unlimited(), {0, f});
    } else {
      network->Start(MakeId<RouteId>(f), bytes, Bandwidth::Unlimited(), {0, f});
    }
  }
  while (const auto event = engine.Next()) ends_s[event->index] = engine.now().seconds();
  return ends_s;
}

class EveryModel : public testing::TestWithParam<Model> {};

TEST_P(EveryModel, ALoneFlowRunsAtTheLinksRate) {
  EXPECT_NEAR(EndsOf(Paths(GetParam(), {"a s t b"}), kLink / 100)[0], 0.01, 1e-9);
}

TEST_P(EveryModel, NewRoutesBehaveAsDeclaredOnes) {
  const Paths paths(GetParam(), VictimPaths());
  EXPECT_THAT(EndsOf(paths, kLink / 100, /*as_new=*/true),
              Pointwise(DoubleNear(1e-5), EndsOf(paths, kLink / 100)));
}

TEST_P(EveryModel, NoLinkCarriesMoreThanItCan) {
  for (int seed = 0; seed < 30; ++seed) {
    Dice dice(seed);
    const Paths paths(GetParam(), RandomPaths(dice));
    const double alone_s = 1e-5 * dice.Between(1, 300);
    const std::vector<double> ends_s = EndsOf(paths, kLink * alone_s);
    std::map<LinkId, std::pair<double, double>> busy_and_last;
    for (size_t f = 0; f < ends_s.size(); ++f) {
      for (const LinkShare& share : paths.path(f)) {
        auto& [busy_s, last_s] = busy_and_last[share.link];
        busy_s += alone_s;
        last_s = std::max(last_s, ends_s[f]);
      }
    }
    for (const auto& [link, times] : busy_and_last)
      ASSERT_GE(times.second, times.first * 0.99) << seed;
  }
}

TEST_P(EveryModel, ACancelledFlowNeverEndsAndFreesItsLinks) {
  const Paths paths(GetParam(), {"a s r", "b s r"});
  Engine engine;
  const std::unique_ptr<Network> network = MakeNetwork(engine, paths.system());
  network->Start(MakeId<RouteId>(0), kEndless, Bandwidth::Unlimited(), {0, 0});
  network->Start(MakeId<RouteId>(1), 10 * kLink, Bandwidth::Unlimited(), {0, 1});
  engine.SetTimer(Sec(4), {1, 0});
  ASSERT_EQ(engine.Next().value_or(Event()).kind, 1);
  network->Cancel(MakeId<RouteId>(0));
  EXPECT_EQ(engine.Next().value_or(Event()).index, 1);
  // 2 of its 10 seconds' worth in the first 4.
  EXPECT_NEAR(engine.now().seconds(), 12, 0.12);
  EXPECT_FALSE(engine.Next());
}

INSTANTIATE_TEST_SUITE_P(, EveryModel, testing::Values(Model::kNone, Model::kPfc, Model::kDcqcn));

// The queues at which the paper's equations have their fixed point, found by solving them.
TEST(Dcqcn, SettlesAtTheQueueOfItsFixedPoint) {
  for (const auto& [flows, queue_bytes] :
       {std::pair(2, 28e3), std::pair(4, 60e3), std::pair(8, 138e3)}) {
    std::vector<std::string> texts(flows);
    for (int f = 0; f < flows; ++f) texts[f] = absl::StrCat("h", f, " s r");
    const Paths paths(Model::kDcqcn, texts);
    Engine engine;
    DcqcnNetwork network(engine, paths.system());
    for (int f = 0; f < flows; ++f)
      network.Start(MakeId<RouteId>(f), kEndless, Bandwidth::Unlimited(), {});
    constexpr int kSamples = 200;
    for (int sample = 0; sample < kSamples; ++sample)
      engine.SetTimer(Sec(0.12 + 7e-5 * sample), {});
    double mean_bytes = 0;
    for (int sample = 0; sample < kSamples && engine.Next(); ++sample)
      mean_bytes += network.QueueBytes(paths.link("s r")) / kSamples;
    EXPECT_NEAR(mean_bytes / queue_bytes, 1, 0.1) << flows;
  }
}

TEST(Dcqcn, SparesTheVictimAndSharesByFlow) {
  // All four get a third, until they end together.
  EXPECT_THAT(EndsOf(Paths(Model::kDcqcn, VictimPaths()), kLink),
              testing::Each(DoubleNear(3, 0.06)));
  // With two flows on its link that are held to a quarter each, the victim gets half.
  EXPECT_NEAR(
      EndsOf(Paths(Model::kDcqcn, {"v s t w", "a s t r", "b s t r", "c t r", "d t r"}), kLink)[0],
      2, 0.06);
}

}  // namespace
}  // namespace goodputsim::sim
