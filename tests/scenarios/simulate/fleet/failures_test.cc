// What the cluster's faults do to its jobs, against cases worked by hand. A crash is noticed after
// a minute.
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

std::string FailsAs(const std::string& rows) {
  return "failures.trace=" + SavedAs("faults.csv", "time,node,duration,effect\n" + rows);
}

std::string OnFourLeaves() {
  return SharedBy(16, {Holds("a", 2, 0, 1000), Holds("b", 2, 0, 1000), Holds("c", 4, 0, 1000),
                       Holds("wide", 8, 0, 1000)});
}

TEST(FleetFailures, OneLeafStopsEveryJobBelowIt) {
  const schema::FleetResult fleet = FleetOf(OnFourLeaves(), {FailsAs("100 s,leaf0,0 s,crash\n")});
  EXPECT_EQ(Told(fleet, "failure"), "a@100 b@100");
  EXPECT_EQ(Told(fleet, "finish"), "c@1000 wide@1000 a@1160 b@1160");
  EXPECT_EQ(fleet.causes(0).most_jobs_stopped(), 2);
  EXPECT_EQ(fleet.breakdown_node_s().lost_work(), 4 * 100);
  EXPECT_EQ(fleet.breakdown_node_s().recovery(), 4 * 60);
}

TEST(FleetFailures, ASpineSparesTheJobsWithinOneLeaf) {
  EXPECT_EQ(Told(FleetOf(OnFourLeaves(), {FailsAs("100 s,spine0,50 s,crash\n")}), "failure"),
            "wide@100");
}

TEST(FleetFailures, SparesServeWhoeverFailsFirst) {
  const std::string text = SharedBy(4, {Holds("a", 2, 0, 2000), Holds("b", 2, 0, 2000)});
  const std::string faults = FailsAs("100 s,0,1000 s,crash\n200 s,2,1000 s,crash\n");
  // b waits for the node that a lost.
  const schema::FleetResult one = FleetOf(text, {faults, "recovery.spare_nodes=1"});
  EXPECT_EQ(Told(one, "start"), "a@0 b@0 a@160 b@1100");
  EXPECT_EQ(one.breakdown_node_s().broken(), 900);
  EXPECT_DOUBLE_EQ(one.spares().covered(), 1 - 900.0 / 3100);
  EXPECT_EQ(one.spares().needed(), 2);
  EXPECT_EQ(Starts(text, {faults, "recovery.spare_nodes=2"}), "a@0 b@0 a@160 b@260");
  // Both of b's own, and none of a's.
  EXPECT_EQ(
      Starts(text, {faults, "jobs[0].recovery.spare_nodes=0", "jobs[1].recovery.spare_nodes=2"}),
      "a@0 b@0 a@160 b@260");
}

TEST(FleetFailures, AFailedJobQueuesAgainInItsOldPlace) {
  const std::string text = SharedBy(3, {Holds("a", 2, 0, 500), Holds("later", 2, 10, 100)}) +
                           "recovery: {spare_nodes: 0}";
  const std::string fault = FailsAs("100 s,0,5000 s,crash\n");
  const schema::FleetResult fleet = FleetOf(text, {fault});
  EXPECT_EQ(Told(fleet, "start"), "a@0 a@160 later@660");
  EXPECT_EQ(PlaceOf(fleet, "a"), "1-2");
  EXPECT_EQ(Starts(text, {fault, "scheduler.requeue_delay=30 s"}), "a@0 later@160 a@260");
  EXPECT_EQ(Told(FleetOf(text, {fault, "scheduler.on_failure=keep_nodes"}), "finish"),
            "a@5600 later@5700");
}

TEST(FleetFailures, AJobWithCheckpointsGoesBackToItsLast) {
  // Saved by 310 and 620 s. It is back at 700 + 60 + 180 + 5 + 120 s, with 400 s and a save to go.
  const schema::FleetResult fleet =
      FleetOf(SharedBy(2, {Holds("a", 1, 0, 1000,
                                 "checkpoint: {interval: 300 s, write_time: 10 s, load: 5 s}")}),
              {FailsAs("700 s,0,0 s,crash\n")});
  EXPECT_EQ(Told(fleet, "finish"), "a@1475");
  EXPECT_NEAR(fleet.breakdown_node_s().lost_work(), 80, 1e-6);
}

TEST(FleetFailures, OneCrewRepairsALeafThatAJobFindsToBeDown) {
  const schema::FleetResult fleet = FleetOf(
      SharedBy(12, {"{name: a, job: {synthetic: {forward: 1 s, gradient: 1 GB}, steps: 100}}"}),
      {FailsAs("100 s,leaf0,1000 s,link_down\n"), "recovery={spare_nodes: 0, repair_crews: 1}",
       "checkpoint.write_time=1 s"});
  EXPECT_EQ(Told(fleet, "start"), "a@0 a@1100");
}

TEST(FleetFailures, AJobThatShrinksOnTheWholeClusterGoesOnWithTheFirstNodeBack) {
  // Half of its steps are left at 100 s, and take twice as long from 300 s.
  const schema::FleetResult fleet =
      FleetOf(SharedBy(2, {"{name: a, job: {step_time: 10 s, steps: 20}}"}),
              {FailsAs("100 s,0,200 s,crash\n100 s,1,1 d,crash\n"),
               "checkpoint={interval: 10 s, write_time: 0}",
               "recovery={extends: instant, spare_nodes: 0, when_empty: shrink}"});
  EXPECT_EQ(Told(fleet, "finish"), "a@500");
}

TEST(FleetFailures, AQueuedJobSwapsNoSlowNode) {
  // The spare that was there when it queued has gone to node 1 when node 0 slows down.
  const std::string faults =
      "failures.trace=" +
      SavedAs("queued.csv",
              "time,node,duration,effect,slowdown,evict_after\n100 s,1,0,crash,,\n"
              "110 s,1,1 d,crash,,\n120 s,0,1 d,slow,2,0\n");
  EXPECT_EQ(Starts(SharedBy(2, {"{name: a, job: {step_time: 10 s, steps: 20}}"}),
                   {faults, "checkpoint={interval: 10 s, write_time: 0}",
                    "scheduler.requeue_delay=50 s", "recovery={extends: instant, spare_nodes: 1}"}),
            "a@0 a@150");
}

TEST(FleetFailures, ANodeThatOneJobFindsBadIsLostToThoseThatShareIt) {
  const std::string text = R"(
      cluster: {accelerator: h100-sxm, nodes: 1, accelerators_per_node: 2}
      recovery: instant
      jobs: [{name: a, accelerators: 1, job: {step_time: 10 s, steps: 100}},
             {name: b, accelerators: 1, runtime: 1000 s}])";
  const std::string fault =
      "failures.trace=" + SavedAs("slow.csv",
                                  "time,node,component,part,duration,effect,slowdown,evict_after\n"
                                  "100 s,0,accelerator,0,1 d,slow,2,200 s\n");
  const schema::FleetResult fleet =
      FleetOf(text, {fault, "checkpoint={interval: 1 h, write_time: 0}"});
  EXPECT_EQ(Told(fleet, "failure"), "b@300");
  EXPECT_EQ(Told(fleet, "finish"), "a@1100 b@1300");
}

TEST(FleetFailures, AJobThatNeedsNodesThatAreGoneForGoodBlocksNobody) {
  // Each node fails about once in 100 days, and the first to do so never comes back.
  const schema::FleetResult fleet =
      FleetOf(SharedBy(8, {Holds("a", 8, 0, 100'000'000), Holds("b", 1, 1, 10)}),
              {"failures.sources=[{component: node, mttf: 100 d, repair: 1 h}]", "replications=1",
               "recovery={spare_nodes: 0, quarantine: {after: 1}}"});
  EXPECT_EQ(fleet.jobs(0).state(), "given_up");
  EXPECT_THAT(fleet.unserved(0).reason(), testing::HasSubstr("never repaired"));
  EXPECT_NEAR(fleet.jobs(1).finish_s(), fleet.jobs(0).finish_s() + 10, 1e-6);
}

TEST(FleetFailures, AFaultStopsOnlyTheReplicasOfAServiceThatItStrikes) {
  const schema::FleetResult fleet = FleetOf(
      SharedBy(4, {Holds("api", 4, 0, 1000,
                         "serving: {synthetic: {service_time: 1 s}, load: {rate: 1/s, duration: "
                         "1000 s}}")}),
      {FailsAs("100 s,1,0 s,crash\n"),
       "recovery={extends: instant, detection: 10 s, restart: 90 s}"});
  EXPECT_EQ(Told(fleet, "finish"), "api@1000");
  EXPECT_EQ(fleet.breakdown_node_s().recovery(), 100);
  EXPECT_DOUBLE_EQ(fleet.jobs(0).goodput(), 1 - 100.0 / 4000);
}

TEST(FleetFailures, ARecordedRuntimeDoesNotFailAgain) {
  const std::string swf = SavedAs("jobs.swf", "1 0 0 1000 2 -1 -1 2 -1 -1 1 1 1 1 1 1 -1 -1\n");
  const std::string own = SavedAs("jobs.csv", "submit,runtime,nodes\n0 s,1000 s,2\n");
  const std::string text = SharedBy(2, {});
  const std::string fault = FailsAs("100 s,0,0 s,crash\n");
  EXPECT_EQ(FleetOf(text, {fault, "job_trace=" + swf}).makespan_s(), 1000);
  EXPECT_EQ(
      FleetOf(text, {fault, "job_trace=" + swf, "job_trace.holds_failures=false"}).makespan_s(),
      1160);
  EXPECT_EQ(FleetOf(text, {fault, "job_trace=" + own}).makespan_s(), 1160);
}

TEST(FleetFailures, DatedTracesShareOneClock) {
  const std::string jobs =
      "job_trace=" +
      SavedAs("dated.csv", "name,submit,runtime,nodes\na,2026-03-01 12:00:00,1 h,2\n");
  const std::string text = SharedBy(2, {}) + "recovery: {spare_nodes: 0}";
  EXPECT_EQ(
      Told(FleetOf(text, {jobs, FailsAs("2026-03-01T13:10:00+01:00,0,0,crash\n")}), "failure"),
      "a@600");
  // The first is over before the job comes, and the second has five minutes of repair left.
  EXPECT_EQ(Starts(text, {jobs, FailsAs("2026-03-01 09:00:00,0,1 h,crash\n"
                                        "2026-03-01 11:05:00,1,1 h,crash\n")}),
            "a@300");
}

}  // namespace
}  // namespace goodputsim::scenarios
