// Optimizers, adapters, offload and growing batches, from each tool's settings.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/scenarios/formats/launch_scripts/importing.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::StartsWith;

Written WithLlama(const std::string& name, const std::string& text) {
  return ImportRunnable({.script = {name, text},
                         .nodes = 1,
                         .settings = {{"job.model", "llama3-8b"}, {"job.sequence_length", "512"}}});
}

Written FromTrainer(const std::string& flags) {
  return WithLlama("t",
                   "torchrun --nproc_per_node 8 train.py --model_name_or_path m --bf16 "
                   "--per_device_train_batch_size 1 " +
                       flags);
}

// Each phase's steps or tokens, and its batch.
std::vector<std::pair<double, int64_t>> PhasesIn(const schema::Job& job) {
  std::vector<std::pair<double, int64_t>> phases;
  for (const schema::Phase& phase : job.phases())
    phases.emplace_back(phase.tokens() + static_cast<double>(phase.steps()), phase.global_batch());
  return phases;
}

TEST(ImportedMethod, MegatronsOptimizers) {
  EXPECT_EQ(ImportFlags("--optimizer muon").job.parallelism().zero(), 0);
  EXPECT_TRUE(ImportFlags("--optimizer sgd").job.sgd_momentum());
  EXPECT_FALSE(ImportFlags("--optimizer sgd --sgd-momentum 0").job.sgd_momentum());
  EXPECT_THAT(ImportFlags("--optimizer soap").notes.not_modelled,
              ElementsAre(StartsWith("--optimizer soap")));
  const std::string aware = "--bf16 --use-distributed-optimizer --use-precision-aware-optimizer ";
  const Written narrow = ImportFlags(aware + "--exp-avg-dtype bf16 --exp-avg-sq-dtype bf16");
  EXPECT_EQ(narrow.job.optimizer_precision(), "16-bit");
  EXPECT_TRUE(narrow.job.master_remainders());
  EXPECT_THAT(narrow.notes.not_modelled, IsEmpty());
  EXPECT_THAT(
      ImportFlags(aware + "--optimizer-cpu-offload --cpu-offloading-num-layers 7").job.offload(),
      ElementsAre("optimizer", "activations"));
  for (const std::string part :
       {"--optimizer-offload-fraction 0.5", "--cpu-offloading-num-layers 2"}) {
    EXPECT_THAT(ImportFlags(aware + "--optimizer-cpu-offload " + part).notes.not_modelled,
                ElementsAre(StartsWith(part)));
  }
}

TEST(ImportedMethod, MegatronsNarrowDispatch) {
  const schema::ExpertRouting routing =
      ImportFlags(
          "--bf16 --num-experts 8 --expert-model-parallel-size 8 "
          "--moe-token-dispatcher-type flex --moe-dispatch-fwd-dtype mxfp8 "
          "--moe-combine-bwd-dtype mxfp8")
          .job.routing();
  EXPECT_TRUE(routing.deduplicate());
  EXPECT_EQ(routing.dispatch_precision(), "fp8");
}

// Batches of 16, 32 and 48 hold from 0, 1,000 and 2,000 sequences on. 63 steps of 16 pass the first
// mark, at 1,008; 31 of 32 reach 2,000; and 21 of 48 reach 3,008.
TEST(ImportedMethod, ARampOfTheBatchBecomesPhases) {
  const std::string ramp = "--global-batch-size 64 --rampup-batch-size 16 16 3000 ";
  EXPECT_THAT(PhasesIn(ImportFlags(ramp + "--train-iters 500").job),
              ElementsAre(Pair(63, 16), Pair(31, 32), Pair(21, 48), Pair(0, 64)));
  EXPECT_THAT(PhasesIn(ImportFlags(ramp + "--train-samples 1500").job),
              ElementsAre(Pair(1008 * 512, 16), Pair(0, 32)));
  const Written fine =
      ImportFlags("--global-batch-size 2048 --rampup-batch-size 16 16 1000000 --train-iters 99999");
  EXPECT_LE(fine.job.phases_size(), 64);
  EXPECT_THAT(fine.notes.not_modelled, ElementsAre(StartsWith("each of the 127 steps")));
  EXPECT_THAT(ImportFlags("--global-batch-size 64 --rampup-batch-size 16 0 9").notes.not_modelled,
              ElementsAre(StartsWith("--rampup-batch-size")));
}

TEST(ImportedMethod, TheTrainersAdapters) {
  const Written qlora = FromTrainer(
      "--use_peft --lora_r 32 --lora_alpha 16 --load_in_4bit --lora_target_modules q_proj "
      "down_proj "
      "--optim paged_adamw_8bit --activation_offloading");
  EXPECT_EQ(qlora.job.lora().rank(), 32);
  EXPECT_THAT(qlora.job.lora().targets(), ElementsAre("query", "down"));
  EXPECT_EQ(qlora.job.lora().base_precision(), "4-bit");
  EXPECT_EQ(qlora.job.optimizer(), "adam_8bit");
  EXPECT_THAT(qlora.job.offload(), ElementsAre("activations"));
  EXPECT_THAT(qlora.notes.not_modelled, IsEmpty());
  EXPECT_THAT(qlora.notes.unrecognised, IsEmpty());
  EXPECT_THAT(FromTrainer("--use_peft").job.lora().targets(), ElementsAre("query", "value"));
  EXPECT_THAT(FromTrainer("--use_peft --lora_target_modules all-linear").job.lora().targets(),
              IsEmpty());
  const Written off = FromTrainer("--use_peft False --lora_r 8");
  EXPECT_FALSE(off.job.has_lora());
  EXPECT_THAT(off.notes.not_modelled, Contains(StartsWith("--lora-r 8")));
}

TEST(ImportedMethod, AModelLoadedIn16BitsHasNoMasterCopyUnlessFsdpWidensIt) {
  const schema::Job plain = FromTrainer("--dtype bfloat16").job;
  EXPECT_TRUE(plain.has_master_weights() && !plain.master_weights());
  const schema::Job sharded = FromTrainer("--dtype bfloat16 --fsdp 'full_shard offload'").job;
  EXPECT_FALSE(sharded.has_master_weights());
  EXPECT_THAT(sharded.offload(), ElementsAre("optimizer", "weights"));
}

TEST(ImportedMethod, DeepSpeedsOffloadAndOptimizer) {
  const auto with_stage = [](const std::string& stage) {
    return WithLlama("d.json", R"({"bf16": {"enabled": true, "bf16_master_weights_and_grads": true},
      "optimizer": {"type": "SGD", "params": {"momentum": 0.9}},
      "activation_checkpointing": {"cpu_checkpointing": true},
      "zero_optimization": {"offload_optimizer": {"device": "cpu", "pin_memory": true},
                            "offload_param": {"device": "nvme"}, "stage": )" +
                                   stage + "}}");
  };
  const Written three = with_stage("3");
  EXPECT_THAT(three.job.offload(), ElementsAre("optimizer", "weights", "activations"));
  EXPECT_EQ(three.job.optimizer(), "sgd");
  EXPECT_TRUE(three.job.sgd_momentum());
  EXPECT_TRUE(three.job.has_master_weights() && !three.job.master_weights());
  EXPECT_THAT(three.notes.not_modelled,
              ElementsAre(StartsWith("DeepSpeed zero_optimization.offload_param.device nvme")));
  EXPECT_THAT(with_stage("2").job.offload(), ElementsAre("optimizer", "activations"));
}

TEST(ImportedMethod, TorchtitansOffloadAndEarlyStep) {
  const std::string start = "[model]\nname = 'llama3'\nflavor = '8B'\n";
  const auto job_of = [&](const std::string& more) {
    return ImportRunnable({.script = {"t.toml", start + more}, .nodes = 1}).job;
  };
  EXPECT_THAT(job_of("[training]\nenable_cpu_offload = true").offload(),
              ElementsAre("optimizer", "weights"));
  EXPECT_TRUE(job_of("[training]\ndtype = 'bfloat16'").has_master_weights());
  EXPECT_TRUE(job_of("[optimizer]\nearly_step_in_backward = true").optimizer_in_backward());
}

}  // namespace
}  // namespace goodputsim::scenarios
