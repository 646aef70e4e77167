#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {
namespace {

// Groups of 8 in domains of 12, whose NICs are slow. Packed, one group in three crosses.
constexpr char kOddRacks[] = R"(
cluster:
  accelerator: h100-sxm
  nodes: 6
  accelerators_per_node: 4
  scale_up: {domain: 12}
  nic: {bandwidth: 50 Gb/s}
job:
  model: {layers: 2, hidden: 1024, heads: 8, vocab: 1024, experts: 8, top_k: 4, expert_ffn: 256}
  sequence_length: 4096
  global_batch: 192
  parallelism: {expert: 8})";

constexpr char kShortThenLong[] = R"(
cluster: {accelerator: {extends: a100-80gb, memory: 8 GiB}, nodes: 1}
job:
  model: {layers: 4, hidden: 2048, heads: 8, vocab: 2048}
  sequence_length: 512
  global_batch: 64
  phases:
    - {steps: 1k, global_batch: 32}
    - {steps: 1M}
    - {steps: 10k, sequence_length: 65536, global_batch: 2})";

schema::PlanResult PlanOfText(const std::string& text, const std::vector<std::string>& pins,
                              const std::vector<Setting>& settings = {}) {
  return Plan(ParseScenario(text, settings).value(), {.pins = pins, .leaders = 2}, {}).value();
}

TEST(PlanSites, ItChoosesTheDimensionThatSendsLessBetweenThem) {
  constexpr char kSites[] = R"(
cluster: {accelerator: a100-80gb, nodes: 4, accelerators_per_node: 1, sites: {count: 2, bandwidth: 1 Gb/s}}
job:
  model: {layers: 4, hidden: 2048, heads: 8, vocab: 2048}
  sequence_length: 512
  global_batch: 8
  parallelism: {tensor: 1, context: 1, pipeline: 2})";
  const auto crossing = [&](const char* batch) {
    return PlanOfText(kSites, {"tensor", "context", "pipeline"}, {{"job.global_batch", batch}})
        .candidates(0)
        .layout()
        .across_sites(0);
  };
  // Gradients are about 1 GB in a step, and a sequence's activations 2 MB.
  EXPECT_EQ(crossing("8"), "pipeline");
  EXPECT_EQ(crossing("8192"), "data");
}

TEST(PlanPlacement, ItAlignsGroupsUnlessThePlacementIsPinned) {
  const std::vector<std::string> degrees = {"tensor", "context", "pipeline", "expert"};
  const schema::PlanResult free = PlanOfText(kOddRacks, degrees);
  EXPECT_EQ(free.candidates(0).layout().placement(), "aligned");
  EXPECT_EQ(free.candidates(0).result().placement().stranded_accelerators(), 8);
  const double by_hand_s =
      Simulate(ParseScenario(kOddRacks, {{"cluster.placement", "aligned"}}).value(), {})
          ->step()
          .time_s();
  EXPECT_LE(free.candidates(0).summary().time_s(), by_hand_s);

  std::vector<std::string> pins = degrees;
  pins.emplace_back("placement");
  const schema::PlanResult packed = PlanOfText(kOddRacks, pins);
  EXPECT_EQ(packed.candidates(0).layout().placement(), "packed");
  EXPECT_GT(packed.candidates(0).summary().time_s(), by_hand_s);
  EXPECT_EQ(PlanOfText(kOddRacks, pins, {{"cluster.placement", "aligned"}})
                .candidates(0)
                .summary()
                .time_s(),
            free.candidates(0).summary().time_s());
}

TEST(PlanPlacement, ItPacksWhereCrossingCostsLessThanStranding) {
  const schema::PlanResult plan =
      PlanOfText(kOddRacks, {"tensor", "context", "pipeline", "expert"},
                 {{"cluster.placement", "aligned"}, {"cluster.nic.bandwidth", "4 TB/s"}});
  EXPECT_EQ(plan.candidates(0).layout().placement(), "packed");
}

TEST(PlanLimits, LayoutsSuitTheOptimizerTheOffloadAndTheRecovery) {
  const auto winner = [](std::vector<Setting> settings) {
    settings.push_back({"job.phases", "null"});
    const schema::PlanResult plan = PlanOfText(kShortThenLong, {}, settings);
    EXPECT_EQ(plan.search().failed(), 0);
    return plan.candidates(0).result();
  };
  EXPECT_EQ(winner({{"job.optimizer_in_backward", "true"}}).step().microbatches(), 1);
  EXPECT_EQ(winner({{"job.offload", "weights"}}).scenario().job().parallelism().zero(), 3);
  const schema::Result by_replica = winner({{"job.steps", "1M"},
                                            {"replications", "4"},
                                            {"failures", "{sources: [{mttf: 1 d}]}"},
                                            {"cluster.nodes", "4"},
                                            {"recovery", "{scope: replica, replicas: 2}"}});
  EXPECT_EQ(by_replica.run().replicas().count(), 2);
  const schema::PlanResult experts = PlanOfText(
      kOddRacks, {}, {{"job.steps", "1k"}, {"recovery", "{scope: replica, replicas: 2}"}});
  EXPECT_EQ(experts.search().failed(), 0);
  EXPECT_EQ(experts.candidates(0).layout().zero(), 0);
}

TEST(PlanPhases, EachPhaseGetsALayoutThatFits) {
  const schema::PlanResult plan = PlanOfText(kShortThenLong, {});
  const schema::Result& winner = plan.candidates(0).result();
  ASSERT_EQ(winner.phases_size(), 3);
  EXPECT_FALSE(plan.given().summary().fits());
  EXPECT_EQ(winner.memory().verdict(), "fits");
  EXPECT_EQ(winner.phases(2).global_batch(), 2);
  EXPECT_NE(winner.phases(2).layout(), winner.phases(1).layout());
  EXPECT_EQ(Simulate(plan.candidates(0).scenario(), {})->run().wall_time_s().mean(),
            winner.run().wall_time_s().mean());
}

}  // namespace
}  // namespace goodputsim::scenarios
