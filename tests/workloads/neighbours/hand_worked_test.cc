// Jobs of two ranks that compute for c and then all-reduce for t, on two leaves of four nodes.
#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include "gmock/gmock.h"
#include "workloads/neighbours/neighbours.h"

namespace goodputsim::workloads {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

constexpr double kNicBytesPerSecond = 50e9;

class TwoPhaseJob final : public Job {
 public:
  TwoPhaseJob(double compute_s, double send_s, std::optional<InputPipeline> input, bool opaque)
      : Job({{.layout = {.data = 2}, .overlap = {}, .compression = {}}, {}, input}),
        compute_s_(compute_s),
        send_s_(send_s),
        opaque_(opaque) {}

  absl::StatusOr<sim::Workload> Build(const Site& /*site*/, Warnings& /*warnings*/) const override {
    sim::Workload workload = SingleTransfer(
        {sim::Collective::kAllReduce, Bytes::Round(send_s_ * kNicBytesPerSecond)}, 2);
    auto& operations = workload.programs[0].blocks[0].operations;
    operations.insert(operations.begin(), sim::Operation::Compute(Duration::Seconds(compute_s_)));
    return workload;
  }
  bool opaque() const override { return opaque_; }

 private:
  double compute_s_;
  double send_s_;
  bool opaque_;
};

// The parameter is whether shortcuts are taken. A leaf has one uplink, as fast as a NIC.
class TwoLeaves : public testing::TestWithParam<bool> {
 protected:
  // The reference is on the first two accelerators.
  int Add(double compute_s, double send_s, std::optional<InputPipeline> input = {},
          bool opaque = false) {
    return neighbours_.AddJob(
        PreparedStep::Of(std::make_shared<TwoPhaseJob>(compute_s, send_s, input, opaque),
                         {topology::BuildCluster(spec_).value(), {}, background_},
                         {AcceleratorId{0}, AcceleratorId{1}}, {}, {})
            .value());
  }
  int Place(int job, const std::vector<int32_t>& nodes) {
    return neighbours_.Place(job, 2, nodes).value();
  }
  // Job i has node i of each leaf.
  std::vector<double> Across(const std::vector<int>& jobs) {
    std::vector<int> placed;
    for (int i = 0; i < std::ssize(jobs); ++i) placed.push_back(Place(jobs[i], {i, 4 + i}));
    return neighbours_.Slowdowns(placed).value();
  }
  static auto Exactly(double slowdown) { return DoubleNear(slowdown, 1e-6); }
  static auto WithinOnePercentOf(double slowdown) { return DoubleNear(slowdown, 0.01 * slowdown); }

  topology::ClusterSpec spec_ = {.nodes = 8,
                                 .accelerators_per_node = 1,
                                 .nic = {.bandwidth = Bandwidth(kNicBytesPerSecond), .latency = {}},
                                 .fabric = {.kind = topology::FabricKind::kFatTree,
                                            .oversubscription = {4},
                                            .tiers = 2,
                                            .down_ports = {4},
                                            .hop_latency = {}}};
  std::vector<BackgroundFlow> background_;
  Neighbours neighbours_{{.execution = {.fold = GetParam()}}};
};
INSTANTIATE_TEST_SUITE_P(Shortcuts, TwoLeaves, testing::Bool());

TEST_P(TwoLeaves, EqualJobsStayInPhaseAndShareTheUplink) {
  const int job = Add(3, 1);
  EXPECT_THAT(Across({job}), ElementsAre(1));
  EXPECT_THAT(Across({job, job}), Each(Exactly((3 + 2) / 4.0)));
  EXPECT_THAT(Across({job, job, job}), Each(Exactly((3 + 3) / 4.0)));
  EXPECT_EQ(neighbours_.tally().unsettled, 0);
}

TEST_P(TwoLeaves, TwoUplinksFillOnlyWithAThirdJob) {
  spec_.fabric.oversubscription = {2};
  const int job = Add(3, 1);
  EXPECT_THAT(Across({job, job}), Each(1));
  EXPECT_EQ(neighbours_.tally().neighbourhoods, 0);
  EXPECT_THAT(Across({job, job, job}), Each(Exactly((3 + 1.5) / 4)));
}

TEST_P(TwoLeaves, JobsOnSeparateLeavesAreUnaffected) {
  const int job = Add(1, 1);
  const std::vector placed = {Place(job, {0, 1}), Place(job, {4, 5}), Place(job, {2, 6})};
  EXPECT_THAT(neighbours_.Slowdowns(placed).value(), Each(1));
}

TEST_P(TwoLeaves, JobsOnANonBlockingFabricAreUnaffected) {
  spec_.fabric.oversubscription = {1};
  const int job = Add(1, 1);
  EXPECT_THAT(Across({job, job, job, job}), Each(1));
}

// The second job's transfers take twice as long, so the first has 3 + 1 s of the link in each 5.
TEST_P(TwoLeaves, AJobThatAlwaysSendsHalvesTheOthersRate) {
  EXPECT_THAT(Across({Add(0, 0.7), Add(3, 1)}), Each(WithinOnePercentOf(5 / 4.0)));
}

// Periods of 2 and 4 s. Both send from 3 s on, for 2 s, and end together: every 5 s, the first has
// made two steps and the second one.
TEST_P(TwoLeaves, PeriodsOfOneToTwoMeetInEverySecondStep) {
  EXPECT_THAT(Across({Add(1, 1), Add(3, 1)}), Each(WithinOnePercentOf(5 / 4.0)));
}

// Over all phases, two customers of a processor-sharing queue have the product form of Baskett,
// Chandy, Muntz and Palacios: each is slowed by the product of the shares t / (c + t).
TEST_P(TwoLeaves, UnrelatedPeriodsMeetByChance) {
  const double scale = std::numbers::sqrt2;
  EXPECT_THAT(Across({Add(0.7, 0.3), Add(0.6 * scale, 0.4 * scale)}),
              Each(WithinOnePercentOf(1 + 0.3 * 0.4)));
}

TEST_P(TwoLeaves, NearlyEqualPeriodsDriftOutOfPhase) {
  EXPECT_THAT(Across({Add(0.8, 0.2), Add(0.8 * 1.02, 0.2 * 1.02)}),
              Each(WithinOnePercentOf(1 + 0.2 * 0.2)));
}

TEST_P(TwoLeaves, WaitingForInputHidesSomeOfTheDelay) {
  const int reads_for_2_5 = Add(1, 1, InputPipeline{.read_s = 2.5, .prefetch = 4});
  EXPECT_THAT(Across({reads_for_2_5, reads_for_2_5}), Each(Exactly(3 / 2.5)));
  const int reads_for_4 = Add(1, 1, InputPipeline{.read_s = 4, .prefetch = 4});
  EXPECT_THAT(Across({reads_for_4, reads_for_4}), Each(1));
}

TEST_P(TwoLeaves, BackgroundTrafficTakesOneShareHoweverManyJobsRun) {
  background_ = {{AcceleratorId{3}, AcceleratorId{7}}};
  const int job = Add(1, 1);
  EXPECT_THAT(neighbours_.FactorAlone(Place(job, {0, 4})), Exactly((1 + 2) / 2.0));
  EXPECT_THAT(Across({job, job}), Each(Exactly((1 + 3) / (1 + 2.0))));
}

// Node 7 stores the data, and sends it to the job's first node at half a NIC's rate.
TEST_P(TwoLeaves, AJobsInputStreamFollowsIt) {
  background_ = {{AcceleratorId{7}, AcceleratorId{0}, Bandwidth(kNicBytesPerSecond / 2), false,
                  BackgroundFlow::Purpose::kInput}};
  const int job = Add(1, 1);
  EXPECT_THAT(neighbours_.FactorAlone(Place(job, {2, 3})), Exactly(1));
}

TEST_P(TwoLeaves, ASlowNicSlowsOnlyTheJobThatGotItsNode) {
  spec_.link_faults = {{"node5/nic0", 0.25}};
  const int job = Add(1, 1);
  EXPECT_EQ(neighbours_.FactorAlone(Place(job, {0, 1})), 1);
  EXPECT_THAT(neighbours_.FactorAlone(Place(job, {0, 4})), Exactly(1));
  EXPECT_THAT(neighbours_.FactorAlone(Place(job, {1, 5})), Exactly((1 + 4) / 2.0));
  // The slow job needs a quarter of the uplink for 4 s in 5. In each 5 s the other then has 1 + 3 s
  // of the link, if it always sends.
  EXPECT_THAT(Across({Add(0, 0.7), job}), ElementsAre(WithinOnePercentOf(5 / 4.0), Exactly(1)));
}

TEST_P(TwoLeaves, HashedRoutesShareTheOnlyCable) {
  spec_.fabric.routing = topology::Routing::kEcmp;
  const int job = Add(3, 1);
  EXPECT_THAT(Across({job, job}), Each(Exactly((3 + 2) / 4.0)));
}

TEST_P(TwoLeaves, PausesLeaveEqualJobsEqualShares) {
  spec_.fabric.congestion = {.model = sim::Congestion::Model::kPfc, .buffer_bytes = 1e5};
  const int job = Add(3, 1);
  EXPECT_THAT(Across({job, job}), Each(WithinOnePercentOf((3 + 2) / 4.0)));
  const std::vector apart = {Place(job, {0, 1}), Place(job, {2, 6})};
  EXPECT_THAT(neighbours_.Slowdowns(apart).value(), Each(1));
}

// Senders that react to marks do not keep the link full all the time, but nearly so.
TEST_P(TwoLeaves, MarksCostAtLeastAsMuchAsFairSharing) {
  spec_.fabric.congestion.model = sim::Congestion::Model::kDcqcn;
  const int job = Add(0.03, 0.01);
  EXPECT_THAT(Across({job, job}), Each(testing::Ge(0.99 * (3 + 2) / 4.0)));
}

TEST_P(TwoLeaves, JobsWithinOneNodeDoNotMeet) {
  spec_.accelerators_per_node = 4;
  spec_.nic.count = 1;
  const int job = Add(1, 1);
  const std::vector placed = {Place(job, {3}), Place(job, {3}), Place(Add(2, 1), {3})};
  EXPECT_EQ(placed[0], placed[1]);
  EXPECT_THAT(neighbours_.Slowdowns(placed).value(), Each(1));
}

TEST_P(TwoLeaves, AMeasuredStepIsNeverSimulated) {
  const int measured = Add(1, 1, {}, /*opaque=*/true);
  EXPECT_THAT(Across({measured, measured}), Each(1));
  EXPECT_EQ(neighbours_.FactorAlone(Place(measured, {0, 4})), 1);
  EXPECT_EQ(neighbours_.tally().work, 0);
}

TEST_P(TwoLeaves, RefusesReplicasThatTheJobCannotHave) {
  const std::vector<int32_t> nodes = {0};
  EXPECT_EQ(KeyOf(neighbours_.Place(Add(1, 1), 1, nodes).status()), kReplicasKey);
}

TEST_P(TwoLeaves, OnlyTheShortcutsRememberJobsThatMeetAlike) {
  const int job = Add(3, 1);
  Across({job, job});
  const std::vector elsewhere = {Place(job, {2, 7}), Place(job, {3, 6})};
  EXPECT_THAT(neighbours_.Slowdowns(elsewhere).value(), Each(Exactly((3 + 2) / 4.0)));
  EXPECT_EQ(neighbours_.tally().neighbourhoods, GetParam() ? 1 : 2);
}

}  // namespace
}  // namespace goodputsim::workloads
