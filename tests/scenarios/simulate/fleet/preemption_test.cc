// Preemption, elastic jobs and maintenance against cases worked by hand.
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kPreempts[] = "scheduler: {preemption: {when: priority}}\n";

// 1,000 steps of 10 s. It saves for 20 s after every 100, and takes 130 s to come back.
constexpr char kSaver[] = R"(
    {name: saver, job: {step_time: 10 s, steps: 1000},
     checkpoint: {interval: 1000 s, write_time: 20 s, load: 30 s},
     recovery: {restart: 100 s, warmup: 0, grow_after: 0}})";

TEST(FleetPreemption, OfVictimsOf2And4And8AJobOf8TakesOnlyTheLast) {
  const std::string text =
      SharedBy(14, {Holds("two", 2, 0, 100), Holds("four", 4, 0, 100), Holds("eight", 8, 0, 100),
                    Holds("urgent", 8, 10, 20, "priority: 1")}) +
      kPreempts;
  const schema::FleetResult fleet = FleetOf(text);
  EXPECT_EQ(Told(fleet, "preempt"), "eight@10");
  EXPECT_EQ(Told(fleet, "finish"), "urgent@30 two@100 four@100 eight@130");
  EXPECT_EQ(fleet.breakdown_node_s().preempted(), 8 * 10);
  EXPECT_EQ(fleet.jobs(2).requeued_s(), 20);
  EXPECT_EQ(Told(FleetOf(text, {"jobs[3].nodes=5"}), "preempt"), "two@10 four@10");
  EXPECT_EQ(Told(FleetOf(text, {"jobs[3].nodes=2", "jobs[1].priority=-1"}), "preempt"), "four@10");
  // Nobody is stopped in vain.
  EXPECT_EQ(Told(FleetOf(text, {"jobs[2].preemptible=false"}), "preempt"), "");
  EXPECT_EQ(Told(FleetOf(text, {"jobs[3].priority=0"}), "preempt"), "");
}

TEST(FleetPreemption, AVictimHasItsMinimumRunAndItsGraceAndMayBeCancelled) {
  const std::string text =
      SharedBy(1, {Holds("low", 1, 0, 100), Holds("high", 1, 10, 20, "priority: 1")}) + kPreempts;
  EXPECT_EQ(Starts(text, {"scheduler.preemption.min_run=45 s"}), "low@0 high@45 low@65");
  EXPECT_EQ(Starts(text, {"scheduler.preemption.grace=15 s"}), "low@0 high@25 low@45");
  EXPECT_EQ(Starts(text, {"scheduler.preemption.grace=95 s"}), "low@0 high@100");
  const schema::FleetResult fleet = FleetOf(text, {"scheduler.preemption.victims=cancel"});
  EXPECT_EQ(Told(fleet, "start"), "low@0 high@10");
  EXPECT_EQ(fleet.jobs(0).state(), "cancelled");
  EXPECT_EQ(fleet.finished(), 1);
}

TEST(FleetPreemption, ATrainingVictimLosesItsWorkSinceItLastSaved) {
  const std::string text =
      SharedBy(4, {kSaver, Holds("urgent", 4, 1525, 500, "priority: 1")}) + kPreempts;
  // Its checkpoint ended at 1,020 s. From 2,155 s it has 900 steps and 8 checkpoints to go.
  const schema::FleetResult abrupt = FleetOf(text);
  EXPECT_EQ(Told(abrupt, "finish"), "urgent@2025 saver@11315");
  EXPECT_NEAR(abrupt.breakdown_node_s().preempted(), 4 * 505, 1e-6);
  EXPECT_NEAR(abrupt.breakdown_node_s().recovery(), 4 * 130, 1e-6);
  EXPECT_NEAR(abrupt.breakdown_node_s().checkpoint(), 4 * 9 * 20, 1e-6);
  // It saves step 154 from 1,560 to 1,580 s, and leaves at 1,585 s. It is back at 2,215 s.
  const schema::FleetResult graceful = FleetOf(text, {"scheduler.preemption.grace=60 s"});
  EXPECT_EQ(Told(graceful, "finish"), "urgent@2085 saver@10835");
  EXPECT_NEAR(graceful.breakdown_node_s().preempted(), 4 * 5, 1e-6);
  // Too short for a write.
  EXPECT_NEAR(FleetOf(text, {"scheduler.preemption.grace=15 s"}).breakdown_node_s().preempted(),
              4 * 520, 1e-6);
}

TEST(FleetPreemption, PrioritiesAndQuotasDoNotStopEachOtherInACircle) {
  // The group a borrows, so high stops both its jobs. Then low takes back its quota from high.
  const schema::FleetResult fleet =
      FleetOf(SharedBy(3, {Holds("mid", 2, 0, 100, "group: a, priority: 1"),
                           Holds("low", 1, 0, 100, "group: a"),
                           Holds("high", 3, 10, 100, "group: b, priority: 2")}),
              {"scheduler={policy: best_effort, preemption: both, groups: [{name: a, quota: 1}, "
               "{name: b, quota: 2}]}"});
  EXPECT_EQ(Told(fleet, "finish"), "mid@110 low@110 high@210");
  EXPECT_EQ(fleet.preemptions(), 3);
}

TEST(FleetElasticJobs, AHolderShrinksForAWaitingJobAndGrowsBack) {
  const std::string text =
      SharedBy(8, {Holds("elastic", 8, 0, 1000, "min_nodes: 2"), Holds("rigid", 4, 100, 200)});
  const schema::FleetResult fleet = FleetOf(text, {"recovery.grow_after=0"});
  EXPECT_EQ(Told(fleet, "resize"), "elastic@100 elastic@300");
  EXPECT_EQ(Told(fleet, "finish"), "rigid@300 elastic@1100");
  EXPECT_DOUBLE_EQ(fleet.utilisation(), 1);
  EXPECT_EQ(Told(FleetOf(text, {"recovery.grow_after=500 s"}), "finish"), "rigid@300 elastic@1250");
  EXPECT_EQ(Starts(text, {"jobs[1].nodes=7"}), "elastic@0 rigid@1000");
  EXPECT_EQ(Starts(text, {"jobs[1].priority=-1"}), "elastic@0 rigid@1000");
  // It starts on the half that is free.
  EXPECT_EQ(Told(FleetOf(text, {"jobs[0].submit=200 s"}), "finish"), "rigid@300 elastic@2200");
}

TEST(FleetElasticJobs, ATrainingJobSavesAndRestartsToResize) {
  // It saves step 11 until 130 s, and takes 14 steps of 20 s from 260 s. It saves again until
  // 560 s, and takes the other 75 from 690 s.
  const schema::FleetResult fleet = FleetOf(SharedBy(8, {kSaver, Holds("rigid", 4, 105, 405)}),
                                            {"jobs[0].min_nodes=4", "jobs[0].job.steps=100"});
  EXPECT_EQ(Told(fleet, "resize"), "saver@130 saver@560");
  EXPECT_EQ(Told(fleet, "finish"), "rigid@535 saver@1440");
  EXPECT_NEAR(fleet.breakdown_node_s().useful(), 8 * 1000 + 4 * 405, 1e-6);
}

TEST(FleetMaintenance, NoJobStartsThatWouldRunIntoIt) {
  const std::string text = SharedBy(4, {Holds("a", 2, 0, 100), Holds("b", 2, 10, 95)}) +
                           "scheduler: {maintenance: [{start: 100 s, duration: 50 s}]}";
  const schema::FleetResult fleet = FleetOf(text);
  EXPECT_EQ(Told(fleet, "start"), "a@0 b@150");
  EXPECT_EQ(fleet.breakdown_node_s().maintenance(), 4 * 50);
  // Only a's nodes close.
  EXPECT_EQ(Starts(text, {"scheduler.maintenance[0].hosts=node[0-1]"}), "a@0 b@10");
  // It claims to be done in time, and is not.
  EXPECT_EQ(Starts(text, {"jobs[1].limit=90 s"}), "a@0 b@10 b@150");
}

TEST(FleetMaintenance, AJobThatEveryWindowSendsBackToItsStartIsGivenUp) {
  const schema::FleetResult fleet =
      FleetOf(SharedBy(1, {Holds("long", 1, 0, 500, "limit: 50 s"), Holds("next", 1, 0, 10)}),
              {"scheduler.maintenance=[{start: 100 s, duration: 20 s, every: 120 s}]"});
  EXPECT_EQ(fleet.jobs(0).state(), "given_up");
  EXPECT_THAT(fleet.unserved(0).reason(), testing::HasSubstr("maintenance"));
  EXPECT_EQ(fleet.finished(), 1);
}

TEST(FleetMaintenance, ATrainingJobSavesJustBeforeEachWindow) {
  // Step 154 is saved by 1,580 s. From 2,215 s, 133 steps and two writes take until 3,585 s.
  // The last 13 steps begin at 4,215 s.
  const schema::FleetResult fleet =
      FleetOf(SharedBy(4, {kSaver}), {"jobs[0].job.steps=300",
                                      "scheduler.maintenance=[{start: 1585 s, duration: 500 s, "
                                      "every: 2000 s}]"});
  EXPECT_EQ(Told(fleet, "preempt"), "saver@1585 saver@3585");
  EXPECT_EQ(Told(fleet, "finish"), "saver@4345");
}

}  // namespace
}  // namespace goodputsim::scenarios
