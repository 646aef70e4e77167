#include "scenarios/formats/launch_scripts/import.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/formats/launch_scripts/repeats.h"
#include "tests/scenarios/formats/launch_scripts/importing.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(Import, ASlurmScriptWithArrays) {
  const auto [cluster, job, notes] = ImportRunnable({.script = Seed("llama_slurm.txt")});
  EXPECT_EQ(cluster.accelerator().name(), "a100-80gb");
  EXPECT_EQ(cluster.nodes(), 16);
  const schema::Model llama = ParseSection<schema::Model>("llama3-70b", "model").value();
  EXPECT_EQ(job.model().layers(), llama.layers());
  EXPECT_EQ(job.model().ffn(), llama.ffn());
  EXPECT_EQ(job.model().kv_heads(), llama.kv_heads());
  EXPECT_EQ(job.model().vocab(), 126 * 1024);  // 128,256 padded to a multiple of 128 x 8.
  EXPECT_TRUE(job.model().gated_mlp());
  EXPECT_FALSE(job.model().tied_embeddings() || job.model().bias() || job.dropout());
  EXPECT_EQ(job.model().learned_positions(), 0);
  EXPECT_EQ(job.sequence_length(), 8192);
  EXPECT_EQ(job.global_batch(), 4 * 16);
  EXPECT_EQ(job.steps(), 1000);
  EXPECT_EQ(job.parallelism().virtual_stages(), 80 / 4 / 5);
  EXPECT_EQ(job.parallelism().zero(), 1);
  EXPECT_EQ(job.gradient_precision(), "fp32");
  EXPECT_TRUE(job.parallelism().sequence() && job.overlap().tensor() && job.overlap().pipeline());
  EXPECT_THAT(notes.assumed, ElementsAre(StartsWith("cluster.accelerator: a100-80gb"),
                                         StartsWith("job.model.vocab")));
  EXPECT_THAT(notes.unresolved, ElementsAre(HasSubstr("--load ?, which depends on the test")));
  EXPECT_THAT(notes.not_modelled, ElementsAre(StartsWith("--save-interval 500")));
  EXPECT_THAT(notes.unrecognised, IsEmpty());
}

TEST(Import, VariablesAndNodesReachDerivedValues) {
  const auto [cluster, job, notes] = ImportRunnable(
      {.script = Seed("llama_slurm.txt"), .variables = {{"1", "8B"}, {"PP", "1"}}, .nodes = 2});
  EXPECT_EQ(cluster.nodes(), 2);
  EXPECT_EQ(job.model().layers(), 32);
  EXPECT_EQ(job.global_batch(), 2 * 16);
  EXPECT_EQ(job.parallelism().virtual_stages(), 1);
}

TEST(Import, AScriptThatWritesItsDeepSpeedFile) {
  const auto [cluster, job, notes] = ImportRunnable({.script = Seed("gpt_deepspeed.txt")});
  EXPECT_EQ(cluster.nodes() * cluster.accelerators_per_node(), 8);
  EXPECT_EQ(job.framework().name(), "megatron_lm");
  EXPECT_EQ(job.model().ffn(), 8192);
  EXPECT_EQ(job.model().vocab(), 50432);
  EXPECT_EQ(job.model().learned_positions(), 2048);
  EXPECT_TRUE(job.model().tied_embeddings() && job.model().bias() && job.dropout());
  EXPECT_FALSE(job.flash_attention() || job.parallelism().sequence());
  EXPECT_EQ(job.precision(), "fp16");
  EXPECT_EQ(job.recompute(), "full");
  EXPECT_EQ(job.parallelism().zero(), 1);
  EXPECT_EQ(job.bucket_parameters(), 200'000'000);
  EXPECT_TRUE(job.overlap().gradient());
  EXPECT_EQ(job.tokens(), 2048e6);
  EXPECT_THAT(notes.not_modelled, ElementsAre(HasSubstr("offload_optimizer without pin_memory")));
  EXPECT_THAT(job.offload(), ElementsAre("optimizer"));
  ASSERT_GT(job.phases_size(), 1);
  EXPECT_EQ(job.phases(0).global_batch(), 16);
  EXPECT_THAT(notes.unresolved, Contains(HasSubstr("further flags may come from $@")));
  EXPECT_THAT(notes.unrecognised, ElementsAre(StartsWith("DeepSpeed house_style")));
}

TEST(Import, AListOfArgumentsWithExperts) {
  const auto [cluster, job, notes] = ImportRunnable({.script = Seed("experts_list.txt")});
  schema::Model expected = ParseSection<schema::Model>("deepseek-v3", "model").value();
  EXPECT_EQ(ShapeOf(job.model()), ShapeOf(expected));
  EXPECT_EQ(job.model().prediction_layers(), 1);
  EXPECT_THAT(job.recompute_parts(), ElementsAre("attention"));
  EXPECT_EQ(cluster.nodes(), 8 * 32 / 8);
  EXPECT_EQ(job.precision(), "fp8");
  EXPECT_EQ(job.gradient_precision(), "16-bit");
  EXPECT_EQ(job.parallelism().virtual_stages(), 2);
  EXPECT_THAT(job.parallelism().layers_per_stage(),
              ElementsAre(3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 2));
  EXPECT_THAT(notes.unrecognised, ElementsAre("--frobnicate 3"));
}

TEST(Import, ADeepSpeedFileAlone) {
  ImportRequest request = {.deepspeed = Seed("zero3.json"), .nodes = 4};
  EXPECT_THAT(ImportLaunch(request)->notes.to_fill_in,
              ElementsAre(StartsWith("job.model:"), StartsWith("job.sequence_length:")));
  request.settings = {{"job.model", "llama3-8b"}, {"job.sequence_length", "2048"}};
  const schema::Job job = ImportRunnable(request).job;
  EXPECT_EQ(job.micro_batch(), 2);
  EXPECT_EQ(job.microbatches(), 4);
  EXPECT_EQ(job.precision(), "bf16");
  EXPECT_EQ(job.gradient_precision(), "fp32");
  EXPECT_EQ(job.parallelism().zero(), 3);
  EXPECT_EQ(job.parallelism().shard_group(), 8);
  EXPECT_TRUE(job.overlap().gradient() && job.overlap().parameter());
  request.deepspeed.text = R"({"train_batch_size": 256, "gradient_accumulation_steps": 2})";
  EXPECT_EQ(ImportRunnable(request).job.micro_batch(), 256 / 2 / 32);
  request.deepspeed.text = "{\n\"train_batch_size\": \"many\"}";
  EXPECT_THAT(std::string(ImportLaunch(request).status().message()), StartsWith("zero3.json:2: "));
}

TEST(Import, AbsentFlagsTakeMegatronsDefaults) {
  const schema::Job job = ImportFlags("--swiglu --num-query-groups 2").job;
  EXPECT_EQ(job.model().ffn(), 2688);
  EXPECT_FALSE(job.model().has_kv_heads());
  EXPECT_EQ(job.precision(), "fp32");
  EXPECT_EQ(job.parallelism().zero(), 0);
  EXPECT_EQ(job.microbatches(), 1);
  EXPECT_FALSE(job.overlap().gradient() || job.overlap().tensor() || job.overlap().pipeline());
}

TEST(Import, LayersAndShards) {
  const auto degrees = [](const std::string& more) { return ImportFlags(more).job.parallelism(); };
  const std::string four = "--pipeline-model-parallel-size 4 ";
  EXPECT_THAT(
      degrees(four + "--decoder-last-pipeline-num-layers 1 --num-layers 10").layers_per_stage(),
      ElementsAre(3, 3, 3, 1));
  EXPECT_THAT(
      degrees(four + "--account-for-embedding-in-pipeline-split --num-layers 7").layers_per_stage(),
      ElementsAre(1, 2, 2, 2));
  EXPECT_EQ(degrees(four + "--num-layers 14 --num-layers-per-virtual-pipeline-stage 2 "
                           "--account-for-embedding-in-pipeline-split "
                           "--account-for-loss-in-pipeline-split")
                .virtual_stages(),
            2);
  EXPECT_EQ(degrees("--use-megatron-fsdp --data-parallel-sharding-strategy optim_grads").zero(), 2);
  EXPECT_EQ(
      degrees("--use-distributed-optimizer --num-distributed-optimizer-instances 2").shard_group(),
      8);
  EXPECT_EQ(degrees("--context-parallel-size 2 --cp-comm-type a2a").context_exchange(),
            "all_to_all");
  EXPECT_EQ(ImportFlags("--window-size 255,0").job.model().sliding_window(), 256);
}

TEST(Import, AnUnknownValueIsNeverGuessed) {
  ImportRequest request = {
      .script = {"t", absl::StrCat("TP=$1\npython train.py ", kSmallModel,
                                   "--tensor-model-parallel-size $TP --global-batch-size x")}};
  const Imported imported = ImportLaunch(request).value();
  EXPECT_THAT(
      imported.notes.to_fill_in,
      ElementsAre(StartsWith("job.parallelism.tensor: --tensor-model-parallel-size needs $1"),
                  StartsWith("job.global_batch: --global-batch-size x is not a count")));
  EXPECT_THAT(std::string(CheckImported(imported, "job.yaml").message()), HasSubstr("FILL_IN"));
  request.settings = {{"job.parallelism.tensor", "2"}, {"job.microbatches", "3"}};
  EXPECT_EQ(ImportRunnable(request).job.microbatches(), 3);
}

TEST(Import, SettingsAreWrittenIntoTheScenario) {
  ImportRequest request = {.script = {"it's: #1\nseed: 2.sh", kSmallModel},
                           .settings = {{"cluster.accelerator", "h200"},
                                        {"cluster.accelerator.memory", "100 GiB"},
                                        {"cluster.accelerators", "16"},
                                        {"job.overlap", "{gradient: true}"}}};
  const auto [cluster, job, notes] = ImportRunnable(request);
  EXPECT_EQ(cluster.accelerator().name(), "h200");
  EXPECT_EQ(cluster.accelerator().memory(), 100.0 * (1 << 30));
  EXPECT_EQ(cluster.accelerators(), 16);
  EXPECT_TRUE(job.overlap().gradient());
  EXPECT_THAT(notes.assumed, IsEmpty());
  request.settings = {{"cluster.nodez", "2"}};
  EXPECT_THAT(std::string(ImportLaunch(request).status().message()),
              HasSubstr("Did you mean nodes?"));
}

TEST(Import, Patterns) {
  EXPECT_EQ(ExpandRepeats("([0] * 2 + [1, 0]*2)"), "001010");
  EXPECT_EQ(ExpandRepeats("Et*2|(t|)*2,L"), "Ett|t|t|L");
  for (const char* malformed : {"(t", "t)", "t*", "((t*999)*999)*999"}) {
    EXPECT_EQ(ExpandRepeats(malformed), std::nullopt);
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
