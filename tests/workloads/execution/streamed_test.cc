// Streamed collectives against their messages, on random clusters, sizes and libraries.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/sim/base/dice.h"
#include "tests/workloads/execution/networks.h"

namespace goodputsim::workloads {
namespace {

using sim::Dice;

// Costs of the size that NCCL's have, or none.
CollectiveLibrary DrawLibrary(Dice& dice) {
  CollectiveLibrary library = {.tunes = dice.OneIn(2)};
  for (ProtocolCosts& costs : library.protocols) {
    if (!library.tunes) continue;
    costs = {.setup_s = 1e-6 * dice.Between(5, 40),
             .scale_up_hop_s = 1e-6 * dice.Between(0, 6),
             .network_hop_s = 1e-6 * dice.Between(1, 14),
             .scale_up_efficiency = 0.1 * dice.Between(3, 9),
             .network_efficiency = 0.1 * dice.Between(3, 10),
             .network_round_s = 1e-6 * dice.Between(0, 14),
             .chunks_in_flight = dice.Between(1, 2)};
  }
  if (!dice.OneIn(3))
    library.algorithm =
        AllAlgorithms()[dice.Between(0, static_cast<int>(AllAlgorithms().size()) - 1)];
  return library;
}

// Without `contention`, only a node's own links can fill.
topology::ClusterSpec DrawCluster(Dice& dice, bool contention) {
  topology::ClusterSpec spec = {.nodes = dice.Between(1, 12),
                                .accelerators_per_node = 1 << dice.Between(0, 3)};
  spec.nic.bandwidth = Bandwidth(12.5e9 * (1 << dice.Between(0, 3)));
  if (dice.OneIn(4)) spec.nic.count = 1 << dice.Between(0, 3);
  spec.scale_up.reduces = dice.OneIn(2);
  if (dice.OneIn(6)) spec.scale_up.mesh_links = 7;
  spec.fabric.kind =
      MakeId<topology::FabricKind>(dice.Between(contention ? 1 : 0, contention ? 5 : 3));
  spec.fabric.radix = 16;
  spec.seed = dice.Between(1, 1000);
  if (!contention) return spec;
  if (spec.fabric.kind < topology::FabricKind::kDragonfly)
    spec.fabric.oversubscription = {1.0 * dice.Between(1, 4)};
  if (dice.OneIn(2)) spec.fabric.routing = topology::Routing::kEcmp;
  if (dice.OneIn(4)) spec.link_faults = {{"node0/nic0", 0.5}};
  if (spec.nodes % 2 == 0 && dice.OneIn(4))
    spec.sites = {2, Bandwidth(25e9), Duration::Seconds(1e-4 * dice.Between(0, 20))};
  return spec;
}

// From 1 kB to 1 GB.
int64_t DrawSize(Dice& dice) { return std::llround(std::pow(10, 0.01 * dice.Between(300, 900))); }

// Gives the error of each case.
std::vector<double> ExpectAgreement(bool contention, int groups, double tolerance) {
  std::vector<double> errors;
  for (int seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    topology::ClusterSpec spec = DrawCluster(dice, contention);
    if (spec.accelerators() < 2 * groups) continue;
    Network network = NetworkOf(spec);
    network.library = DrawLibrary(dice);
    const int ranks =
        dice.OneIn(2) ? spec.accelerators() : dice.Between(2 * groups, spec.accelerators());
    std::vector<GroupTransfer> transfers(
        groups, {{}, MakeId<Collective>(dice.Between(0, 6)), DrawSize(dice)});
    for (int rank = 0; rank < ranks; ++rank) transfers[rank % groups].ranks.push_back(rank);
    if (groups > 1 && dice.OneIn(2)) transfers.back().bytes /= dice.Between(2, 4);
    const sim::Workload workload = WorkloadOf(ranks, transfers);
    const sim::Outcome streamed = OutcomeOf(workload, network);
    const double ratio = streamed.time.seconds() /
                         OutcomeOf(workload, network, {.per_message = true}).time.seconds();
    errors.push_back(std::abs(ratio - 1));
    EXPECT_NEAR(ratio, 1, tolerance)
        << "seed " << seed << ": " << streamed.algorithms[0].algorithm << " "
        << sim::NameOf(transfers[0].collective) << " of " << transfers[0].bytes << " on " << ranks
        << " ranks, " << spec.accelerators_per_node << " to a node";
  }
  return errors;
}

TEST(Streamed, AgreesWithItsMessages) { ExpectAgreement(/*contention=*/false, 1, 0.02); }

TEST(Streamed, AgreesWithItsMessagesWhereTheyContend) {
  ExpectAgreement(/*contention=*/true, 1, 0.05);
}

// Where a round's latency is about its time on the wire, two groups' messages may take turns on a
// link or collide in every round, and a stream cannot tell which: docs/performance.md.
TEST(Streamed, NearlyAlwaysAgreesWithItsMessagesWhereGroupsContend) {
  const std::vector<double> errors = ExpectAgreement(/*contention=*/true, 2, 0.2);
  EXPECT_LE(50 * std::ranges::count_if(errors, [](double error) { return error > 0.05; }),
            std::ssize(errors));
}

}  // namespace
}  // namespace goodputsim::workloads
