// Timelines worked out by hand, for a failure in every phase of every checkpoint mode.
#include <gtest/gtest.h>

#include "sim/checkpoints/checkpoint_policy.h"
#include "tests/sim/run/scripted_run.h"

namespace goodputsim::sim {
namespace {

enum class Mode { kBlocking, kAsync, kPeerMemory, kTwoTiers };

// Asynchronous and in memory: stalls over [100, 102] and [202, 204], which count from 132 and 234,
// and an end at 304. Memory loads in 1 s, so its recovery takes 26 s. With two tiers, memory stalls
// 2 s every 50 s and counts 3 s later, and storage blocks for 20 s after it at step 20: the stalls
// start at 50, 102, 154, 206, 208 (storage) and 278, and the run ends at 330.
ScriptedRun InMode(Mode mode) {
  ScriptedRun run;
  TierPolicy& tier = run.model.tiers[0];
  if (mode == Mode::kBlocking) return run;
  const TierPolicy storage = {
      .interval_s = 200, .stall = Sec(20), .background = {}, .load = Sec(11)};
  tier.stall = Sec(2);
  tier.background = Sec(30);
  if (mode == Mode::kAsync) return run;
  tier.copies = 2;
  tier.keep = 1;
  tier.load = Sec(1);
  if (mode == Mode::kPeerMemory) return run;
  tier.interval_s = 50;
  tier.background = Sec(3);
  run.model.tiers.push_back(storage);
  return run;
}

struct Timeline {
  const char* name;
  Mode mode;
  std::vector<std::pair<double, int>> crashes;  // When, and which node. 0 and 2 are peers.
  double wall_s;
  double lost_s;
  double stalled_s;
  int interruptions;
};

class HandWorked : public testing::TestWithParam<Timeline> {};

TEST_P(HandWorked, MatchesToTheTick) {
  for (const Stride stride : {Stride::kJump, Stride::kCheckpoint, Stride::kStep}) {
    ScriptedRun run = InMode(GetParam().mode);
    run.model.stride = stride;
    for (const auto& [time_s, node] : GetParam().crashes) run.Crash(time_s, node);
    const RunTotals totals = run.Totals();
    EXPECT_EQ(totals.wall_time.seconds(), GetParam().wall_s);
    EXPECT_EQ(totals.breakdown.lost_work.seconds(), GetParam().lost_s);
    EXPECT_EQ(totals.breakdown.checkpoint.seconds(), GetParam().stalled_s);
    EXPECT_EQ(totals.interruptions, GetParam().interruptions);
    EXPECT_EQ(totals.breakdown.useful, Sec(300));
    EXPECT_EQ(totals.breakdown.total(), totals.wall_time);
  }
}

// Each wall time is the last fault, plus a whole recovery, plus what is left from the restored
// step.
const Timeline kTimelines[] = {
    {"BlockingNoFault", Mode::kBlocking, {}, 340, 0, 40, 0},
    {"BlockingAtTimeZero", Mode::kBlocking, {{0, 0}}, 0 + 36 + 340, 0, 40, 1},
    {"BlockingBeforeAnyCheckpoint", Mode::kBlocking, {{45, 0}}, 45 + 36 + 340, 45, 40, 1},
    {"BlockingAsTheWriteStarts", Mode::kBlocking, {{100, 0}}, 100 + 36 + 340, 100, 40, 1},
    {"BlockingInTheWrite", Mode::kBlocking, {{119, 0}}, 119 + 36 + 340, 100, 59, 1},
    {"BlockingAsTheWriteEnds", Mode::kBlocking, {{120, 0}}, 120 + 36 + 220, 0, 40, 1},
    {"BlockingInCompute", Mode::kBlocking, {{155, 0}}, 155 + 36 + 220, 35, 40, 1},
    {"BlockingInDetection", Mode::kBlocking, {{155, 0}, {158, 1}}, 158 + 36 + 220, 35, 40, 2},
    {"BlockingInRestart", Mode::kBlocking, {{155, 0}, {163, 1}}, 163 + 36 + 220, 35, 40, 2},
    {"BlockingInLoad", Mode::kBlocking, {{155, 0}, {170, 1}}, 170 + 36 + 220, 35, 40, 2},
    {"BlockingInWarmup", Mode::kBlocking, {{155, 0}, {190, 1}}, 190 + 36 + 220, 35, 40, 2},
    {"BlockingTwiceAtOnce", Mode::kBlocking, {{155, 0}, {155, 0}}, 155 + 36 + 220, 35, 40, 1},
    {"BlockingInTheLastStep", Mode::kBlocking, {{339, 0}}, 339 + 36 + 100, 99, 40, 1},
    {"BlockingAsTheRunEnds", Mode::kBlocking, {{340, 0}}, 340, 0, 40, 0},

    {"AsyncNoFault", Mode::kAsync, {}, 304, 0, 4, 0},
    {"AsyncInTheStall", Mode::kAsync, {{101, 0}}, 101 + 36 + 304, 100, 5, 1},
    {"AsyncInTheWrite", Mode::kAsync, {{131, 0}}, 131 + 36 + 304, 129, 6, 1},
    {"AsyncAsTheWriteEnds", Mode::kAsync, {{132, 0}}, 132 + 36 + 202, 30, 4, 1},
    {"AsyncInTheSecondWrite", Mode::kAsync, {{210, 0}}, 210 + 36 + 202, 106, 6, 1},
    {"AsyncInDetection", Mode::kAsync, {{150, 0}, {152, 1}}, 152 + 36 + 202, 48, 4, 2},
    {"AsyncInRestart", Mode::kAsync, {{150, 0}, {160, 1}}, 160 + 36 + 202, 48, 4, 2},
    {"AsyncInLoad", Mode::kAsync, {{150, 0}, {170, 1}}, 170 + 36 + 202, 48, 4, 2},
    {"AsyncInWarmup", Mode::kAsync, {{150, 0}, {180, 1}}, 180 + 36 + 202, 48, 4, 2},

    {"MemoryInTheStall", Mode::kPeerMemory, {{101, 0}}, 101 + 26 + 304, 100, 5, 1},
    {"MemoryInTheCopy", Mode::kPeerMemory, {{131, 0}}, 131 + 26 + 304, 129, 6, 1},
    {"MemoryInCompute", Mode::kPeerMemory, {{150, 0}}, 150 + 26 + 202, 48, 4, 1},
    {"MemoryWithAStranger", Mode::kPeerMemory, {{150, 0}, {150, 1}}, 150 + 26 + 202, 48, 4, 1},
    {"MemoryWithItsPeer", Mode::kPeerMemory, {{150, 0}, {150, 2}}, 150 + 26 + 304, 148, 6, 1},
    {"MemoryPeerInDetection", Mode::kPeerMemory, {{150, 0}, {152, 2}}, 152 + 26 + 304, 148, 6, 2},
    {"MemoryPeerInRestart", Mode::kPeerMemory, {{150, 0}, {160, 2}}, 160 + 26 + 304, 148, 6, 2},
    {"MemoryPeerInLoad", Mode::kPeerMemory, {{150, 0}, {162.5, 2}}, 162.5 + 26 + 304, 148, 6, 2},
    {"MemoryPeerInWarmup", Mode::kPeerMemory, {{150, 0}, {170, 2}}, 170 + 26 + 202, 48, 4, 2},

    {"TiersNoFault", Mode::kTwoTiers, {}, 330, 0, 30, 0},
    {"TiersInTheMemoryStall", Mode::kTwoTiers, {{155, 0}}, 155 + 26 + 226, 50, 31, 1},
    {"TiersInTheMemoryCopy", Mode::kTwoTiers, {{158, 0}}, 158 + 26 + 226, 52, 32, 1},
    // Memory has step 20, and the write to storage is made up for after step 21.
    {"TiersInTheStorageWrite", Mode::kTwoTiers, {{215, 0}}, 215 + 26 + 122, 0, 37, 1},
    {"TiersFromMemory", Mode::kTwoTiers, {{300, 0}}, 300 + 26 + 50, 20, 30, 1},
    // Memory is empty, so it is written again after step 21 and at step 26.
    {"TiersFromStorage", Mode::kTwoTiers, {{300, 0}, {300, 2}}, 300 + 36 + 104, 70, 34, 1},
    {"TiersFromNothing", Mode::kTwoTiers, {{215, 0}, {215, 2}}, 215 + 36 + 330, 200, 45, 1},
};

INSTANTIATE_TEST_SUITE_P(Run, HandWorked, testing::ValuesIn(kTimelines),
                         [](const auto& test) { return test.param.name; });

TEST(Timeline, ARecoveryCutShortCountsWhereItWas) {
  ScriptedRun run;
  run.Crash(155);
  run.Crash(170, 1);
  const RunOutcome outcome = run.Run();
  const Breakdown& parts = outcome.totals.breakdown;
  EXPECT_EQ(parts.detection, Sec(5 + 5));
  EXPECT_EQ(parts.restart, Sec(7 + 7));
  EXPECT_EQ(parts.load, Sec(3 + 11));
  EXPECT_EQ(parts.warmup, Sec(13));
  EXPECT_EQ(outcome.causes[0].lost_s, 35 + 15);
  EXPECT_EQ(outcome.causes[1].lost_s, 36);
}

TEST(Timeline, AWindowKeepsItsWholeSteps) {
  ScriptedRun run;
  run.model.steps = kEndlessSteps;
  run.model.window = Sec(255);
  const RunTotals totals = run.Totals();
  EXPECT_EQ(totals.steps, 21);
  EXPECT_EQ(totals.breakdown.lost_work, Sec(5));
  EXPECT_EQ(totals.breakdown.total(), Sec(255));
}

TEST(Timeline, AYearIsExactAndACenturyIsGivenUp) {
  ScriptedRun run;
  run.model.steps = 3'153'600;
  EXPECT_EQ(run.Wall(), 31'536'000 + 315'359 * 20);
  run.model.steps *= 100;
  EXPECT_EQ(run.Run().ending, RunOutcome::Ending::kTooLong);
}

TEST(Timeline, TheIntervalIsWholeStepsAndNoShorterThanTheWrite) {
  TierPolicy tier;
  tier.interval_s = 1;
  EXPECT_EQ(tier.IntervalSteps(Sec(10)), 1);
  tier.interval_s = 26;
  EXPECT_EQ(tier.IntervalSteps(Sec(10)), 3);
  tier.background = Sec(41);
  EXPECT_EQ(tier.IntervalSteps(Sec(10)), 5);
}

TEST(Timeline, AnAdaptiveIntervalFollowsTheFailures) {
  ScriptedRun run;
  run.model.tiers[0].adapt = AdaptivePolicy().adapt;
  run.model.assumed_mtbf_s = 1000;
  run.Crash(0);
  // The estimate halves, so the interval is 7 steps and four checkpoints are written.
  EXPECT_EQ(run.Wall(), 36 + 300 + 4 * 20);
}

}  // namespace
}  // namespace goodputsim::sim
