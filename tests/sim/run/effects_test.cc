// Each effect, and the pool of spares, against timelines worked out by hand.
#include <gtest/gtest.h>

#include "tests/sim/run/scripted_run.h"

namespace goodputsim::sim {
namespace {

TEST(Hang, IsFoundByItsTimeout) {
  ScriptedRun run;
  run.Add(Effect::kHang, 155, 0, 0, 600);
  EXPECT_EQ(run.Wall(), 155 + 600 + 31 + 220);
}

TEST(Hang, ACrashAtTheSameInstantIsNoticedFirstInEitherOrder) {
  for (const bool hang_first : {true, false}) {
    ScriptedRun run;
    if (!hang_first) run.Crash(155, 1);
    run.Add(Effect::kHang, 155, 0, 0, 600);
    if (hang_first) run.Crash(155, 1);
    EXPECT_EQ(run.Wall(), 155 + 36 + 220);
  }
}

TEST(Slow, StretchesTheStepUnderWayUntilTheRepair) {
  ScriptedRun run;
  run.Add(Effect::kSlow, 15, 0, 40, 0).severity = 2;
  const RunOutcome outcome = run.Run();
  EXPECT_EQ(outcome.totals.wall_time, Sec(360));
  EXPECT_EQ(outcome.totals.breakdown.degraded, Sec(20));
  EXPECT_EQ(outcome.totals.interruptions, 0);
  EXPECT_DOUBLE_EQ(outcome.causes[0].lost_s, 20);
}

ScriptedRun WithEviction() {
  ScriptedRun run;
  FaultKind& kind = run.Add(Effect::kSlow, 10, 0, 1000, 0);
  kind.severity = 2;
  kind.evict_after = Sec(30);
  return run;
}

TEST(Slow, EvictionSavesFirstAndLosesNothing) {
  // Step 3 ends at 50. After the write and a recovery without detection, 27 steps and two
  // checkpoints are left.
  const RunTotals totals = WithEviction().Totals();
  EXPECT_EQ(totals.wall_time, Sec(50 + 20 + 31 + 270 + 40));
  EXPECT_EQ(totals.breakdown.lost_work, Sec(0));
  EXPECT_EQ(totals.pool.peak_nodes_down, 1);
}

TEST(Slow, StaysWithoutASpare) {
  ScriptedRun run = WithEviction();
  run.model.recovery.spares = 0;
  EXPECT_EQ(run.Wall(), 10 + 29 * 20 + 40);
}

TEST(Slow, LeavesWithItsNode) {
  ScriptedRun run;
  run.Add(Effect::kSlow, 0, 0, 1000, 0).severity = 2;
  run.Crash(50, 0, 500);
  EXPECT_EQ(run.Wall(), 50 + 36 + 340);
}

TEST(Links, OneLostSlowsTheJobAndTwoStopItUntilARepair) {
  ScriptedRun run;
  run.Add(Effect::kLinkDown, 120, 0, 125, 0, ScriptedRun::kUplink);
  EXPECT_EQ(run.Wall(), 365);
  run.Add(Effect::kLinkDown, 150, 1, 50, 0, ScriptedRun::kUplink);
  // It restarts at 200 and trains from 231; 14 s at 1.25 times the step cost 2.8 s.
  EXPECT_DOUBLE_EQ(run.Wall(), 231 + 220 + 2.8);
  EXPECT_EQ(run.Totals().breakdown.waiting, Sec(45));
}

TEST(Links, AfterASwitchCrashesTheJobRunsAroundIt) {
  ScriptedRun run;
  run.Crash(120, 0, 36 + 25, ScriptedRun::kUplink);
  EXPECT_EQ(run.Wall(), 120 + 36 + 220 + 5);
}

TEST(Corruption, RollsBackPastTheNewestCheckpoint) {
  ScriptedRun run;
  run.Add(Effect::kCorruption, 150, 0, 0, 100);
  EXPECT_EQ(run.Wall(), 250 + 31 + 220);
  EXPECT_EQ(run.Totals().breakdown.lost_work, Sec(110));
  run.model.tiers[0].keep = 2;
  EXPECT_EQ(run.Wall(), 250 + 31 + 220);
  run.model.tiers[0].keep = 1;
  EXPECT_EQ(run.Wall(), 250 + 31 + 340);
}

TEST(Corruption, SparesAWriteThatHadBegun) {
  ScriptedRun run;
  run.Add(Effect::kCorruption, 110, 0, 0, 140);
  EXPECT_EQ(run.Wall(), 250 + 31 + 220);
}

TEST(Corruption, FoundAfterTheEndIsReported) {
  ScriptedRun run;
  run.Add(Effect::kCorruption, 300, 0, 0, 100);
  EXPECT_EQ(run.Wall(), 340);
  EXPECT_TRUE(run.Totals().corrupt);
}

TEST(Notice, SavesAtTheLastBoundaryThatLeavesTime) {
  ScriptedRun run;
  run.model.tiers[0].on_notice = true;
  run.Add(Effect::kPreemption, 75, 0, 0, 60);
  // Step 5 is saved over [50, 70], and half a step is lost.
  EXPECT_EQ(run.Wall(), 75 + 31 + 250 + 40);
  EXPECT_EQ(run.Totals().breakdown.lost_work, Sec(5));
  EXPECT_EQ(run.Totals().breakdown.detection, Sec(0));
  run.model.tiers[0].on_notice = false;
  EXPECT_EQ(run.Wall(), 75 + 31 + 340);
}

TEST(Notice, TooShortSavesNothing) {
  ScriptedRun run;
  run.model.tiers[0].on_notice = true;
  run.Add(Effect::kPreemption, 75, 0, 0, 19);
  EXPECT_EQ(run.Wall(), 75 + 31 + 340);
}

TEST(Notice, MaintenanceOfTheWholeJobKeepsItDown) {
  ScriptedRun run;
  run.model.tiers[0].on_notice = true;
  run.Add(Effect::kMaintenance, 70, 0, 1000, 3600, ScriptedRun::kJob);
  EXPECT_EQ(run.Wall(), 1070 + 31 + 250 + 40);
  EXPECT_EQ(run.Totals().breakdown.waiting, Sec(1000));
}

TEST(Spares, WithoutOneTheRestartBeginsWhenTheNodeIsBack) {
  ScriptedRun run;
  run.model.recovery.spares = 0;
  run.Crash(155, 0, 500);
  EXPECT_EQ(run.Wall(), 655 + 31 + 220);
  EXPECT_EQ(run.Totals().breakdown.waiting, Sec(495));
  EXPECT_TRUE(run.Totals().pool.ran_out);
  // An empty position cannot fail, but another node can.
  run.Crash(200, 0, 5000);
  run.Crash(300, 1, 400);
  EXPECT_EQ(run.Wall(), 700 + 31 + 220);
  EXPECT_EQ(run.Totals().interruptions, 1);
}

TEST(Spares, AReplacementMeetsThePositionsLaterFaults) {
  ScriptedRun run;
  run.model.recovery.spares = 1;
  run.Crash(155, 0, 500);
  run.Crash(200, 0, 900);
  EXPECT_EQ(run.Wall(), 655 + 31 + 220);
  EXPECT_DOUBLE_EQ(run.Totals().pool.spares_in_use, 906 - 155);
  EXPECT_DOUBLE_EQ(run.Totals().pool.nodes_down, 500 + 706);
}

TEST(Spares, ARackTakesOneForEachNodeAndADoubleDeathOne) {
  ScriptedRun run;
  run.Crash(155, 1, 500, ScriptedRun::kRack);
  run.Crash(155, 2, 500);
  EXPECT_EQ(run.Totals().pool.peak_nodes_down, 2);
  EXPECT_EQ(run.Totals().interruptions, 1);
}

TEST(Spares, RepairsQueueForACrew) {
  ScriptedRun run;
  run.model.recovery.spares = 0;
  run.model.recovery.repair_crews = 1;
  run.Crash(155, 0, 500);
  run.Crash(156, 1, 500);
  EXPECT_EQ(run.Wall(), 1155 + 31 + 220);
}

ScriptedRun Elastic() {
  ScriptedRun run;
  run.model.replicas = 2;
  run.model.recovery.spares = 0;
  run.model.recovery.shrink = true;
  return run;
}

TEST(Shrink, GoesOnWithFewerReplicasAndGrowsBack) {
  ScriptedRun run = Elastic();
  run.model.recovery.grow_after = Sec(15);
  run.Crash(120, 0, 100);
  // Steps take 20 s from 156. Growth is due at 235, so step 14 is saved over [236, 256].
  EXPECT_EQ(run.Wall(), 256 + 31 + 160 + 20);
  EXPECT_EQ(run.Totals().breakdown.degraded, Sec(40));
  EXPECT_EQ(run.Totals().breakdown.waiting, Sec(0));
}

TEST(Shrink, AnIdleNodeFailsWithoutHarmAndStandsInForOthers) {
  ScriptedRun run = Elastic();
  run.Crash(120, 0, 1e5);
  ScriptedRun other = run;
  run.Crash(200, 3, 1e5);
  EXPECT_EQ(run.Wall(), 156 + 400 + 20);
  other.Crash(200, 1, 1e5);
  EXPECT_EQ(other.Wall(), 236 + 400 + 20);
}

TEST(Shrink, WaitsBelowTheLeastSize) {
  ScriptedRun run = Elastic();
  run.model.recovery.min_replicas = 2;
  run.Crash(120, 0, 100);
  EXPECT_EQ(run.Wall(), 220 + 31 + 220);
}

}  // namespace
}  // namespace goodputsim::sim
