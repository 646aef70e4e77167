#include "scenarios/studies/plan/step_bounds.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/studies/plan/trial.h"
#include "sim/base/random.h"
#include "workloads/bounds/least_times.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kSmallJob[] = R"(
cluster: {accelerator: a100-80gb, nodes: 2, accelerators_per_node: 2, nic: {bandwidth: 50 Gb/s}}
job:
  model: {layers: 4, hidden: 2048, heads: 4, vocab: 2048}
  sequence_length: 256
  global_batch: 4
)";

schema::Scenario SmallJob(const std::vector<Setting>& settings) {
  return ParseScenario(kSmallJob, settings).value();
}

std::vector<Setting> DrawSettings(RandomStream& random) {
  const std::string experts = "model: {experts: 4, top_k: 2, expert_ffn: 8192}";
  const std::vector<std::vector<Setting>> choices = {
      {{"job.framework", "megatron_lm"},
       {"job.framework", "megatron_core"},
       {"job.framework", "pytorch"}},
      {{"cluster.fabric", "{kind: fat_tree, radix: 4}"},
       {"cluster.fabric", "rail_only"},
       {"cluster.fabric", "{kind: fat_tree, radix: 6, oversubscription: 2, routing: ecmp}"},
       {"cluster.nic.bandwidth", "800 Gb/s"},
       {"cluster.placement", "random"},
       {"cluster.collective_library", "ideal"}},
      {{"job.model.tied_embeddings", "true"},
       {"job", "{model: {layers: 5, prediction_layers: 1}, recompute_layers: 1}"},
       {"job", "{" + experts + "}"},
       {"job", "{" + experts + ", routing: {imbalance: 30%}}"},
       {"job", "{" + experts + ", routing: {imbalance: 60%}, overlap: {expert: true}}"},
       {"job", "{" + experts + ", routing: {imbalance: 30%, capacity_factor: 1.5}}"},
       {"job", "{" + experts + ", routing: {imbalance: 50%, capacity_factor: 1, pad: false}}"}},
      {{"seed", "2"},
       {"job.overlap", "{pipeline: false, tensor: true}"},
       {"job.parallelism.order", "[pipeline, context, tensor]"},
       {"conditions", "{jitter: 3%, sampled_steps: 2}"},
       {"conditions", "{jitter: 1%, sampled_steps: 1}"},
       {"conditions.slow_ranks", "[{rank: 1, slowdown: 2}]"},
       {"conditions.mixed_nodes", "[{accelerator: h100-sxm, nodes: 3}]"},
       {"conditions",
        "{mixed_nodes: [{accelerator: {extends: a100-80gb, memory_bandwidth: 1 TB/s}, nodes: 1}], "
        "slow_ranks: [{rank: 4, slowdown: 1.2}]}"}},
      {{"cluster.accelerator.memory", "80 GiB"}, {"cluster.accelerator.memory", "5 GiB"}},
      {{"job.optimizer", "adam"},
       {"job.optimizer", "muon"},
       {"job.lora", "{rank: 64, base_precision: 4-bit}"},
       {"job.offload", "[optimizer, activations]"},
       {"job", "{master_weights: false, optimizer: sgd}"}}};
  std::vector<Setting> settings = {
      {"cluster.nodes", "4"}, {"job.sequence_length", "512"}, {"job.global_batch", "16"}};
  for (const auto& list : choices) settings.push_back(list[random() % list.size()]);
  return settings;
}

void ExpectThePacesOf(const workloads::PreparedStep& step) {
  const workloads::Layout& layout = step.job().layout();
  const workloads::RankPaces paces(step.job(), step.conditions(), step.site(), {});
  const std::vector<sim::Rank> ranks = step.RanksWith({});
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    for (int index = 0; index < layout.ranks_per_stage(); ++index) {
      const double slowdown = ranks[layout.RankInStage(stage, index)].slowdown;
      EXPECT_EQ(paces.Of({stage, index}).slowdown, slowdown);
      EXPECT_GE(paces.Of(paces.SlowestOf(stage)).slowdown, slowdown);
    }
  }
}

// Draws clusters, conditions and jobs, and follows a branch at random down to one layout.
TEST(StepBounds, NoneExceedsTheSimulation) {
  RandomStream random = MakeRandomStream(1, "bounds", 0);
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  double tightest = 0;
  double tightest_if_uneven = 0;
  int too_large = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const LayoutSpace space = LayoutSpace::Of(SmallJob(DrawSettings(random)), {}).value();
    const workloads::Network network = BuildNetwork(space.on_one_rank()).value();
    const auto bounds = StepBounds::Of(space, network).value();
    workloads::GroupTimer timer(network);
    for (int draw = 0; draw < 5; ++draw) {
      Branch branch = pick(bounds->FamiliesOf(random() % bounds->grid_count()));
      StepBound largest = branch.bound;
      bool fits = true;
      while (fits && branch.level != BoundLevel::kLonePipeline) {
        const Tightened next = bounds->Tighten(branch, timer);
        fits = !next.branches.empty();
        if (fits) branch = pick(next.branches);
        largest = {std::max(largest.time_s, branch.bound.time_s),
                   std::max(largest.compute_s, branch.bound.compute_s)};
      }
      const Trial real =
          TryScenario(space.ScenarioOf(branch.layout), *FindMetric("time"), {.threads = 1}).value();
      const schema::Job& job = real.result.scenario().job();
      SCOPED_TRACE(absl::StrCat("trial ", trial, ": ", LayoutOfResult(real.result).label()));
      EXPECT_LE(largest.time_s, real.score);
      EXPECT_LE(largest.compute_s, real.step.busy_fraction * real.score);
      EXPECT_EQ(fits, real.result.memory().fits());
      EXPECT_TRUE(!fits || branch.tight == real.tight());
      ExpectThePacesOf(real.step.prepared);
      too_large += fits ? 0 : 1;
      const bool uneven = job.routing().imbalance() > 0 && !job.routing().has_capacity_factor() &&
                          branch.layout.expert > 1;
      double& best = uneven ? tightest_if_uneven : tightest;
      best = std::max(best, largest.time_s / real.score);
    }
  }
  EXPECT_GT(tightest, 0.999);
  EXPECT_GT(tightest_if_uneven, 0.99);
  EXPECT_GT(too_large, 0);
}

// On a link so thin that it decides the step, the bounds know that all groups share it.
TEST(StepBounds, CountAllThatCrossesBetweenSites) {
  RandomStream random = MakeRandomStream(2, "bounds", 0);
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  std::vector<double> shares;
  for (int trial = 0; trial < 24; ++trial) {
    const schema::Scenario scenario = SmallJob(
        {{"cluster", absl::StrCat("{nodes: ", 4 + 2 * (trial % 3),
                                  ", sites: {count: ", trial % 3 + 2, ", bandwidth: 1 Gb/s}}")},
         {"job.global_batch", "48"},
         {"job.model", trial % 4 < 2 ? "{layers: 4}" : "{experts: 4, top_k: 2}"},
         {"job.parallelism.order", trial % 2 == 0 ? "[tensor, context, data, pipeline]"
                                                  : "[tensor, context, pipeline, data]"}});
    const LayoutSpace space = LayoutSpace::Of(scenario, {}).value();
    const workloads::Network network = BuildNetwork(space.on_one_rank()).value();
    const auto bounds = StepBounds::Of(space, network).value();
    workloads::GroupTimer timer(network);
    for (int draw = 0; draw < 5; ++draw) {
      Branch branch = pick(bounds->FamiliesOf(random() % bounds->grid_count()));
      while (branch.level != BoundLevel::kLonePipeline)
        branch = pick(bounds->Tighten(branch, timer).branches);
      const Trial real =
          TryScenario(space.ScenarioOf(branch.layout), *FindMetric("time"), {.threads = 1}).value();
      EXPECT_LE(branch.bound.time_s, real.score) << trial << LayoutOfResult(real.result).label();
      shares.push_back(branch.bound.time_s / real.score);
    }
  }
  std::ranges::sort(shares);
  EXPECT_GT(shares[shares.size() / 2], 0.5);
}

// With 3 tensor ranks on nodes of 4, the first group lies within a node and the second does not.
TEST(StepBounds, FollowTheGroupsThatLeaveTheirNode) {
  const schema::Scenario scenario = SmallJob({{"cluster", "{nodes: 3, accelerators_per_node: 4}"},
                                              {"cluster.accelerator.memory", "80 GiB"},
                                              {"job.model", "{hidden: 1536, heads: 6}"},
                                              {"job.parallelism.tensor", "3"}});
  const LayoutSpace space = LayoutSpace::Of(scenario, Pins::Of({"parallelism"}).value()).value();
  const workloads::Network network = BuildNetwork(space.on_one_rank()).value();
  const auto bounds = StepBounds::Of(space, network).value();
  workloads::GroupTimer timer(network);
  Branch branch = bounds->FamiliesOf(0).at(0);
  while (branch.level != BoundLevel::kLonePipeline)
    branch = bounds->Tighten(branch, timer).branches.at(0);
  const Trial real = TryScenario(space.ScenarioOf(branch.layout), *FindMetric("time"), {}).value();
  // A bound by the first group would miss nearly all of the tensor traffic's time.
  EXPECT_LT(real.score - branch.bound.time_s, real.result.step().breakdown_s().tensor_comm() / 2);
  EXPECT_LE(branch.bound.time_s, real.score);
}

TEST(GroupHolding, IsTheGroupOfTheWorkloadThatHoldsTheRank) {
  workloads::Strategy strategy;
  strategy.layout = {
      .tensor = 2, .context = 3, .data = 4, .pipeline = 2, .expert = 3, .expert_tensor = 2};
  strategy.shard_group = 4;
  do {
    for (auto channel = workloads::Channel(); IsWithinStage(channel);
         channel = MakeId<workloads::Channel>(Index(channel) + 1)) {
      const workloads::StageGroups groups = GroupsOf(strategy, channel);
      for (size_t i = 0; i < groups.indices.size(); ++i) {
        const int* first = &groups.indices[i - i % groups.size];
        ASSERT_EQ(GroupHolding(strategy, channel, groups.indices[i]),
                  std::vector(first, first + groups.size));
      }
    }
  } while (std::ranges::next_permutation(strategy.layout.order).found);
}

TEST(GroupTimes, AgreeWithRoutingEachSize) {
  const LayoutSpace space = LayoutSpace::Of(SmallJob({{"cluster.nodes", "4"}}), {}).value();
  const workloads::Network network = BuildNetwork(space.on_one_rank()).value();
  std::vector<AcceleratorId> members;
  for (const int id : {0, 1, 2, 3, 6, 7}) members.push_back(MakeId<AcceleratorId>(id));
  workloads::GroupTimer timer(network);
  workloads::GroupTimes times(network, members, {});
  using enum sim::Collective;
  for (const sim::Collective collective : {kAllReduce, kAllGather, kAllToAll, kSendRecv}) {
    for (const double bytes : {1e8, 1e9, 3e7, 1e3, 2e3, 4e5, 1e6, 5e6}) {
      const sim::Transfer transfer = {collective, Bytes::Round(bytes)};
      const double routed_s = UncontendedTime(transfer, network, members)->seconds();
      EXPECT_NEAR(times.LeastSeconds(transfer, timer), routed_s, 1e-5 * routed_s) << bytes;
      EXPECT_EQ(times.ClosedForm(transfer), ClosedFormSeconds(transfer, network, members).value());
    }
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
