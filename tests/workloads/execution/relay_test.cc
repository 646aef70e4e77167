#include <algorithm>

#include "tests/workloads/execution/networks.h"

namespace goodputsim::workloads {
namespace {

// NICs of 50 GB/s, and no latency.
Network NodesOfEight(int nodes, double scale_up_bytes_per_s) {
  topology::ClusterSpec spec = FlatSpec(nodes);
  spec.accelerators_per_node = 8;
  spec.nic.latency = {};
  spec.scale_up.bandwidth = Bandwidth(scale_up_bytes_per_s);
  spec.scale_up.latency = {};
  return NetworkOf(spec);
}

constexpr sim::Transfer kRelayed = {
    .collective = Collective::kAllToAll, .size = Bytes(kGigabyte), .fan_out = 3};

// A NIC sends (nodes - 1) / nodes of the size, and a scale-up link 3 x 7/8 of it.
TEST(Relay, TakesTheLongerOfItsTwoLegs) {
  for (const int nodes : {2, 4}) {
    for (const double scale_up : {100e9, 900e9}) {
      const Network network = NodesOfEight(nodes, scale_up);
      const double expected_s = std::max((nodes - 1.0) / nodes / 50, 3 * 7 / 8.0 * 1e9 / scale_up);
      const sim::Workload workload = SingleTransfer(kRelayed, 8 * nodes);
      EXPECT_NEAR(OutcomeOf(workload, network).time.seconds(), expected_s, 1e-9);
      EXPECT_NEAR(OutcomeOf(workload, network, {.per_message = true}).time.seconds(), expected_s,
                  1e-9);
      EXPECT_NEAR(ClosedFormSeconds(kRelayed, network, FirstAccelerators(8 * nodes)).value(),
                  expected_s, 1e-9);
    }
  }
}

// One rank gets 9 times the usual, and so its node twice: all eight NICs there share that.
TEST(Relay, SpreadsABusyRanksCopiesOverTheNicsOfItsNode) {
  sim::Transfer skewed = kRelayed;
  skewed.skew = sim::Transfer::Skew::kByReceiverLoad;
  sim::Workload workload = SingleTransfer(skewed, 16);
  workload.ranks[3].load = 9;
  EXPECT_NEAR(OutcomeOf(workload, NodesOfEight(2, 9000e9)).time.seconds(), 2 * 0.5 / 50, 1e-9);
  EXPECT_NEAR(OutcomeOf(workload, NodesOfEight(2, 100e9)).time.seconds(), 9 * 3 * 7 / 8.0 / 100,
              1e-9);
}

// Eight members send 4/12 of the size each into four NICs.
TEST(Relay, BetweenUnequalIslandsLoadsTheSmallerOnesNics) {
  EXPECT_NEAR(OutcomeOf(SingleTransfer(kRelayed, 12), NodesOfEight(2, 900e9)).time.seconds(),
              8 / 12.0 / 50, 1e-9);
}

}  // namespace
}  // namespace goodputsim::workloads
