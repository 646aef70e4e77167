// Replicas that stop and start, worked out by hand.
#include <array>

#include "sim/failures/recorded_faults.h"
#include "tests/sim/serving/scripted_service.h"

namespace goodputsim::sim {
namespace {

// A replica recovers in 5 s.
class Outages : public ScriptedService {
 protected:
  Outages() { model.retries = 1; }

  void Place(std::vector<std::vector<int32_t>> replicas_of_node) {
    pool.replicas = replicas_of_node.back().back() + 1;
    outages.parts = {Parts::InNodes(static_cast<int>(replicas_of_node.size()), 1)};
    outages.replicas_of_node = std::move(replicas_of_node);
    outages.replica_of_part = {{}};
    outages.slows_replicas = {true};
    outages.recovery.assign(pool.replicas, At(5));
  }
  FaultKind& Strike(Effect effect, double time_s, int node, double delay_s, double repair_s = 0) {
    const auto nodes = static_cast<int>(outages.replicas_of_node.size());
    faults_.push_back({At(time_s), At(repair_s), static_cast<int>(faults_.size()), node});
    outages.faults =
        MakeRecordedFaults({faults_, std::vector<int>(faults_.size(), 1), nodes, At(1e6)}, nodes);
    outages.kinds.push_back({.effect = effect, .delay = At(delay_s)});
    return outages.kinds.back();
  }

 private:
  std::vector<Fault> faults_;
};

// It has two tokens, and loses the step under way. The replica is back at 2.5 + 2 + 5 s.
TEST_F(Outages, ACrashIsNoticedAndTheRequestRecomputesAfterTheReload) {
  Place({{0}});
  Strike(Effect::kCrash, 2.5, 0, 2);
  Add(0, 4, 5);
  Simulate();
  EXPECT_EQ(steps, "p4 d1 d1 p6 d1 d1");
  EXPECT_EQ(times.first, Times{1});
  EXPECT_EQ(times.last, Times{12.5});
  EXPECT_EQ(totals.down_s, 7);
  EXPECT_EQ(totals.recomputed_tokens, 6);
  model.retries = 0;
  Simulate();
  EXPECT_EQ(outcome.count(Fate::kFailed), 1);
  EXPECT_EQ(outcome.wasted_tokens, 2);
  EXPECT_EQ(outcome.duration_s, 4.5);
}

TEST_F(Outages, TheRouterSendsToADeadReplicaUntilItNotices) {
  Place({{0}, {1}});
  Strike(Effect::kCrash, 0.5, 0, 4);
  Add(1, 1, 1);
  Add(2, 1, 1);
  Add(6, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{5.5, 3, 7}));
  EXPECT_EQ(outcome.retries, 1);
}

TEST_F(Outages, NoRetryGoesToAReplicaThatIsFoundDeadAtTheSameMoment) {
  Place({{0, 1, 2}, {3}});
  Strike(Effect::kCrash, 0.5, 0, 2);
  for (int i = 0; i < 4; ++i) Add(0, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{1, 3.5, 3.5, 3.5}));
  EXPECT_EQ(outcome.retries, 3);
}

TEST_F(Outages, ReplicasThatReturnTogetherShareTheRequestsThatWaited) {
  Place({{0, 1, 2}});
  pool.rules.max_batch = 1;
  Strike(Effect::kCrash, 0.5, 0, 0.5);
  for (int i = 0; i < 3; ++i) Add(2, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{7, 7, 7}));
}

TEST_F(Outages, AReplicaThatIsDownDoesNotFailAgain) {
  Place({{0}});
  Strike(Effect::kCrash, 0.5, 0, 1);
  Strike(Effect::kCrash, 4, 0, 1);
  Add(0, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, Times{7.5});
  EXPECT_EQ(totals.down_s, 6);
  EXPECT_EQ(outcome.retries, 1);
}

TEST_F(Outages, AnInstantRecoveryStillLosesTheKv) {
  outages.given = {{.unrouted = At(2.5), .stop = At(2.5), .back = At(2.5)}};
  Add(0, 4, 4);
  Simulate();
  EXPECT_EQ(steps, "p4 d1 d1 p6 d1");
  EXPECT_EQ(times.last, Times{4.5});
}

// The notice comes at 0.5 s and the stop at 4.5 s.
TEST_F(Outages, AnAnnouncedStopLetsTheReplicaDrain) {
  Place({{0}});
  Strike(Effect::kMaintenance, 0.5, 0, 4);
  Add(0, 1, 4);
  Add(1.5, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{4, 10.5}));
  EXPECT_EQ(outcome.retries, 0);
  EXPECT_EQ(totals.down_s, 5);
}

TEST_F(Outages, CorruptionStopsAReplicaOnlyWhenItIsFound) {
  Place({{0}});
  Strike(Effect::kCorruption, 0.5, 0, 4);
  Add(1, 1, 4);
  Simulate();
  EXPECT_EQ(times.last, Times{10.5});
  EXPECT_EQ(totals.recomputed_tokens, 4);
}

// The steps that start at 2 s and at 5 s are slow.
TEST_F(Outages, ASlowFaultStretchesTheStepsThatStartDuringIt) {
  Place({{0}});
  Strike(Effect::kSlow, 1.5, 0, 0, /*repair_s=*/4).severity = 3;
  Add(0, 1, 10);
  Simulate();
  EXPECT_EQ(times.last, Times{14});
  EXPECT_EQ(totals.down_s, 0);
}

TEST_F(Outages, ASlowNodeIsEvicted) {
  Place({{0}});
  FaultKind& kind = Strike(Effect::kSlow, 1.5, 0, 0, /*repair_s=*/100);
  kind.severity = 3;
  kind.evict_after = At(4);
  Add(0, 1, 10);
  Simulate();
  EXPECT_EQ(times.last, Times{5.5 + 5 + 7});
}

// The first takes the spare, and is down from 10 s to 16 s. The second waits for the first's node,
// which is repaired at 111 s.
TEST_F(Outages, WithNoSpareLeftAReplicaWaitsForTheFirstRepair) {
  Place({{0}, {1}});
  outages.spare_nodes = 1;
  Strike(Effect::kCrash, 10, 0, 1, 100);
  Strike(Effect::kCrash, 12, 1, 1, 100);
  const auto available = [&](int32_t needed) {
    return MeasureAvailability(outages, std::array{2}, std::array{needed}, At(1000), 100, 1);
  };
  EXPECT_DOUBLE_EQ(available(1).replica[0], 1 - (6 + 104) / 2000.0);
  EXPECT_DOUBLE_EQ(available(1).service, 1 - 4 / 1000.0);
  EXPECT_DOUBLE_EQ(available(2).service, 1 - 106 / 1000.0);
  outages.spare_nodes.reset();
  EXPECT_DOUBLE_EQ(available(2).service, 1 - 8 / 1000.0);
}

TEST_F(Outages, RequestsThatWouldWaitForEverAreAnError) {
  model.pools = {pool};
  SetCosts(model.pools[0], costs);
  model.load = {.rate_per_s = 1, .requests = 5};
  outages.given = {{.unrouted = At(0), .stop = At(0), .back = RunDuration::Never()}};
  model.outages = std::make_shared<OutageModel>(outages);
  for (const bool samples : {false, true}) {
    model.takes_samples = samples;
    EXPECT_THAT(std::string(SimulateService(model).status().message()),
                testing::HasSubstr("never repaired"));
  }
}

class Scaling : public ScriptedService {
 protected:
  Scaling() {
    pool.replicas = 2;
    model.autoscale = {
        .min_replicas = 0, .interval = At(10), .down_delay = At(20), .cold_start = At(5)};
  }
};

// The decisions at 10 s and 20 s want a replica, so it stops at 50 s.
TEST_F(Scaling, FromZeroARequestWaitsForADecisionAndAColdStart) {
  Add(1, 1, 1);
  Add(101, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{16, 116}));
  EXPECT_EQ(outcome.cold_starts, 2);
  EXPECT_EQ(outcome.peak_replicas, 1);
  EXPECT_EQ(totals.starting_s, 10);
  EXPECT_EQ(totals.off_s, 10 + 60 + 116);
}

TEST_F(Scaling, ReplicasThatStartTogetherShareTheRequestsThatWaited) {
  pool.rules.max_batch = 1;
  Add(0, 1, 1);
  Add(0, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{16, 16}));
}

// Both start at 10 s. The decision at 30 s wants one, and the second has a request until 35 s.
TEST_F(Scaling, AReplicaDrainsBeforeItStopsAndCanFailMeanwhile) {
  model.autoscale->down_delay = At(0);
  model.retries = 1;
  Add(0, 1, 1);
  Add(0, 1, 20);
  Add(38.5, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{16, 35, 39.5}));
  EXPECT_EQ(totals.off_s, 10 + 10 + 4.5);
  // It has 16 tokens, and computes 17 again in three steps.
  outages.given = {{.replica = 1, .unrouted = At(32), .stop = At(31.5), .back = At(100)}};
  Simulate();
  EXPECT_EQ(times.last, (Times{16, 32 + 3 + 3, 39.5}));
  EXPECT_EQ(totals.down_s, 0.5);
}

}  // namespace
}  // namespace goodputsim::sim
