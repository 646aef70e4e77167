// What must hold of every algorithm, for each collective that it has. A new algorithm joins by
// being listed.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/workloads/execution/networks.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

struct AlgorithmCase {
  const char* algorithm;
  Collective collective;
};

std::vector<AlgorithmCase> AllCases() {
  Shape shape;
  shape.members = shape.largest_island = 2;
  shape.islands = {{0, 1}};
  shape.scale_up_reduces = true;
  std::vector<AlgorithmCase> cases;
  for (const Algorithm* algorithm : AllAlgorithms()) {
    for (int c = 0; c <= static_cast<int>(Collective::kSendRecv); ++c) {
      const auto collective = static_cast<Collective>(c);
      if (algorithm->supports(collective, shape)) cases.push_back({algorithm->name, collective});
    }
  }
  return cases;
}

class EveryAlgorithm : public testing::TestWithParam<AlgorithmCase> {
 protected:
  static Network On(topology::ClusterSpec spec) {
    spec.scale_up.reduces = spec.fabric.reduces = true;
    return NetworkOf(spec, GetParam().algorithm);
  }
  static sim::Outcome Time(const Network& network, int ranks, int64_t bytes = kGigabyte,
                           const ExecutionOptions& options = {}) {
    return OutcomeOf(SingleTransfer({GetParam().collective, Bytes(bytes)}, ranks), network,
                     options);
  }
  static double Seconds(const Network& network, int ranks, int64_t bytes = kGigabyte,
                        const ExecutionOptions& options = {}) {
    return Time(network, ranks, bytes, options).time.seconds();
  }
  static topology::ClusterSpec NodesOfFour() { return {.nodes = 5, .accelerators_per_node = 4}; }

  // The share of the buffer that must cross, in one direction or the other, between `inside` ranks
  // and the rest, even if switches could reduce and copy.
  static double LeastAcross(int inside, int ranks) {
    const double outside = ranks - inside;
    switch (GetParam().collective) {
      case Collective::kAllToAll:
        return inside * outside / ranks;
      case Collective::kAllGather:
      case Collective::kReduceScatter:
        return std::max<double>(inside, outside) / ranks;
      default:
        return 1;
    }
  }
};

TEST_P(EveryAlgorithm, FinishesOnOneToSeventeenRanksAndNeverBeatsAPort) {
  const Network network = On(FlatSpec(17));
  EXPECT_EQ(Seconds(network, 1), 0);
  for (int ranks = 2; ranks <= 17; ++ranks) {
    SCOPED_TRACE(ranks);
    const sim::Outcome outcome = Time(network, ranks);
    ASSERT_EQ(outcome.algorithms.size(), 1);
    EXPECT_EQ(outcome.algorithms[0].algorithm, GetParam().algorithm);
    const double bound = kAlpha + LeastAcross(1, ranks) * kGigabyte / kBeta;
    EXPECT_GE(outcome.time.seconds(), bound * (1 - 1e-9));
    EXPECT_LE(std::ranges::max(outcome.link_bytes), outcome.time.seconds() * kBeta);
    const double per_message = Seconds(network, ranks, kGigabyte, {.per_message = true});
    EXPECT_GE(per_message, bound * (1 - 1e-9));
    EXPECT_NEAR(outcome.time.seconds() / per_message, 1, 0.02);
  }
}

TEST_P(EveryAlgorithm, OneSlowLinkSetsTheBound) {
  topology::ClusterSpec spec = FlatSpec(17);
  spec.link_faults = {{"node1/nic0", 0.1}};
  const Network network = On(spec);
  for (int ranks = 2; ranks <= 17; ++ranks) {
    SCOPED_TRACE(ranks);
    const double bound = LeastAcross(1, ranks) * kGigabyte / (0.1 * kBeta);
    EXPECT_GE(Seconds(network, ranks), bound);
    EXPECT_GE(Seconds(network, ranks, kGigabyte / 1000, {.per_message = true}), bound / 1000);
  }
}

TEST_P(EveryAlgorithm, NeverBeatsTheBisection) {
  // The halves are joined by one cable's worth.
  const Network network = On(LeafSpineSpec(2, 8, 1));
  const double bound = LeastAcross(8, 16) * kGigabyte / kBeta * (1 - 1e-9);
  EXPECT_GE(Seconds(network, 16), bound);
  EXPECT_GE(Seconds(network, 16, kGigabyte, {.per_message = true}), bound);
}

TEST_P(EveryAlgorithm, StreamedAgreesWithPerMessageOnNodesOfFour) {
  const Network network = On(NodesOfFour());
  for (const int ranks : {3, 4, 6, 8, 13, 16, 20}) {
    SCOPED_TRACE(ranks);
    EXPECT_NEAR(Seconds(network, ranks) / Seconds(network, ranks, kGigabyte, {.per_message = true}),
                1, 0.02);
  }
}

TEST_P(EveryAlgorithm, StreamedAgreesWithPerMessageUnderContention) {
  // Two groups take turns along four leaves at 4:1, and so meet on every uplink.
  const Network network = On(LeafSpineSpec(4, 4, 1));
  const sim::Workload workload =
      WorkloadOf(16, {{{0, 2, 4, 6, 8, 10, 12, 14}, GetParam().collective, kGigabyte},
                      {{1, 3, 5, 7, 9, 11, 13, 15}, GetParam().collective, kGigabyte / 2}});
  const double ratio = OutcomeOf(workload, network).time.seconds() /
                       OutcomeOf(workload, network, {.per_message = true}).time.seconds();
  EXPECT_NEAR(ratio, 1, 0.05);
}

TEST_P(EveryAlgorithm, FoldingChangesNothing) {
  const Network network = On(NodesOfFour());
  for (const bool per_message : {false, true}) {
    for (const int ranks : {7, 16}) {
      EXPECT_NEAR(Seconds(network, ranks, 1 << 22, {.per_message = per_message}) /
                      Seconds(network, ranks, 1 << 22, {.fold = false, .per_message = per_message}),
                  1, 1e-6);
    }
  }
}

TEST_P(EveryAlgorithm, MatchesItsClosedFormWithoutContention) {
  const sim::Transfer transfer = {GetParam().collective, Bytes(kGigabyte)};
  const std::vector<AcceleratorId> members = FirstAccelerators(16);
  const Network network = On(FlatSpec(16));
  const double seconds = Seconds(network, 16);
  EXPECT_NEAR(seconds / *ClosedFormSeconds(transfer, network, members), 1, 0.05);
  EXPECT_NEAR(seconds / UncontendedTime(transfer, network, members)->seconds(), 1, 1e-9);
}

TEST_P(EveryAlgorithm, LargeSizesTakeLinearTimeThatFallsWithBandwidth) {
  topology::ClusterSpec spec = NodesOfFour();
  const Network network = On(spec);
  const double per_byte =
      (Seconds(network, 16, 3 * kGigabyte / 2) - Seconds(network, 16)) / (0.5 * kGigabyte);
  const double latency = Seconds(network, 16) - kGigabyte * per_byte;
  EXPECT_EQ(Seconds(network, 16, 0), 0);
  for (const double bytes : {0x1p31 - 1, 0x1p31 + 1, 0x1p32 - 1, 0x1p32 + 1, 6'467'616'768.0}) {
    EXPECT_NEAR(Seconds(network, 16, static_cast<int64_t>(bytes)) / (latency + bytes * per_byte), 1,
                1e-6);
  }
  spec.nic.bandwidth = spec.nic.bandwidth.Scaled(2);
  EXPECT_LT(Seconds(On(spec), 16), Seconds(network, 16));
}

INSTANTIATE_TEST_SUITE_P(, EveryAlgorithm, testing::ValuesIn(AllCases()), [](const auto& test) {
  return absl::StrCat(test.param.algorithm, "_", sim::NameOf(test.param.collective));
});

}  // namespace
}  // namespace goodputsim::workloads
