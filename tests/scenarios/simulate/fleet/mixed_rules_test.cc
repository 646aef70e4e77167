// Rules that bear on one another, against cases worked by hand.
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

TEST(MixedRules, AnElasticJobTakesBackOnlyItsQuota) {
  // It borrows, and so is preempted at 10. It then takes back its 2 nodes, on which it needs 200 s.
  const schema::FleetResult fleet =
      FleetOf(SharedBy(4, {Holds("elastic", 4, 0, 100, "group: a, min_nodes: 2"),
                           Holds("urgent", 4, 10, 100, "group: b, priority: 1")}) +
              "scheduler: {preemption: both, groups: [{name: a, quota: 2}, {name: b, quota: 2}]}");
  EXPECT_EQ(Told(fleet, "finish"), "elastic@210 urgent@310");
}

TEST(MixedRules, AJobThatMayPreemptGoesAheadOfAnyWeights) {
  const std::string text = SharedBy(2, {Holds("low", 2, 0, 100), Holds("wide", 2, 1, 100),
                                        Holds("urgent", 1, 10, 20, "priority: 1")}) +
                           "scheduler: {preemption: priority, weights: {size: 1000}}";
  EXPECT_EQ(Starts(text), "low@0 urgent@10 low@30 wide@130");
}

TEST(MixedRules, BehindABlockedJobOnlyOneThatItCouldStopPreempts) {
  const std::string text =
      SharedBy(4, {Holds("fixed", 2, 0, 100, "preemptible: false"), Holds("low", 2, 0, 100),
                   Holds("big", 4, 1, 10, "priority: 2"), Holds("mid", 2, 2, 10, "priority: 1")}) +
      "scheduler: {policy: easy, preemption: priority}";
  EXPECT_THAT(Starts(text), testing::HasSubstr("mid@2 big@100"));
  EXPECT_THAT(Starts(text, {"scheduler.policy=fifo"}), testing::HasSubstr("big@100 mid@110"));
  EXPECT_THAT(Starts(text, {"jobs[3].priority=2"}), testing::HasSubstr("big@100 mid@110"));
}

TEST(MixedRules, AnElasticJobGrowsIntoNodesThatTheHeadCannotUseYet) {
  // By 10 it has done 2.5 s of its 100 on a quarter of its nodes.
  const std::string text =
      SharedBy(8, {Holds("first", 6, 0, 10), Holds("elastic", 8, 0, 100, "min_nodes: 2"),
                   Holds("head", 8, 1, 10)}) +
      "recovery: {grow_after: 0}";
  EXPECT_EQ(Told(FleetOf(text), "finish"), "first@10 elastic@107.5 head@117.5");
}

TEST(MixedRules, ADurationStandsStillAndNothingIsSavedForFreeInAPreemption) {
  const std::string text =
      SharedBy(1, {"{name: low, job: {step_time: 1 s, duration: 100 s}}",
                   Holds("high", 1, 10, 1000, "priority: 1")}) +
      "scheduler: {preemption: {when: priority, grace: 5 s}, target_wait: 500 s}\n"
      "recovery: instant";
  const schema::FleetResult fleet = FleetOf(text);
  EXPECT_EQ(Told(fleet, "finish"), "high@1015 low@1100");
  EXPECT_EQ(fleet.breakdown_node_s().preempted(), 15);
  // Between them the two queue for 1,005 s.
  EXPECT_EQ(fleet.wait_s().mean() + fleet.requeued_s(), 502.5);
  EXPECT_FALSE(fleet.meets_target());
  EXPECT_TRUE(FleetOf(text, {"scheduler.target_wait=503 s"}).meets_target());
}

TEST(MixedRules, AServiceMovesToAFreeNodeIfNoSpareComes) {
  const std::string text =
      SharedBy(3, {"{name: service, nodes: 2, runtime: 1000 s, serving: {synthetic: "
                   "{service_time: 1 s}, load: {rate: 0.1/s, requests: 100}}}"}) +
      "recovery: {spare_nodes: 0, detection: 10 s, restart: 20 s, load: 30 s, warmup: 0}\n"
      "failures: {trace: " +
      SavedAs("service_node.csv", "time_s,node,duration_s\n100,0,5000\n") + "}";
  const schema::FleetResult fleet = FleetOf(text);
  EXPECT_EQ(PlaceOf(fleet, "service"), "1-2");
  EXPECT_DOUBLE_EQ(fleet.jobs(0).goodput(), 1 - 60.0 / 2000);
  EXPECT_DOUBLE_EQ(FleetOf(text, {"scheduler.on_failure=keep_nodes"}).jobs(0).goodput(), 0.55);
}

std::string StreamOf(const char* name, int nodes, const char* arrivals, const char* more = "") {
  return absl::StrCat("{name: ", name, ", nodes: ", nodes, ", runtime: 1 h, arrivals: {", arrivals,
                      "}, ", more, "}");
}

TEST(MixedLoads, ABriefBurstIsNoInstability) {
  const schema::FleetResult fleet =
      FleetOf(SharedBy(8, {StreamOf("base", 1, "rate: 2/h, duration: 1000 h"),
                           StreamOf("array", 1, "rate: 60/h, count: 20", "submit: 10 h")}));
  EXPECT_TRUE(fleet.stable());
  EXPECT_NEAR(fleet.offered_load(), 2.02 / 8, 1e-9);
}

TEST(MixedLoads, StreamsAddUpOnPlacesAndInACohort) {
  // Only one job of 5 fits on 8 nodes.
  const schema::FleetResult wide =
      FleetOf(SharedBy(8, {StreamOf("a", 5, "rate: 0.55/h, count: 50"),
                           StreamOf("b", 5, "rate: 0.55/h, count: 50")}));
  EXPECT_NEAR(wide.offered_load(), 1.1, 1e-9);
  EXPECT_FALSE(wide.stable());
  const schema::FleetResult cohort =
      FleetOf(SharedBy(16, {StreamOf("a", 1, "rate: 4.3/h, count: 200", "group: a"),
                            StreamOf("b", 1, "rate: 4.3/h, count: 200", "group: b")}) +
              "scheduler: {groups: [{name: a, quota: 4}, {name: b, quota: 4}]}");
  EXPECT_NEAR(cohort.offered_load(), 1.075, 1e-9);
  EXPECT_FALSE(cohort.stable());
}

TEST(MixedLoads, ATraceCanOverloadItsPartition) {
  std::string rows = "submit_s,runtime_s,nodes,group\n";
  for (int job = 0; job <= 100; ++job) absl::StrAppend(&rows, 10 * job, ",30,1,a\n");
  const std::string text = SharedBy(8, {}) + "job_trace: " + SavedAs("overload.csv", rows);
  EXPECT_TRUE(FleetOf(text).stable());
  const schema::FleetResult fleet = FleetOf(text, {"scheduler.groups=[{name: a, hosts: node0}]"});
  EXPECT_NEAR(fleet.offered_load(), 3.03, 1e-9);
  EXPECT_FALSE(fleet.stable());
}

}  // namespace
}  // namespace goodputsim::scenarios
