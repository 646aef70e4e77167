// Scenarios that once gave a plausible wrong answer.
#include <algorithm>

#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

// SimuMax measured 87.1 GiB. The bound is the error within which nine runs in ten must lie.
TEST(KnownCases, MegatronHoldsFp32Gradients) {
  const schema::MemoryResult memory = StepOf(R"(
cluster: {accelerator: h100-sxm, nodes: 1}
job:
  model: {layers: 4, hidden: 16384, ffn: 53248, heads: 128, kv_heads: 16, vocab: 128256,
          gated_mlp: true}
  sequence_length: 4096
  global_batch: 16
  parallelism: {pipeline: 2, zero: 1})")
                                          .memory;
  EXPECT_NEAR(memory.allocated_bytes() / (87.1 * (1 << 30)), 1, 0.15);
  EXPECT_FALSE(memory.fits());
}

TEST(KnownCases, AFasterNicLeavesComputeAsItIs) {
  const std::string text = R"(
cluster:
  accelerator: a100-80gb
  nodes: 12
  fabric: {kind: dragonfly, routing: ecmp, radix: 16, link_bandwidth: 800 Gb/s}
job:
  parallelism: {tensor: 4, context: 4, zero: 0, expert: 2}
  compression: {ratio: 4}
  global_batch: 30
  sequence_length: 8192
  recompute: full
  model: {layers: 2, hidden: 2048, heads: 32, vocab: 128256, tied_embeddings: true, experts: 4,
          top_k: 2, expert_ffn: 4096})";
  const schema::StepResult slow = StepOf(text, {"cluster.nic.bandwidth=200 Gb/s"}).result;
  const schema::StepResult fast = StepOf(text, {"cluster.nic.bandwidth=800 Gb/s"}).result;
  EXPECT_LE(fast.time_s(), slow.time_s());
  EXPECT_LE(fast.breakdown_s().compute(), slow.breakdown_s().compute());
}

TEST(KnownCases, AFasterNicIsNoSlowerBesideASlowLink) {
  const std::string text = R"(
cluster: {accelerator: gb200, nodes: 12, accelerators_per_node: 4, nic: {transport: tcp},
          scale_up: {domain: 4}}
job:
  parallelism: {tensor: 4, order: [context, pipeline, data, tensor], context: 4, shard_group: 1}
  global_batch: 6
  sequence_length: 1024
  model: {layers: 2, hidden: 2048, heads: 32, vocab: 128256, tied_embeddings: true}
conditions: {links: [{link: node3/nic0, slowdown: 10}]})";
  EXPECT_LE(SecondsOf(text, {"cluster.nic.bandwidth=400 Gb/s"}),
            SecondsOf(text, {"cluster.nic.bandwidth=200 Gb/s"}));
}

// A stage's NIC sends three shards to scatter its gradients, and one between the two groups. Stages
// do so side by side, so shard groups cost at most that time, and not that of all eight stages.
TEST(KnownCases, ShardGroupsDoNotHoldUpAPipeline) {
  const std::string text = R"(
cluster: {accelerator: h100-sxm, nodes: 64, accelerators_per_node: 1, collective_library: ideal}
job:
  model: {layers: 32, hidden: 4096, heads: 32, vocab: 1024}
  sequence_length: 8192
  microbatches: 8
  parallelism: {pipeline: 8, virtual_stages: 4})";
  const SimulatedStep grouped = StepOf(text, {"job.parallelism.shard_group=4"});
  const double shard_bytes = 4 * static_cast<double>(grouped.model->parameters()) / 8 / 4;
  EXPECT_LT(grouped.result.time_s(), SecondsOf(text) + 4 * shard_bytes / 50e9);
  // Every gradient of a stage is still reduced between the groups, once.
  const sim::Workload& workload = grouped.prepared.executed();
  double bytes = 0;
  for (const sim::Program& program : workload.programs) {
    for (const sim::Call& call : program.streams[0]) {
      for (const sim::Operation& operation : program.blocks[call.block].operations) {
        if (operation.kind == sim::Operation::Kind::kPost &&
            program.ports[operation.target].name == "data replicas")
          bytes += workload.transfers[operation.argument].size.value();
      }
    }
  }
  EXPECT_NEAR(bytes, 8 * shard_bytes, 1000);
}

// A token visits one of its 4 nodes unless all 8 of its experts lie among the other 96 of 128, and
// 7 of 8 copies leave the node. The second microbatch adds 4 exchanges, and no gradients.
TEST(KnownCases, NicsCarryATokenToAtMostItsTopGroups) {
  const auto nic_bytes = [](const char* microbatches) {
    const SimulatedStep step = StepOf(R"(
cluster: {accelerator: h800, nodes: 8}
job:
  model: {layers: 1, hidden: 7168, heads: 56, vocab: 1024, experts: 256, top_k: 8, expert_ffn: 2048,
          expert_groups: 8, top_groups: 4}
  sequence_length: 4096
  parallelism: {expert: 64})",
                                      {absl::StrCat("job.microbatches=", microbatches)});
    return std::ranges::find(step.traffic.tiers(), "nic", &schema::NetworkResult::Tier::name)
        ->carried_bytes();
  };
  double missed = 1;
  for (int i = 0; i < 8; ++i) missed *= (96.0 - i) / (128 - i);
  // Each byte is counted as it leaves one NIC and as it enters another.
  const double one_copy = 2.0 * 4 * 64 * 4096 * 7168 * 2.0 * 7 / 8;
  EXPECT_NEAR((nic_bytes("2") - nic_bytes("1")) / one_copy, 4 * (1 - missed), 1e-6);
}

}  // namespace
}  // namespace goodputsim::scenarios
