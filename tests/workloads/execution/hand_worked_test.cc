// Times that can be worked out on paper. Each holds streamed and per message, folded or not.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "tests/workloads/execution/networks.h"

namespace goodputsim::workloads {
namespace {

constexpr double kGigabyteSeconds = kGigabyte / kBeta;  // 20 ms.

class HandWorked : public testing::TestWithParam<int> {
 protected:
  static ExecutionOptions Mode() { return {.fold = GetParam() < 2, .per_message = PerMessage()}; }
  static bool PerMessage() { return GetParam() % 2 == 1; }
  static void ExpectTime(const Network& network, const std::vector<GroupTransfer>& transfers,
                         double seconds) {
    const sim::Workload workload = WorkloadOf(network.cluster.accelerators(), transfers);
    EXPECT_NEAR(OutcomeOf(workload, network, Mode()).time.seconds() / seconds, 1, 1e-6);
  }
  static void ExpectTime(const Network& network, Collective collective, int64_t bytes,
                         double seconds, double tolerance = 1e-6) {
    EXPECT_NEAR(SecondsOf(collective, bytes, network, Mode()) / seconds, 1, tolerance);
  }
};

TEST_P(HandWorked, TheTextbookRingAndAllToAll) {
  const Network network = NetworkOf(FlatSpec(256));
  ExpectTime(network, Collective::kAllReduce, kGigabyte, 42.394e-3, 1e-5);
  ExpectTime(network, Collective::kAllToAll, kGigabyte, 21.197e-3, 1e-5);
  ExpectTime(network, Collective::kAllGather, kGigabyte, 21.197e-3, 1e-5);
  ExpectTime(network, Collective::kReduceScatter, kGigabyte, 21.197e-3, 1e-5);
}

TEST_P(HandWorked, TheOtherAlgorithms) {
  const auto on = [](const char* algorithm) { return NetworkOf(FlatSpec(16), algorithm); };
  const double pass = kGigabyteSeconds * 15 / 16;
  ExpectTime(on("halving_doubling"), Collective::kAllReduce, kGigabyte, 2 * (4 * kAlpha + pass));
  ExpectTime(on("binomial_tree"), Collective::kBroadcast, kGigabyte,
             4 * (kAlpha + kGigabyteSeconds));
  ExpectTime(on("direct"), Collective::kAllToAll, kGigabyte, kAlpha + pass);
  ExpectTime(on("direct"), Collective::kSendRecv, kGigabyte, kAlpha + kGigabyteSeconds);
  ExpectTime(on("tree"), Collective::kAllReduce, kGigabyte, 8 * kAlpha + 2 * kGigabyteSeconds,
             0.02);
  ExpectTime(on("ring"), Collective::kBroadcast, kGigabyte, 15 * kAlpha + kGigabyteSeconds, 0.02);
}

TEST_P(HandWorked, RingsUseEveryRailAndHierarchyAddsItsLevels) {
  topology::ClusterSpec spec{.nodes = 4};
  spec.scale_up.latency = spec.nic.latency = spec.fabric.hop_latency = {};
  ExpectTime(NetworkOf(spec, "ring"), Collective::kAllReduce, kGigabyte,
             2 * 31.0 / 32 * kGigabyteSeconds / 8, 0.02);
  ExpectTime(NetworkOf(spec, "hierarchical"), Collective::kAllReduce, kGigabyte,
             2 * (7.0 / 8 * kGigabyte / 450e9 + 3.0 / 4 * kGigabyteSeconds / 8));
}

TEST_P(HandWorked, ReducingSwitchesHalveTheVolume) {
  topology::ClusterSpec spec = FlatSpec(16);
  spec.fabric.reduces = true;
  ExpectTime(NetworkOf(spec, "in_network"), Collective::kAllReduce, kGigabyte,
             kAlpha + kGigabyteSeconds, 0.005);
}

TEST_P(HandWorked, ATinyCollectiveCostsItsLatency) {
  ExpectTime(NetworkOf(FlatSpec(32)), Collective::kAllReduce, 4, 62 * kAlpha, 1e-5);
  ExpectTime(NetworkOf(FlatSpec(64), "tree"), Collective::kAllReduce, 4, 12 * kAlpha, 1e-4);
}

TEST_P(HandWorked, Incast) {
  const Network network = NetworkOf(FlatSpec(9), "direct");
  ExpectTime(network, Collective::kReduce, kGigabyte, kAlpha + 8 * kGigabyteSeconds);
  // The receiver's port stays full, whatever the sizes: 1 + 2 + 3 GB.
  ExpectTime(network,
             {{{1, 0}, Collective::kSend, kGigabyte},
              {{2, 0}, Collective::kSend, 2 * kGigabyte},
              {{3, 0}, Collective::kSend, 3 * kGigabyte}},
             kAlpha + 6 * kGigabyteSeconds);
}

TEST_P(HandWorked, AnOversubscribedAllToAll) {
  // A leaf's 8 ranks each send 24/32 of their buffer up: 6 GB, over 2 uplinks or over 8.
  ExpectTime(NetworkOf(LeafSpineSpec(4, 8, 2), "direct"), Collective::kAllToAll, kGigabyte,
             6 * kGigabyteSeconds / 2);
  ExpectTime(NetworkOf(LeafSpineSpec(4, 8, 8), "direct"), Collective::kAllToAll, kGigabyte,
             31.0 / 32 * kGigabyteSeconds);
}

TEST_P(HandWorked, AnEcmpCollision) {
  // Two flows cross between two leaves with two spines. They take twice as long on the same spine.
  topology::ClusterSpec spec = LeafSpineSpec(2, 2, 2);
  const std::vector<GroupTransfer> flows = {{{0, 2}, Collective::kSend, kGigabyte},
                                            {{1, 3}, Collective::kSend, kGigabyte}};
  ExpectTime(NetworkOf(spec), flows, kGigabyteSeconds);
  spec.fabric.routing = topology::Routing::kEcmp;
  int collisions = 0;
  for (spec.seed = 0; spec.seed < 40; ++spec.seed) {
    const Network network = NetworkOf(spec);
    std::vector<sim::LinkShare> shares;
    for (const int from : {0, 1}) {
      ASSERT_TRUE(
          network.cluster
              .Route(MakeId<AcceleratorId>(from), MakeId<AcceleratorId>(from + 2), 0, 1, shares)
              .ok());
    }
    std::map<LinkId, int> users;
    int most = 0;
    for (const sim::LinkShare& share : shares) most = std::max(most, ++users[share.link]);
    ExpectTime(network, flows, most * kGigabyteSeconds);
    collisions += most - 1;
  }
  EXPECT_GT(collisions, 10);
  EXPECT_LT(collisions, 35);
}

TEST_P(HandWorked, TwoRingsShareALink) {
  // Each ring of four crosses the one uplink once in each direction, with 1.5 times its buffer.
  const Network network = NetworkOf(LeafSpineSpec(2, 4, 1), "ring");
  const GroupTransfer first = {{0, 1, 4, 5}, Collective::kAllReduce, kGigabyte};
  ExpectTime(network, {first}, 1.5 * kGigabyteSeconds);
  ExpectTime(network, {first, {{2, 3, 6, 7}, Collective::kAllReduce, kGigabyte}},
             3 * kGigabyteSeconds);
  ExpectTime(network, {first, {{2, 3, 6, 7}, Collective::kAllReduce, kGigabyte / 2}},
             2.25 * kGigabyteSeconds);
}

TEST_P(HandWorked, ARingAndASendShareEqually) {
  // The ring sends 1.5 GB at half speed. The send has then as much left, at full speed.
  const Network network = NetworkOf(LeafSpineSpec(2, 4, 1), "ring");
  ExpectTime(network,
             {{{0, 1, 4, 5}, Collective::kAllReduce, kGigabyte},
              {{2, 6}, Collective::kSend, 3 * kGigabyte}},
             4.5 * kGigabyteSeconds);
}

TEST_P(HandWorked, OverlappingGroupsTakeTurns) {
  const sim::Workload workload =
      WorkloadOf(8,
                 {{{4, 5, 6, 7}, Collective::kAllReduce, kGigabyte},
                  {{0, 1, 2, 3, 4, 5, 6, 7}, Collective::kAllGather, kGigabyte}},
                 /*blocking=*/true);
  const sim::Outcome outcome = OutcomeOf(workload, NetworkOf(FlatSpec(8)), Mode());
  const double first = 6 * kAlpha + 1.5 * kGigabyteSeconds;
  EXPECT_NEAR(outcome.time.seconds(), first + 7 * kAlpha + 0.875 * kGigabyteSeconds, 1e-9);
  EXPECT_NEAR(outcome.seconds(sim::Activity::kStraggler), first / 2, 1e-9);
}

TEST_P(HandWorked, AnEmptyCollectiveCostsNothing) {
  sim::Workload workload = SingleTransfer({Collective::kReduceScatter, Bytes(0)}, 4);
  std::vector<sim::Operation>& operations = workload.programs[0].blocks[0].operations;
  operations.insert(operations.begin(), sim::Operation::Compute(Duration::Seconds(1)));
  operations.push_back(operations.front());
  EXPECT_EQ(OutcomeOf(workload, NetworkOf(FlatSpec(4)), Mode()).time, Duration::Seconds(2));
}

TEST_P(HandWorked, SizeIsTheGatheredBuffer) {
  const Network network = NetworkOf(FlatSpec(8));
  const sim::Outcome outcome =
      OutcomeOf(SingleTransfer({Collective::kAllGather, Bytes(8 << 20)}, 8), network, Mode());
  // Each port carries 7 MiB in each direction.
  EXPECT_EQ(std::ranges::count(outcome.link_bytes, 7 << 20), 16);
  ExpectTime(NetworkOf(FlatSpec(4)), Collective::kAllGather, 6'467'616'768,
             3 * kAlpha + 0.75 * 6'467'616'768 / kBeta);
}

TEST_P(HandWorked, AHotReceiverSetsTheTimeOfASkewedAllToAll) {
  sim::Workload workload = SingleTransfer(
      {Collective::kAllToAll, Bytes(kGigabyte), sim::Transfer::Skew::kByReceiverLoad}, 4);
  for (int rank = 0; rank < 4; ++rank) workload.ranks[rank].load = rank == 2 ? 2.5 : 0.5;
  EXPECT_NEAR(OutcomeOf(workload, NetworkOf(FlatSpec(4), "direct"), Mode()).time.seconds(),
              kAlpha + 2.5 * 0.75 * kGigabyteSeconds, 1e-9);
}

TEST_P(HandWorked, LogGpOverheadAndGap) {
  topology::ClusterSpec spec = FlatSpec(9);
  spec.nic.overhead = Duration::Seconds(1e-6);
  ExpectTime(NetworkOf(spec), Collective::kAllGather, 9, 8 * (kAlpha + 2e-6), 1e-4);
  spec.nic.gap = Duration::Seconds(100e-6);
  ExpectTime(NetworkOf(spec, "direct"), Collective::kAllToAll, 9, kAlpha + 2e-6 + 8 * 100e-6);
}

INSTANTIATE_TEST_SUITE_P(, HandWorked, testing::Range(0, 4), [](const auto& test) {
  return absl::StrCat(test.param % 2 == 1 ? "PerMessage" : "Streamed",
                      test.param < 2 ? "" : "Unfolded");
});

}  // namespace
}  // namespace goodputsim::workloads
