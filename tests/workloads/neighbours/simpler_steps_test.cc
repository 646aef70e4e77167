// Shorter programs must take as long as those that they stand for.
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "workloads/neighbours/joint_traffic.h"
#include "workloads/neighbours/side_by_side.h"

namespace goodputsim::workloads {
namespace {

using sim::Operation;

// Two nodes of two ranks. Port 0 joins the ranks of a node, and port 1 those of a rail.
class GivenBlock final : public Job {
 public:
  explicit GivenBlock(std::vector<Operation> operations)
      : Job({{.layout = {.tensor = 2, .data = 2}, .overlap = {}, .compression = {}}, {}, {}}),
        operations_(std::move(operations)) {}

  absl::StatusOr<sim::Workload> Build(const Site& /*site*/, Warnings& /*warnings*/) const override {
    sim::Workload workload;
    // 1 s on a scale-up link of 450 GB/s, and on a NIC of 50 GB/s.
    workload.transfers = {{sim::Collective::kAllReduce, Bytes(450'000'000'000)},
                          {sim::Collective::kAllReduce, Bytes(50'000'000'000)}};
    workload.programs = {{"", {{"node"}, {"rail"}}, 0, {{"", operations_}}, {{sim::Call()}}}};
    workload.ranks.resize(4);
    for (const int one : {0, 1}) {
      workload.AddGroup({{RankId{2 * one}, 0}, {RankId{2 * one + 1}, 0}});
      workload.AddGroup({{RankId{one}, 1}, {RankId{one + 2}, 1}});
    }
    return workload;
  }

 private:
  std::vector<Operation> operations_;
};

class SimplerSteps : public testing::Test {
 protected:
  PlacedStep Place(std::vector<Operation> operations) const {
    const std::vector placement = {AcceleratorId{0}, AcceleratorId{1}, AcceleratorId{2},
                                   AcceleratorId{3}};
    const PreparedStep step = PreparedStep::Of(std::make_shared<GivenBlock>(std::move(operations)),
                                               network_, placement, {}, {})
                                  .value();
    return PlaceStep(step, step.job(), placement, fabric_, {}).value();
  }
  double Seconds(const PlacedStep& step) const {
    const PlacedStep* const one = &step;
    return RunSideBySide({&one, 1}, JoinTraffic({&one, 1}, fabric_.background, true), {})
        ->seconds.front();
  }
  static size_t Operations(const PlacedStep& step) {
    return step.workload.programs.front().blocks.front().operations.size();
  }
  static Operation Compute(double seconds) {
    return Operation::Compute(Duration::Seconds(seconds));
  }

  // Each node has a leaf, with an uplink for both its NICs.
  const Network network_ = {
      topology::BuildCluster({.nodes = 2,
                              .accelerators_per_node = 2,
                              .scale_up = {.latency = {}},
                              .nic = {.latency = {}},
                              .fabric = {.kind = topology::FabricKind::kFatTree,
                                         .oversubscription = {2},
                                         .down_ports = {2},
                                         .hop_latency = {}}})
          .value(),
      {}};
  const SharedFabric fabric_ = SharedFabric::Of(network_).value();
};

TEST_F(SimplerSteps, WorkWithinANodeBecomesOneDelay) {
  const PlacedStep step = Place({Compute(1), Operation::Post(0, 0), Operation::Post(0, 0),
                                 Compute(0.5), Operation::Wait(0, 1), Compute(0.25),
                                 Operation::Wait(0), Operation::Post(1, 1), Operation::Wait(1)});
  EXPECT_EQ(step.workload.ranks.size(), 1);
  EXPECT_EQ(Operations(step), 3);
  EXPECT_NEAR(Seconds(step), 1 + 2 + 2, 1e-9);
}

TEST_F(SimplerSteps, ATransferThatRunsBesideOneOnTheFabricStays) {
  const PlacedStep step =
      Place({Operation::Post(0, 0), Operation::Post(1, 1), Operation::Wait(1), Operation::Wait(0)});
  EXPECT_NEAR(Seconds(step), 2, 1e-9);
}

TEST_F(SimplerSteps, FourLayersBecomeOneThatTakesAsLong) {
  std::vector<Operation> layers;
  for (int layer = 0; layer < 9; ++layer)
    layers.insert(layers.end(), {Compute(0.5), Operation::Post(1, 1), Operation::Wait(1)});
  const PlacedStep longer = WithLongerLayers(Place(layers)).value();
  EXPECT_EQ(Operations(longer), 3 * 3);
  EXPECT_NEAR(Seconds(longer), 9 * (0.5 + 2), 1e-9);
}

TEST_F(SimplerSteps, HiddenTransfersAreNotLengthened) {
  std::vector<Operation> layers;
  for (int layer = 0; layer < 9; ++layer)
    layers.insert(layers.end(), {Operation::Post(1, 1), Compute(0.5), Operation::Wait(1)});
  EXPECT_FALSE(WithLongerLayers(Place(layers)).has_value());
}

}  // namespace
}  // namespace goodputsim::workloads
