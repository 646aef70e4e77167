// Random groups on random fabrics: the shortcuts against the plain paths.
#include <gtest/gtest.h>

#include <boost/random/uniform_int_distribution.hpp>
#include <vector>

#include "sim/base/random.h"
#include "tests/workloads/execution/networks.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {
namespace {

struct RandomTraffic {
  Network network;
  sim::Workload workload;
};

// All ranks run one program, with a group of neighbours and one of every so-manyth rank.
RandomTraffic DrawTraffic(int seed) {
  RandomStream stream = MakeRandomStream(seed, "traffic", 0);
  const auto draw = [&](int low, int high) {
    return boost::random::uniform_int_distribution<int>(low, high)(stream);
  };
  topology::ClusterSpec spec{.nodes = 4 * draw(2, 4), .accelerators_per_node = 2 * draw(1, 2)};
  spec.seed = seed;
  spec.fabric.kind = MakeId<topology::FabricKind>(seed % 6);  // Those that need no list.
  spec.fabric.radix = 12;
  spec.fabric.routing = draw(0, 2) == 0 ? topology::Routing::kEcmp : topology::Routing::kAdaptive;
  if (seed % 6 == 1 || seed % 6 == 2) spec.fabric.oversubscription = {1.0 * draw(1, 3)};
  if (draw(0, 3) == 0) spec.link_faults = {{"node1/nic0", 0.5}};
  const int algorithm = draw(0, static_cast<int>(AllAlgorithms().size()) - 1);

  const int ranks = spec.accelerators();
  sim::Workload workload;
  sim::Block block;
  for (int t = 0; t < 4; ++t) {
    workload.transfers.push_back({static_cast<Collective>(draw(0, 6)), Bytes(draw(1, 8) << 16)});
    block.operations.push_back(sim::Operation::Compute(Duration::Seconds(draw(0, 3) * 5e-6)));
    block.operations.push_back(sim::Operation::Post(t % 2, t));
    if (draw(0, 2) == 0) block.operations.push_back(sim::Operation::Wait(t % 2));
  }
  workload.programs = {{"", {{"near"}, {"far"}}, 0, {block}, {{sim::Call()}}}};
  workload.ranks.resize(ranks);
  if (draw(0, 3) == 0) workload.ranks[draw(0, ranks - 1)].slowdown = 3;
  const int width = 2 << draw(0, 2);
  std::vector<std::vector<sim::Member>> groups(width + ranks / width);
  for (int rank = 0; rank < ranks; ++rank) {
    groups[width + rank / width].push_back({MakeId<RankId>(rank), 0});
    groups[rank % width].push_back({MakeId<RankId>(rank), 1});
  }
  for (const std::vector<sim::Member>& group : groups) workload.AddGroup(group);
  return {NetworkOf(spec, AllAlgorithms()[algorithm]->name), workload};
}

TEST(RandomTraffic, FoldedEqualsUnfoldedAndNoLinkCarriesTooMuch) {
  for (int seed = 0; seed < 180; ++seed) {
    SCOPED_TRACE(seed);
    const RandomTraffic traffic = DrawTraffic(seed);
    for (const bool per_message : {false, true}) {
      const sim::Outcome folded =
          OutcomeOf(traffic.workload, traffic.network, {.per_message = per_message});
      const sim::Outcome plain =
          OutcomeOf(traffic.workload, traffic.network, {.fold = false, .per_message = per_message});
      EXPECT_NEAR(folded.time.seconds() / plain.time.seconds(), 1, 1e-6) << per_message;
      ASSERT_EQ(folded.link_bytes, plain.link_bytes);
      for (size_t link = 0; link < plain.link_bytes.size(); ++link) {
        const double capacity = traffic.network.cluster.links()[link].capacity.bytes_per_s();
        ASSERT_LE(plain.link_bytes[link], capacity * plain.time.seconds() * (1 + 1e-6));
      }
    }
  }
}

}  // namespace
}  // namespace goodputsim::workloads
