// Recovery by replica, from a peer and in process, lemons and spare trays, worked by hand.
#include <gtest/gtest.h>

#include "tests/sim/run/scripted_run.h"

namespace goodputsim::sim {
namespace {

// Four replicas and no checkpoints. A replica is ready 5 + 7 + 3 + 13 = 28 s after its crash.
ScriptedRun WithoutCheckpoints() {
  ScriptedRun run;
  run.model.tiers[0].interval_s = INFINITY;
  run.model.recovery.peer_copy = Sec(3);
  run.MapReplicas(4);
  return run;
}

// Step 5 is discarded at 50. The replica is ready at 70, so two steps lack it. 30 full steps then
// take 31, of which half of one is surplus.
TEST(ByReplica, TheOthersDiscardAStepAndGoOnWithASmallerBatch) {
  ScriptedRun run = WithoutCheckpoints();
  run.Crash(42);
  run.Recover(true, false);
  const RunOutcome outcome = run.Run();
  EXPECT_EQ(outcome.totals.wall_time, Sec(320));
  EXPECT_EQ(outcome.totals.steps, 30);
  EXPECT_EQ(outcome.totals.breakdown.lost_work, Sec(10));
  EXPECT_EQ(outcome.totals.breakdown.degraded, Sec(10));
  EXPECT_EQ(outcome.totals.breakdown.down(), Sec(0));
  EXPECT_EQ(outcome.recovery.missing_replicas, 2);
  EXPECT_EQ(outcome.recovery.rejoins, 1);
}

// All stall from 50 until 53 to notice, and until 57 to regroup. The replica is ready at 80 and
// rejoins at 87. By 107 there are 4 + 3 x 3/4 + 2 full steps.
TEST(ByReplica, AllStallToNoticeAndRegroup) {
  ScriptedRun run = WithoutCheckpoints();
  run.model.recovery.regroup = Sec(4);
  run.model.window = Sec(107);
  run.Crash(48);
  run.Recover(true, false);
  const Breakdown parts = run.Totals().breakdown;
  EXPECT_EQ(parts.detection, Sec(3));
  EXPECT_EQ(parts.restart, Sec(4));
  EXPECT_EQ(parts.useful, Sec(82.5));
  EXPECT_EQ(parts.degraded, Sec(7.5));
}

// Nothing is left alive at 44, so the job starts over at 44 + 36.
TEST(ByReplica, TheLossOfTheLastReplicaFallsBackToACheckpoint) {
  ScriptedRun run = WithoutCheckpoints();
  for (int node = 0; node < 4; ++node) run.Crash(41 + node, node);
  run.Recover(true, false);
  const RunOutcome outcome = run.Run();
  EXPECT_EQ(outcome.totals.wall_time, Sec(80 + 300));
  EXPECT_EQ(outcome.totals.lost_to_start, Sec(44));
  EXPECT_EQ(outcome.recovery.undone_steps, 5);
  EXPECT_EQ(outcome.recovery.from_start, 1);
  EXPECT_EQ(outcome.recovery.from_checkpoint, 0);
}

// It costs what the crash of a node does.
TEST(ByReplica, ACrashOrHangOfTheJobStrikesOneReplica) {
  for (const Effect effect : {Effect::kCrash, Effect::kHang}) {
    ScriptedRun run = WithoutCheckpoints();
    run.Add(effect, 42, 0, 0, 5, ScriptedRun::kJob);
    run.Recover(true, false);
    EXPECT_EQ(run.Wall(), 320);
    run.Recover(false, true);
    EXPECT_EQ(run.Wall(), 300 + 2 + 28);
  }
}

TEST(ByReplica, FaultsThatReachEveryReplicaStopTheWholeJob) {
  for (const auto& [effect, target] :
       {std::pair(Effect::kCrash, ScriptedRun::kJob), {Effect::kCorruption, ScriptedRun::kNode}}) {
    ScriptedRun run = WithoutCheckpoints();
    run.Add(effect, 42, 0, /*repair_s=*/1, 5, target);
    run.Recover(true, true);
    EXPECT_EQ(run.Wall(), 42 + 36 + 300);
  }
}

// The rack takes two replicas, which are ready at 70.
TEST(ByReplica, WithTooFewReplicasTheJobWaitsAndKeepsItsState) {
  ScriptedRun run = WithoutCheckpoints();
  run.model.recovery.min_replicas = 3;
  run.Crash(42, 0, 0, ScriptedRun::kRack);
  run.Recover(true, false);
  EXPECT_EQ(run.Totals().breakdown.waiting, Sec(20));
  EXPECT_EQ(run.Wall(), 70 + 260);
}

// The node is back at 142, and its replica at 170. Twelve steps lack it.
TEST(ByReplica, WithoutASpareAReplicaWaitsForItsNode) {
  ScriptedRun run = WithoutCheckpoints();
  run.model.recovery.spares = 0;
  run.Crash(42, 0, 100);
  run.Recover(true, false);
  EXPECT_EQ(run.Wall(), 300 + 10 + 30);
}

// Of four replicas of two nodes, the second to fail takes the first one's healthy node. It misses
// the two steps from 110 to 130, and the first misses all 14 that are kept after 50.
TEST(ByReplica, ReplicasThatWaitPoolTheirNodes) {
  ScriptedRun run = WithoutCheckpoints();
  run.model.nodes = 8;
  run.MapReplicas(4);
  run.model.recovery.spares = 0;
  run.model.window = Sec(200);
  run.Crash(42, 0, 1000);
  run.Crash(102, 2, 1000);
  run.Recover(true, false);
  EXPECT_EQ(run.Run().recovery.missing_replicas, 14 + 2);
}

TEST(ByReplica, ASlowNodeIsSwappedWithoutARestartOfTheOthers) {
  ScriptedRun run = WithoutCheckpoints();
  FaultKind& slow = run.Add(Effect::kSlow, 42, 0, 1000, 0);
  slow.severity = 2;
  slow.evict_after = Sec(0);
  run.Recover(true, false);
  EXPECT_EQ(run.Wall(), 320);
}

// Only the 2 s of the step under way are lost, and the outage takes 28 s.
TEST(FromPeer, TheJobNeedsNoCheckpoint) {
  ScriptedRun run = WithoutCheckpoints();
  run.Crash(42);
  run.Recover(false, true);
  EXPECT_EQ(run.Wall(), 300 + 2 + 28);
  EXPECT_EQ(run.Run().recovery.from_peer, 1);
}

// The second rack fails before the first has its state again, at 57, or after.
TEST(FromPeer, TheStateIsLostIfEveryReplicaIsStruckInOneOutage) {
  for (const auto& [second_s, wall_s] : {std::pair(56, 56 + 36 + 300), {58, 58 + 28 + 260}}) {
    ScriptedRun run = WithoutCheckpoints();
    run.Crash(42, 0, 0, ScriptedRun::kRack);
    run.Crash(second_s, 1, 0, ScriptedRun::kRack);
    run.Recover(false, true);
    EXPECT_EQ(run.Wall(), wall_s);
  }
}

// Detection of 1 s, a restart of 2 s and the load of 11 s, against the usual 36 s.
TEST(InProcess, AFaultThatLosesItsNodeTakesTheFullRestart) {
  for (const auto& [repair_s, outage_s] : {std::pair(0, 14), {50, 36}}) {
    ScriptedRun run;
    run.Crash(42, 0, repair_s);
    run.Recover(false, false);
    run.model.recovery.causes[0].node_stays = {Sec(2), Sec(0), true};
    run.model.recovery.causes[0].detection_in_process = Sec(1);
    EXPECT_EQ(run.Wall(), 42 + outage_s + 340);
  }
}

TEST(IdleRate, AtZeroNothingFailsDuringARecovery) {
  ScriptedRun run;
  run.Crash(42);
  run.Crash(50, 1);
  EXPECT_EQ(run.Wall(), 50 + 36 + 340);
  run.model.idle_rate = 0;
  EXPECT_EQ(run.Wall(), 42 + 36 + 340);
}

// The lemon is away from 10 to 30, so the fault at 20 never happens.
TEST(Lemons, FailOnlyInServiceAndUntilTheirQuarantine) {
  ScriptedRun run;
  for (const double time_s : {10, 20, 100, 200, 300}) {
    run.Add(Effect::kCrash, time_s, 2, 20, 5).of_lemon = true;
  }
  EXPECT_EQ(run.Run().recovery.lemon_faults, 4);
  run.model.recovery.quarantine = QuarantinePolicy{.after = 2};
  EXPECT_EQ(run.Run().recovery.lemon_faults, 2);
  EXPECT_EQ(run.Run().recovery.quarantined, 1);
  run.model.recovery.quarantine->within = Sec(89);
  EXPECT_EQ(run.Run().recovery.quarantined, 0);
}

TEST(Lemons, AnEvictionCountsTowardsQuarantine) {
  ScriptedRun run;
  for (const double time_s : {10, 110, 210}) {
    FaultKind& slow = run.Add(Effect::kSlow, time_s, 2, 90, 0);
    slow.severity = 2;
    slow.evict_after = Sec(0);
    slow.of_lemon = true;
  }
  EXPECT_EQ(run.Totals().interruptions, 3);
  run.model.recovery.quarantine = QuarantinePolicy{.after = 2};
  EXPECT_EQ(run.Totals().interruptions, 2);
  EXPECT_EQ(run.Run().recovery.quarantined, 1);
}

TEST(Lemons, AQuarantinedNodeTakesASpareForItsDuration) {
  ScriptedRun run;
  run.model.recovery.spares = 0;
  run.model.recovery.quarantine = QuarantinePolicy{.after = 1, .duration = Sec(105)};
  run.Crash(42);
  EXPECT_EQ(run.Totals().breakdown.waiting, Sec(100));
}

// Episodes of 20 s at half speed begin at 0, 50 and 100, and each costs 10 s.
TEST(SlowEpisodes, ComeAndGoUntilTheRepair) {
  ScriptedRun run;
  run.model.tiers[0].interval_s = INFINITY;
  FaultKind& slow = run.Add(Effect::kSlow, 0, 0, 140, 0);
  slow.severity = 2;
  slow.episode = Sec(20);
  slow.episode_gap = Sec(30);
  EXPECT_EQ(run.Wall(), 330);
}

TEST(FirstSave, IsDearerAfterEveryStartOfTheProcesses) {
  ScriptedRun run;
  run.model.tiers[0].first_stall = Sec(9);
  EXPECT_EQ(run.Wall(), 340 + 9);
  run.Crash(129);
  EXPECT_EQ(run.Wall(), 340 + 9 + 36 + 9);
}

// Saves every 2 steps. Corruption from step 15 on is found at step 25.
TEST(Retention, ACheckpointThatIsKeptForGoodOutlastsTheNewest) {
  ScriptedRun run;
  run.model.tiers[0].interval_s = 20;
  run.model.tiers[0].stall = Sec(0);
  run.model.tiers[0].keep = 2;
  run.Add(Effect::kCorruption, 150, 0, 0, 100);
  EXPECT_EQ(run.Totals().breakdown.lost_work, Sec(250));
  run.model.tiers[0].keep_every = 6;
  EXPECT_EQ(run.Totals().breakdown.lost_work, Sec(250 - 120));
  EXPECT_EQ(run.Run().tiers[0].lasting, 4);
}

TEST(SpareTrays, HelpOnlyTheirOwnRack) {
  for (const auto& [node, waiting_s] : {std::pair(0, 0), {2, 95}}) {
    ScriptedRun run;
    run.MapRacks(2, {1, 0, 1});
    run.Crash(42, node, 100);
    EXPECT_EQ(run.Totals().breakdown.waiting, Sec(waiting_s));
  }
}

// The first block moves to the spare rack and leaves one healthy node. The second has to wait until
// the first repair, at 142, makes room for it there.
TEST(SpareTrays, ABlockMovesToARackWithRoom) {
  ScriptedRun run;
  run.MapRacks(2, {0, 0, 2});
  run.Crash(42, 0, 100);
  run.Crash(100, 2, 500);
  const RunOutcome outcome = run.Run();
  EXPECT_EQ(outcome.totals.breakdown.waiting, Sec(142 - 105));
  EXPECT_EQ(outcome.recovery.block_moves, 2);
}

TEST(SpareTrays, AShrinkingJobGivesUpTheWholeBlock) {
  ScriptedRun run;
  run.MapRacks(2, {0, 0});
  run.model.recovery.shrink = true;
  run.model.tiers[0].interval_s = INFINITY;
  run.Crash(0, 0, 1e5);
  EXPECT_EQ(run.Wall(), 36 + 600);
}

}  // namespace
}  // namespace goodputsim::sim
