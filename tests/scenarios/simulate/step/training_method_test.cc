// Optimizers, adapters and offload, against counts of bytes and FLOPs worked out by hand.
#include <utility>

#include "absl/strings/str_join.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

// Eight ranks. Links to the host carry 10 GB/s, and the host updates at 80 GB/s.
constexpr char kTunedModel[] = R"(
cluster:
  accelerator: {extends: h100-sxm, host_bandwidth: 10 GB/s, host_memory_bandwidth: 80 GB/s}
  nodes: 1
job:
  model: {layers: 8, hidden: 4096, ffn: 14336, heads: 32, kv_heads: 8, vocab: 32000,
          gated_mlp: true}
  sequence_length: 4096
  global_batch: 8
  gradient_precision: 16-bit
  parallelism: {zero: 0})";
constexpr double kTunedMatrices = 8 * 4096.0 * (2 * 4096 + 2 * 1024 + 3 * 14336);
constexpr double kTunedTables = 2 * 32000 * 4096.0;
constexpr double kTunedAll = kTunedMatrices + kTunedTables + 17 * 4096;
// Rank 16 times the inputs and outputs of seven matrices in each layer.
constexpr double kTunedAdapters = 8 * 16.0 * (2 * 8192 + 2 * 5120 + 3 * 18432);

SimulatedStep Tuned(const Texts& settings) { return StepOf(kTunedModel, settings); }

// Bytes that the first rank posts on a port in one step, by collective.
double PostedBytes(const SimulatedStep& step, const std::string& port, sim::Collective collective) {
  const sim::Workload& workload = step.prepared.executed();
  const sim::Program& program = workload.programs[0];
  double bytes = 0;
  for (const sim::Call& call : program.streams[0]) {
    for (const sim::Operation& operation : program.blocks[call.block].operations) {
      if (operation.kind != sim::Operation::Kind::kPost) continue;
      const sim::Transfer& transfer = workload.transfers[operation.argument];
      if (program.ports[operation.target].name == port && transfer.collective == collective)
        bytes += call.repeat * transfer.size.value();
    }
  }
  return bytes;
}

TEST(Optimizers, StateAndCheckpointsHaveTheirBytesForEachParameter) {
  const std::pair<Texts, double> cases[] = {
      {{"job.optimizer=adam"}, 12},
      {{"job.optimizer=adam_8bit"}, 6},
      {{"job.optimizer=sgd"}, 4},
      {{"job.optimizer=sgd", "job.sgd_momentum=true"}, 8},
      {{"job.optimizer=muon"}, 8 + 4 * (kTunedTables + 4096) / kTunedAll},
      {{"job.optimizer_precision=16-bit"}, 8},
      {{"job.master_remainders=true"}, 10},
      {{"job.master_weights=false"}, 4},
      {{"job.master_weights=false", "job.optimizer_precision=fp32"}, 8},
      {{"job.master_weights=false", "job.optimizer=sgd"}, 0}};
  for (const auto& [settings, bytes] : cases) {
    const SimulatedStep step = Tuned(settings);
    EXPECT_NEAR(step.memory.breakdown_bytes().optimizer() / kTunedAll, bytes, 1e-6) << settings[0];
    EXPECT_NEAR(step.checkpoint_bytes.total / kTunedAll, 2 + bytes, 1e-4) << settings[0];
    EXPECT_NEAR(step.checkpoint_bytes.fullest_node / kTunedAll, 2 + bytes, 1e-4) << settings[0];
  }
}

TEST(Optimizers, Pure16BitHoldsEightBytesUnderAFrameworkWithFp32Weights) {
  const schema::MemoryResult::Breakdown parts =
      Tuned(
          {"job.framework=huggingface", "job.gradient_precision=null", "job.master_weights=false"})
          .memory.breakdown_bytes();
  EXPECT_NEAR(parts.weights() + parts.gradients() + parts.optimizer(), 8 * kTunedAll, 2);
}

// On a lossless accelerator of 1 PFLOP/s. Sharding divides the work, and adds one gather.
TEST(Optimizers, MuonOrthogonalisesEachMatrixOnceAmongThePeersThatShardIt) {
  const auto flops = [](double m, double n) { return 5 * (4 * m * m * n + 2 * m * m * m); };
  const double all_s =
      8 * (2 * flops(4096, 4096) + 2 * flops(1024, 4096) + 3 * flops(4096, 14336)) / 1e15;
  const auto step_with = [](const std::string& layout) {
    return Tuned({"job.optimizer=muon", "job.parallelism=" + layout,
                  "cluster.accelerator={peak_flops: {bf16: 1 PFLOP/s}, multiprocessors: 1, "
                  "memory_bandwidth: 1000 PB/s, kernels: {matmul_efficiency: 1, matmul_ramp: 0, "
                  "latency: 0, step_speed: 1}}"});
  };
  for (const auto& [layout, share] :
       {std::pair("{zero: 0}", 1.0), {"{zero: 1}", 1.0 / 8}, {"{zero: 1, tensor: 4}", 1.0 / 2}}) {
    EXPECT_NEAR(step_with(layout).result.breakdown_s().optimizer() / all_s, share, 1e-3) << layout;
  }
  EXPECT_NEAR(PostedBytes(step_with("{zero: 1}"), "data", sim::Collective::kAllGather),
              2 * (kTunedAll + kTunedMatrices), 1e-4 * kTunedAll);
}

TEST(Optimizers, InTheBackwardPassOnlyALayerAndATableHaveGradients) {
  const SimulatedStep step = Tuned({"job.optimizer_in_backward=true"});
  EXPECT_NEAR(step.memory.breakdown_bytes().gradients(),
              2 * (kTunedMatrices / 8 + kTunedTables / 2), 1e5);
  EXPECT_NEAR(PostedBytes(step, "data", sim::Collective::kAllReduce), 2 * kTunedAll, 100);
}

TEST(Lora, TrainsSavesAndReducesOnlyAdapters) {
  const SimulatedStep step = Tuned({"job.lora={rank: 16}"});
  EXPECT_EQ(step.model->trained_parameters(), kTunedAdapters);
  EXPECT_EQ(step.checkpoint_bytes.total, 14 * kTunedAdapters);
  const schema::MemoryResult::Breakdown& parts = step.memory.breakdown_bytes();
  EXPECT_EQ(parts.weights(), 2 * (kTunedAll + kTunedAdapters));
  EXPECT_EQ(parts.gradients(), 2 * kTunedAdapters);
  EXPECT_EQ(parts.optimizer(), 12 * kTunedAdapters);
  EXPECT_NEAR(PostedBytes(step, "data", sim::Collective::kAllReduce), 2 * kTunedAdapters, 100);
  EXPECT_NEAR(step.result.model_flops() / step.result.tokens(),
              4 * (kTunedMatrices + kTunedTables / 2) + 6 * kTunedAdapters + 12.0 * 8 * 4096 * 4096,
              1);
  EXPECT_EQ(Tuned({"job.lora={rank: 16, targets: [query, value]}"}).model->trained_parameters(),
            8 * 16 * (8192 + 5120));
}

TEST(Lora, OnlyZero3GathersFrozenWeightsAndItGathersThemAsStored) {
  using enum sim::Collective;
  const auto gathered = [](const char* zero, const char* base) {
    const SimulatedStep step =
        Tuned({absl::StrCat("job.lora={rank: 16, base_precision: ", base, "}"),
               absl::StrCat("job.parallelism.zero=", zero)});
    EXPECT_NEAR(PostedBytes(step, "data", kReduceScatter), 2 * kTunedAdapters, 100);
    return PostedBytes(step, "data", kAllGather);
  };
  EXPECT_NEAR(gathered("1", "4-bit"), 2 * kTunedAdapters, 100);
  EXPECT_NEAR(gathered("2", "unquantised"), 2 * kTunedAdapters, 100);
  // Once forward and once back. QLoRA takes 4.127 bits for a weight.
  const double whole = 2 * (kTunedAll + kTunedAdapters);
  EXPECT_NEAR(gathered("3", "unquantised"), 2 * whole, 100);
  EXPECT_NEAR(gathered("3", "4-bit"), 2 * (whole - (2 - 4.127 / 8) * kTunedMatrices), 1e5);
}

TEST(Lora, ExpertsGetAdaptersAndTheRouterDoesNot) {
  const SimulatedStep step = Tuned({"job.model={experts: 8, top_k: 2, expert_ffn: 1024}",
                                    "job.lora={rank: 4}", "job.parallelism={expert: 4, zero: 3}"});
  EXPECT_EQ(step.model->trained_parameters(), 8 * 4 * (2 * 8192 + 2 * 5120 + 8 * 3 * 5120));
}

TEST(Lora, Llama70bFitsOnOneNodeWithAbout18GigabytesOfWeights) {
  const std::string text = R"(
cluster: {accelerator: h100-sxm, nodes: 1}
job: {model: llama3-70b, framework: pytorch, sequence_length: 4096, global_batch: 32,
      recompute: full, parallelism: {zero: 3}})";
  const SimulatedStep full = StepOf(text);
  EXPECT_FALSE(full.memory.fits());
  ASSERT_FALSE(full.memory.remedies().empty());
  EXPECT_TRUE(Says(full.memory.remedies(0), "job.offload=optimizer"));
  // 16 bytes for each of 70.55 billion parameters.
  EXPECT_TRUE(Says(full.memory.remedies(0), "1.03 TiB on a host"));
  const schema::MemoryResult memory = StepOf(text, {"job.lora={rank: 16}"}).memory;
  EXPECT_EQ(memory.verdict(), "fits");
  EXPECT_NEAR(memory.breakdown_bytes().weights(), 2 * 70.55e9 / 8, 0.1e9);
}

// Each rank moves 2 bytes out and 2 in for its eighth, and the host 30 for all of the parameters.
TEST(Offload, OfTheOptimizerWaitsForTheLinkAndTheHost) {
  const SimulatedStep step = Tuned({"job.offload=optimizer", "job.parallelism.zero=1"});
  EXPECT_EQ(step.memory.breakdown_bytes().optimizer(), 0);
  EXPECT_NEAR(step.memory.host_bytes(), 16 * kTunedAll / 8, 1);
  EXPECT_NEAR(step.memory.node_host_bytes(), 16 * kTunedAll, 1);
  const double wait_s = kTunedAll * (4.0 / 8 / 10e9 + 30 / 80e9);
  EXPECT_NEAR(step.result.breakdown_s().offload(), wait_s, 1e-9);
  EXPECT_NEAR(step.result.fleet_law().time_s() / step.result.time_s(), 1, 0.01);
  // The band allows for twice that wait.
  EXPECT_GT(step.result.error_band().high_s(), step.result.time_s() + wait_s);
  EXPECT_EQ(step.checkpoint_bytes.total, 14 * kTunedAll);
}

TEST(Offload, UnderZero2LeavesOnlyWeightsAndUnderZero3NotEvenThose) {
  const schema::MemoryResult two =
      Tuned({"job.offload=optimizer", "job.parallelism.zero=2"}).memory;
  EXPECT_EQ(two.breakdown_bytes().weights(), 2 * kTunedAll);
  EXPECT_EQ(two.breakdown_bytes().gradients(), 0);
  const schema::MemoryResult three =
      Tuned({"job.offload=[optimizer, weights]", "job.parallelism.zero=3"}).memory;
  EXPECT_EQ(three.breakdown_bytes().weights(), 0);
  EXPECT_NEAR(three.node_host_bytes(), 18 * kTunedAll, 1);
}

// Under full recomputation a layer saves its input, 32 MiB.
TEST(Offload, OfActivationsIsFreeUntilTheLinkIsSlowerThanTheLayers) {
  constexpr double kInput = 4096.0 * 4096 * 2;
  const SimulatedStep kept = Tuned({"job.recompute=full"});
  const SimulatedStep hidden = Tuned({"job.recompute=full", "job.offload=activations",
                                      "cluster.accelerator.host_bandwidth=50 GB/s"});
  EXPECT_EQ(hidden.result.time_s(), kept.result.time_s());
  EXPECT_EQ(hidden.memory.host_bytes(), 8 * kInput);
  EXPECT_EQ(hidden.memory.breakdown_bytes().activations(),
            kept.memory.breakdown_bytes().activations() - 6 * kInput);
  // At 10 MB/s the link is busy both ways for so long that nothing else counts.
  const schema::StepResult slow = Tuned({"job.recompute=full", "job.offload=activations",
                                         "cluster.accelerator.host_bandwidth=10 MB/s"})
                                      .result;
  EXPECT_NEAR(slow.time_s(), 2 * 8 * kInput / 10e6, kept.result.time_s());
  EXPECT_NEAR(slow.fleet_law().time_s() / slow.time_s(), 1, 0.01);
}

TEST(TrainingMethod, WhatCannotApplyIsRefusedByName) {
  const std::pair<Texts, const char*> cases[] = {
      {{"job.sgd_momentum=true"}, "job.sgd_momentum"},
      {{"job.master_weights=false", "job.precision=fp32"}, "job.master_weights"},
      {{"job.master_remainders=true", "job.precision=fp16"}, "job.master_remainders"},
      {{"job.master_remainders=true", "job.framework=pytorch"}, "job.master_remainders"},
      {{"job.optimizer=adam_8bit", "job.optimizer_precision=fp32"}, "job.optimizer_precision"},
      {{"job.optimizer_in_backward=true", "job.global_batch=32"}, "job.micro_batch: 4"},
      {{"job.optimizer_in_backward=true", "job.parallelism.pipeline=2"}, "pipeline: 1"},
      {{"job.optimizer_in_backward=true", "job.precision=fp16"}, "loss scaling"},
      {{"job.optimizer_in_backward=true", "job.overlap.gradient=false"}, "job.overlap.gradient"},
      {{"job.optimizer=muon", "job.offload=optimizer"}, "job.offload"},
      {{"job.offload=weights"}, "job.parallelism.zero: 3"},
      {{"job.lora={rank: 8192}"}, "job.lora.rank"},
      {{"job.lora={rank: 8, targets: gate}", "job.model.gated_mlp=false"}, "no gate matrix"},
      {{"job.lora={rank: 8, base_precision: 4-bit}", "job.precision=fp8"}, "base_precision"}};
  for (const auto& [settings, words] : cases)
    EXPECT_TRUE(Says(ResolveWith(kTunedModel, settings).status().ToString(), words));
  for (const std::string setting : {"job.optimizer=sgd", "job.lora=8", "job.offload=activations",
                                    "job.master_weights=false", "job.optimizer_in_backward=true"}) {
    EXPECT_TRUE(Says(ResolveWith(kSynthetic, {setting}).status().ToString(),
                     setting.substr(0, setting.find('='))));
  }
}

TEST(TrainingMethod, OnlyWhatIsUsedAndUnmeasuredIsMarked) {
  const auto marks = [](const Texts& settings) {
    return absl::StrJoin(ResolveWith(kTunedModel, settings).value().warnings, "\n");
  };
  EXPECT_EQ(marks({"job.optimizer=adam_8bit", "job.master_weights=false"}), "");
  for (const char* setting :
       {"job.optimizer=muon", "job.offload=optimizer", "job.offload=activations", "job.lora=8"}) {
    EXPECT_TRUE(Says(marks({setting}), " is unvalidated: "));
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
