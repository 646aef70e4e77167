// Policies, priorities, quotas and placement against cases worked by hand.
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

TEST(FleetPolicies, EachHasItsOwnOrder) {
  const std::string text =
      SharedBy(4, {Holds("a", 3, 0, 100), Holds("b", 2, 1, 100), Holds("c", 4, 2, 50),
                   Holds("d", 1, 3, 250), Holds("e", 1, 4, 60)});
  EXPECT_EQ(Starts(text), "a@0 b@100 c@200 d@250 e@250");
  EXPECT_EQ(Starts(text, {"scheduler.policy=shortest_first"}), "a@0 c@100 e@150 b@150 d@150");
  // d takes a node that b can spare, and so delays c, for which only conservative reserves.
  EXPECT_EQ(Starts(text, {"scheduler.policy=easy"}), "a@0 d@3 b@100 e@100 c@253");
  EXPECT_EQ(Starts(text, {"scheduler.policy=conservative"}), "a@0 e@4 b@100 c@200 d@250");
}

TEST(FleetPolicies, TheResultAddsUpTheSchedule) {
  const schema::FleetResult fleet =
      FleetOf(SharedBy(4, {Holds("a", 3, 0, 100, "group: x"), Holds("b", 2, 20, 100, "group: y")}));
  EXPECT_EQ(fleet.total_wait_s(), 80);
  EXPECT_EQ(fleet.wait_s().mean(), 40);
  EXPECT_EQ(fleet.wait_chance(), 0.5);
  EXPECT_EQ(fleet.makespan_s(), 200);
  EXPECT_DOUBLE_EQ(fleet.utilisation(), 500.0 / 800);
  EXPECT_DOUBLE_EQ(fleet.goodput(), 500.0 / 800);
  EXPECT_EQ(fleet.breakdown_node_s().reserved(), 80);
  EXPECT_EQ(fleet.breakdown_node_s().idle(), 20 + 2 * 100);
  EXPECT_DOUBLE_EQ(fleet.jobs(1).goodput(), 100.0 / 180);
  EXPECT_EQ(fleet.by_size(0).name(), "2 nodes");
  EXPECT_EQ(fleet.by_size(0).wait_s().mean(), 80);
  EXPECT_EQ(fleet.by_group(0).name(), "x");
  EXPECT_DOUBLE_EQ(fleet.by_group(0).share(), 0.6);
}

// The head needs the whole cluster, and c could use the node that is free meanwhile.
std::string BehindAWideJob(int runtime_of_c, int runtime_of_a = 100) {
  return SharedBy(
      4, {Holds("a", 3, 0, runtime_of_a), Holds("b", 4, 1, 10), Holds("c", 1, 2, runtime_of_c)});
}

TEST(FleetPolicies, OnlyBestEffortLetsALongJobDelayTheHead) {
  EXPECT_EQ(Starts(BehindAWideJob(500), {"scheduler.policy=best_effort"}), "a@0 c@2 b@502");
  for (const char* policy : {"scheduler.policy=easy", "scheduler.policy=conservative"}) {
    EXPECT_EQ(Starts(BehindAWideJob(98), {policy}), "a@0 c@2 b@100");
    EXPECT_EQ(Starts(BehindAWideJob(99), {policy}), "a@0 b@100 c@110");
  }
}

TEST(FleetPolicies, BackfillPlansWithLimitsAndNotWithRuntimes) {
  const char* easy = "scheduler.policy=easy";
  EXPECT_EQ(Starts(BehindAWideJob(50), {easy, "jobs[2].limit=200 s"}), "a@0 b@100 c@110");
  EXPECT_EQ(Starts(BehindAWideJob(500), {easy, "jobs[0].limit=600 s"}), "a@0 c@2 b@502");
}

TEST(FleetPolicies, BackfillLooksOnlyAsFarAsItIsTold) {
  const char* easy = "scheduler.policy=easy";
  EXPECT_EQ(Starts(BehindAWideJob(50), {easy, "scheduler.backfill.depth=1"}), "a@0 b@100 c@110");
  EXPECT_EQ(Starts(BehindAWideJob(50), {easy, "scheduler.backfill.period=20 s"}), "a@0 c@20 b@100");
  EXPECT_EQ(Starts(BehindAWideJob(500), {easy, "scheduler.backfill.window=90 s"}), "a@0 c@2 b@502");
}

TEST(FleetPolicies, AReservationComesWithinTheWindowAsTimePasses) {
  EXPECT_EQ(Starts(BehindAWideJob(500), {"scheduler.policy=easy", "jobs[2].submit=50 s",
                                         "scheduler.backfill.window=90 s"}),
            "a@0 b@100 c@110");
}

TEST(FleetPolicies, JobsStartAtMultiplesOfThePeriod) {
  EXPECT_EQ(Starts(BehindAWideJob(5), {"scheduler.period=60 s"}), "a@0 b@120 c@180");
}

TEST(FleetPolicies, AJobRunsPastItsLimitUnlessItIsToBeStopped) {
  EXPECT_EQ(Starts(BehindAWideJob(5), {"jobs[0].limit=40 s"}), "a@0 b@100 c@110");
  const schema::FleetResult fleet = FleetOf(
      BehindAWideJob(5), {"jobs[0].limit=40 s", "jobs[1].limit=10 s", "scheduler.at_limit=stop"});
  EXPECT_EQ(Told(fleet, "timeout"), "a@40");
  EXPECT_EQ(Told(fleet, "finish"), "b@50 c@55");
  EXPECT_EQ(fleet.jobs(0).state(), "timed_out");
  EXPECT_EQ(fleet.breakdown_node_s().preempted(), 3 * 40);
}

TEST(FleetPresets, SlurmBackfillsTwiceAMinuteAndLooksADayAhead) {
  EXPECT_EQ(Starts(BehindAWideJob(100, 1000), {"scheduler=slurm"}), "a@0 c@30 b@1000");
  EXPECT_EQ(Starts(BehindAWideJob(200'000, 80'000), {"scheduler=slurm"}), "a@0 b@80000 c@80010");
  EXPECT_EQ(Starts(BehindAWideJob(200'000, 90'000), {"scheduler=slurm"}), "a@0 c@30 b@200030");
}

TEST(FleetPresets, KueueReservesNothingAndPreemptsOnlyIfAskedTo) {
  const std::string text = BehindAWideJob(500);
  EXPECT_EQ(Starts(text, {"scheduler=kueue", "jobs[1].priority=9"}), "a@0 c@2 b@502");
  const std::string full = SharedBy(3, {Holds("small", 1, 0, 100), Holds("young", 2, 1, 100),
                                        Holds("urgent", 1, 10, 5, "priority: 1")});
  const char* preempts = "scheduler.preemption.when=priority";
  EXPECT_EQ(Told(FleetOf(full, {"scheduler=kueue", preempts}), "preempt"), "young@10");
  EXPECT_EQ(Told(FleetOf(full, {"scheduler=slurm", preempts}), "start"),
            "small@0 young@1 urgent@10 small@130");
}

TEST(FleetPriorities, AgeOvertakesAPriorityUntilItSaturates) {
  const std::string text = SharedBy(
      1, {Holds("a", 1, 0, 1000), Holds("old", 1, 1, 10), Holds("new", 1, 900, 10, "priority: 1")});
  EXPECT_EQ(Starts(text), "a@0 new@1000 old@1010");
  // At 1000 s: 2 x 0.999 against 1 + 2 x 0.1, then 0.999 against 1.1, then 2 against 3.
  EXPECT_EQ(Starts(text, {"scheduler.weights={age: 2, max_age: 1000 s}"}), "a@0 old@1000 new@1010");
  EXPECT_EQ(Starts(text, {"scheduler.weights={age: 1, max_age: 1000 s}"}), "a@0 new@1000 old@1010");
  EXPECT_EQ(Starts(text, {"scheduler.weights={age: 2, max_age: 50 s}"}), "a@0 new@1000 old@1010");
}

TEST(FleetPriorities, SizeFavoursLargeJobs) {
  const std::string text = SharedBy(
      4,
      {Holds("a", 4, 0, 100), Holds("small", 1, 1, 10, "priority: 1"), Holds("large", 4, 2, 10)});
  // 2 against 1 + 2 / 4, and 1 against 1 + 1 / 4.
  EXPECT_EQ(Starts(text, {"scheduler.weights.size=2"}), "a@0 large@100 small@110");
  EXPECT_EQ(Starts(text, {"scheduler.weights.size=1"}), "a@0 small@100 large@110");
}

TEST(FleetPriorities, FairShareGoesByUseOverShare) {
  std::vector<std::string> jobs;
  for (const char* name : {"a1", "a2", "a3", "a4", "b1", "b2"})
    jobs.push_back(Holds(name, 1, 0, 100, absl::StrCat("group: ", std::string(name, 1))));
  const std::string text = SharedBy(1, jobs);
  EXPECT_EQ(Starts(text, {"scheduler.weights.fair_share=1"}),
            "a1@0 b1@100 a2@200 b2@300 a3@400 a4@500");
  // After each job a stands at 40, 80 and 120, against b's 100.
  EXPECT_EQ(Starts(text, {"scheduler.groups=[{name: a, share: 2.5}]"}),
            "a1@0 b1@100 a2@200 a3@300 b2@400 a4@500");
}

TEST(FleetPriorities, PastUseFades) {
  const std::string text =
      SharedBy(1, {Holds("a1", 1, 0, 1000, "group: a"), Holds("b1", 1, 5000, 100, "group: b"),
                   Holds("a2", 1, 5001, 10, "group: a"), Holds("b2", 1, 5001, 10, "group: b")});
  EXPECT_EQ(Starts(text, {"scheduler.weights.fair_share=1"}), "a1@0 b1@5000 b2@5100 a2@5110");
  EXPECT_EQ(Starts(text, {"scheduler.weights={fair_share: 1, half_life: 10 min}"}),
            "a1@0 b1@5000 a2@5100 b2@5110");
}

TEST(FleetQuotas, AGroupBorrowsWhatIsLentUpToItsLimit) {
  const std::string text =
      SharedBy(10, {Holds("x", 4, 0, 100, "group: b"), Holds("y", 2, 0, 100, "group: b"),
                    Holds("z", 1, 0, 100, "group: b"), Holds("w", 3, 1, 100, "group: a")}) +
      "scheduler: {groups: [{name: a, quota: 6}, {name: b, quota: 4}]}";
  EXPECT_EQ(Starts(text), "x@0 y@0 z@0 w@1");
  // A job that its quota holds up blocks its own group, and no other.
  EXPECT_EQ(Starts(text, {"scheduler.groups[0].lend=2"}), "x@0 y@0 w@1 z@100");
  EXPECT_EQ(Starts(text, {"scheduler.groups[1].borrow=1"}), "x@0 w@1 y@100 z@100");
}

TEST(FleetQuotas, TheOwnerTakesItsQuotaBack) {
  const std::string text =
      SharedBy(8, {Holds("b1", 4, 0, 1000, "group: b"), Holds("b2", 4, 1, 1000, "group: b"),
                   Holds("a1", 4, 100, 200, "group: a, priority: -5")}) +
      "scheduler: {groups: [{name: a, quota: 4}, {name: b, quota: 4}]}";
  EXPECT_EQ(Starts(text), "b1@0 b2@1 a1@1000");
  EXPECT_EQ(Starts(text, {"scheduler.preemption=priority"}), "b1@0 b2@1 a1@1000");
  // Within its quota, a1 is safe from the higher priority of b2.
  EXPECT_EQ(Starts(text, {"scheduler.preemption=both"}), "b1@0 b2@1 a1@100 b2@300");
  // One that would itself borrow takes nothing back.
  EXPECT_EQ(Starts(text, {"scheduler.preemption=quota", "jobs[2].nodes=5"}), "b1@0 b2@1 a1@1001");
}

TEST(FleetQuotas, APartitionHasItsOwnNodesAndQueue) {
  const schema::FleetResult fleet =
      FleetOf(SharedBy(4, {Holds("p1", 2, 0, 100, "group: p"), Holds("p2", 1, 1, 100, "group: p"),
                           Holds("other", 2, 2, 10)}),
              {"scheduler.groups=[{name: p, hosts: 'node[1,3]'}]"});
  EXPECT_EQ(Told(fleet, "start"), "p1@0 other@2 p2@100");
  EXPECT_EQ(PlaceOf(fleet, "other"), "0-0-2-2");
}

// The job x comes to a cluster of which these nodes are held for 100 s.
std::string Beside(int nodes, const char* held, int size) {
  return SharedBy(nodes, {absl::StrCat("{name: held, runtime: 100 s, hosts: 'node[", held, "]'}"),
                          Holds("x", size, 0, 100)});
}

TEST(FleetPlaces, BestFitTakesTheShortestRunThatHoldsTheJob) {
  EXPECT_EQ(PlaceOf(FleetOf(Beside(8, "3,6", 1)), "x"), "7-7");
  EXPECT_EQ(PlaceOf(FleetOf(Beside(8, "3,6", 2)), "x"), "4-5");
  EXPECT_EQ(PlaceOf(FleetOf(Beside(8, "3,6", 4)), "x"), "0-2-7-7");
}

TEST(FleetPlaces, PartsOfANodeGoWhereTheyLeaveLeast) {
  const schema::FleetResult fleet = FleetOf(R"(
      cluster: {accelerator: h100-sxm, nodes: 3}
      jobs: [{name: a, accelerators: 5, runtime: 10 s}, {name: b, accelerators: 6, runtime: 10 s},
             {name: c, accelerators: 2, runtime: 10 s}, {name: d, accelerators: 9, runtime: 10 s}])");
  EXPECT_EQ(PlaceOf(fleet, "c"), "1-1");
  EXPECT_EQ(Told(fleet, "start"), "a@0 b@0 c@0 d@10");
  // Three accelerators beside a, and then seven of d's own.
  EXPECT_DOUBLE_EQ(fleet.breakdown_node_s().stranded(), (3 + 7) * 10.0 / 8);
}

TEST(FleetPlaces, TreeTakesTheLowestSwitchThatHasRoom) {
  // The leaves have 2, 4 and 3 nodes free.
  const auto place = [](int size) {
    return PlaceOf(FleetOf(Beside(12, "0,1,9", size), {"scheduler.placement=tree"}), "x");
  };
  EXPECT_EQ(place(3), "8-8-10-11");
  EXPECT_EQ(place(4), "4-7");
  EXPECT_EQ(place(7), "4-8-10-11");
}

TEST(FleetPlaces, BlockWaitsForAWholeBlockUnlessTheJobHasSegments) {
  const std::string text =
      Beside(8, "0,1,6,7", 4) + "scheduler: {placement: block, block_sizes: [4]}";
  const schema::FleetResult whole = FleetOf(text);
  EXPECT_EQ(Told(whole, "start"), "held@0 x@100");
  EXPECT_EQ(whole.breakdown_node_s().stranded(), 4 * 100);
  EXPECT_EQ(PlaceOf(FleetOf(text, {"jobs[1].segment=2"}), "x"), "2-5");
}

TEST(FleetPlaces, SegmentsOf16InRacksOf18StrandANinth) {
  // Four racks hold two such jobs, and somebody waits in all rounds but the last.
  const schema::FleetResult fleet = FleetOf(R"(
      cluster: {accelerator: gb200, nodes: 72}
      scheduler: {placement: block}
      jobs: [{nodes: 32, segment: 16, runtime: 100 s}, {nodes: 32, segment: 16, runtime: 100 s},
             {nodes: 32, segment: 16, runtime: 100 s}, {nodes: 32, segment: 16, runtime: 100 s}])");
  EXPECT_NEAR(fleet.breakdown_node_s().stranded() / (72 * 100), 0.111, 0.0005);
  EXPECT_DOUBLE_EQ(fleet.utilisation(), 16.0 / 18);
}

}  // namespace
}  // namespace goodputsim::scenarios
