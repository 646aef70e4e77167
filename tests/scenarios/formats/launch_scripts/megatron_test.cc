// Megatron's flags against what its source does with them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/scenarios/formats/launch_scripts/importing.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(MegatronFlags, OnlyAFullNameIsHarmless) {
  const auto [cluster, job, notes] =
      ImportFlags("--lr 1 --lr-novelty 2 --moe-novelty --no-novelty --fp8-param-gather");
  EXPECT_THAT(notes.unrecognised, ElementsAre("--lr-novelty 2", "--moe-novelty", "--no-novelty"));
  EXPECT_THAT(notes.not_modelled, ElementsAre(HasSubstr("could change memory, traffic and time")));
  EXPECT_THAT(job.model().caveats(),
              ElementsAre(HasSubstr("--fp8-param-gather"), HasSubstr("--moe-novelty")));
}

TEST(MegatronFlags, NoFlagIsLostWhereTheProgramHasNoName) {
  for (const char* start : {"", "python $PROGRAM ", "srun -N 1 python $PROGRAM ", "--nnodes 1 "}) {
    const ImportNotes notes =
        ImportRunnable({.script = {"t", absl::StrCat(start, "--novelty ", kSmallModel)}}).notes;
    EXPECT_THAT(notes.unrecognised, ElementsAre("--novelty")) << start;
  }
}

TEST(MegatronFlags, EveryFlagIsCountedOnce) {
  const Imported imported =
      ImportLaunch(
          {.script = {"t", absl::StrCat(kSmallModel, "--num-layers=4 --lr 1 --use-sharp --x")}})
          .value();
  const schema::RecordCounts& counts = imported.records.at(0);
  EXPECT_EQ(counts.total(), 10);
  EXPECT_EQ(counts.read(), 7);
  EXPECT_EQ(counts.skipped(), 2);
  EXPECT_EQ(counts.not_understood(), 1);
  EXPECT_THAT(imported.yaml, HasSubstr("layers: 4 "));
}

TEST(MegatronFlags, CaveatsSurviveAnotherModel) {
  for (const char* model : {"llama3-8b", "{layers: 2, hidden: 64, heads: 2, vocab: 64}"}) {
    const schema::Job job =
        ImportRunnable({.script = {"t", absl::StrCat(kSmallModel, "--use-sharp")},
                        .settings = {{"job.model", model}}})
            .job;
    EXPECT_NE(job.model().hidden(), 1024);
    EXPECT_THAT(job.model().caveats(), ElementsAre(HasSubstr("--use-sharp")));
  }
}

TEST(MegatronFlags, Experts) {
  const auto model = [](const std::string& more) {
    return ImportFlags("--num-experts 8 --moe-ffn-hidden-size 256 " + more).job.model();
  };
  EXPECT_THAT(model("--moe-layer-freq 3").mlp_types(), ElementsAre("experts", "dense", "dense"));
  EXPECT_THAT(model("--moe-layer-freq '[0,1]*4'").mlp_types(), ElementsAre("dense", "experts"));
  EXPECT_EQ(model("--moe-layer-freq '[1]*7+[0]'").mlp_types_size(), 8);
  EXPECT_EQ(model("--moe-layer-freq '[0]*3+[1]*5'").dense_layers(), 3);
  EXPECT_EQ(model("--moe-shared-expert-intermediate-size 512").shared_experts(), 2);
  EXPECT_EQ(model("--moe-shared-expert-intermediate-size 300").shared_expert_ffn(), 300);
  EXPECT_EQ(model("--moe-router-num-groups 4 --moe-router-group-topk 2").top_groups(), 2);
  EXPECT_EQ(ImportFlags("--num-experts 8 --tensor-model-parallel-size 2")
                .job.parallelism()
                .expert_tensor(),
            2);
  const schema::Job deepspeed = ImportFlags("--num-experts 8 --deepspeed").job;
  EXPECT_EQ(deepspeed.model().top_k(), 1);
  EXPECT_EQ(deepspeed.model().expert_period(), 2);
  EXPECT_EQ(deepspeed.routing().capacity_factor(), 1);
}

TEST(MegatronFlags, Mixers) {
  const auto model = [](const std::string& more) { return ImportFlags(more).job.model(); };
  const schema::Model linear = model(
      "--experimental-attention-variant gated_delta_net "
      "--linear-attention-freq 4 --attention-output-gate");
  EXPECT_THAT(linear.layer_types(), ElementsAre("linear", "linear", "linear", "full"));
  EXPECT_EQ(linear.linear_attention().value_heads(), 32);
  EXPECT_TRUE(linear.attention_gate());
  EXPECT_THAT(model("--window-size 127,0 --window-attn-skip-freq '[0,1]*4'").layer_types(),
              ElementsAre("full", "sliding"));
  EXPECT_EQ(model("--multi-latent-attention --experimental-attention-variant dsa "
                  "--dsa-indexer-n-heads 4 --dsa-indexer-head-dim 64 --dsa-indexer-topk 128")
                .sparse_attention()
                .top_k(),
            128);
  // Six Mamba layers in three runs of two.
  EXPECT_THAT(model("--hybrid-attention-ratio 0.25").layer_types(),
              ElementsAre("mamba", "mamba", "full", "mamba", "mamba", "full", "mamba", "mamba"));
}

TEST(MegatronFlags, AHybridPattern) {
  const schema::Job job = ImportRunnable({.script = Seed("hybrid.txt")}).job;
  EXPECT_THAT(job.model().layer_types(),
              ElementsAre("mamba", "none", "mamba", "sliding", "mamba", "none", "mamba", "linear"));
  EXPECT_THAT(job.model().mlp_types(),
              ElementsAre("none", "dense", "none", "none", "none", "experts", "none", "none"));
  EXPECT_EQ(job.model().mamba().heads(), 2 * 1024 / 64);
  EXPECT_EQ(job.model().prediction_layers(), 1);
  EXPECT_THAT(job.parallelism().layers_per_stage(), ElementsAre(4, 4));
  EXPECT_THAT(job.recompute_parts(), ElementsAre("expert_activations", "mlp"));
  EXPECT_TRUE(job.framework().cuda_graphs());
}

TEST(MegatronFlags, AWindowBesideLinearAttention) {
  const std::string flags =
      "--experimental-attention-variant gated_delta_net --linear-attention-freq 2 "
      "--window-size 127,0 --window-attn-skip-freq ";
  EXPECT_THAT(ImportFlags(flags + "4").job.model().layer_types(),
              ElementsAre("linear", "sliding", "linear", "full"));
  EXPECT_EQ(ImportFlags(flags + "2").job.model().sliding_window(), 0);
}

TEST(MegatronFlags, Kernels) {
  EXPECT_EQ(ImportFlags("--recompute-granularity full --recompute-method block "
                        "--recompute-num-layers 3")
                .job.recompute_layers(),
            3);
  EXPECT_TRUE(ImportFlags("--cross-entropy-loss-fusion").job.framework().fused_loss());
  EXPECT_FALSE(
      ImportFlags("--enable-cuda-graph --cuda-graph-scope attn").job.framework().cuda_graphs());
  EXPECT_TRUE(ImportFlags("--use-legacy-models --transformer-impl local --use-flash-attn")
                  .job.flash_attention());
}

TEST(PrintedArguments, GiveWhatTheFlagsGive) {
  const auto [cluster, job, notes] = ImportRunnable({.script = Seed("printed.txt")});
  const Written flags = ImportFlags(
      "--padded-vocab-size 50432 --bf16 --swiglu --disable-bias-linear --global-batch-size 64 "
      "--attention-dropout 0 --hidden-dropout 0 --position-embedding-type rope "
      "--tensor-model-parallel-size 2 --pipeline-model-parallel-size 2 "
      "--num-layers-per-virtual-pipeline-stage 2 --use-distributed-optimizer");
  EXPECT_EQ(job.DebugString(), flags.job.DebugString());
  EXPECT_EQ(cluster.nodes(), 2);
  EXPECT_EQ(cluster.accelerators_per_node(), 8);
  EXPECT_THAT(job.model().caveats(), IsEmpty());
}

TEST(PrintedArguments, RepeatsAndStrayLines) {
  NamedText log = Seed("printed.txt");
  const int64_t lines = std::ranges::count(log.text, '\n');
  log.text += log.text + "--- arguments ---\n7: world_size ..... 32\nstray\n7: rank ..... 7\n";
  const Imported imported = ImportLaunch({.script = log}).value();
  EXPECT_EQ(imported.records.at(0).total(), 2 * lines + 4);
  EXPECT_EQ(imported.records.at(0).not_understood(), 1);
  EXPECT_THAT(imported.notes.unresolved, ElementsAre(HasSubstr("another world_size")));
}

TEST(MegatronYaml, TheNestedFormReplacesTheFlags) {
  const NamedText file = Seed("nested.yaml");
  const auto [cluster, job, notes] = ImportRunnable(
      WithFiles("torchrun --nproc_per_node 4 pretrain_gpt.py --yaml-cfg c.yaml --fp16",
                {{"c.yaml", file.text}}));
  EXPECT_EQ(job.model().ffn(), 4096);
  EXPECT_EQ(job.model().kv_heads(), 4);
  EXPECT_EQ(job.precision(), "bf16");
  EXPECT_TRUE(job.model().gated_mlp() && !job.model().bias() && job.parallelism().sequence());
  EXPECT_THAT(job.model().mlp_types(), ElementsAre("dense", "experts"));
  EXPECT_THAT(job.model().caveats(), IsEmpty());
  EXPECT_EQ(ImportRunnable({.script = {"-", file.text}}).job.DebugString(), job.DebugString());
}

TEST(MegatronYaml, FlagsAsKeys) {
  const schema::Job job =
      ImportRunnable({.script = {"t",
                                 "ENV_VARS:\n  TP: 2\nMODEL_ARGS:\n  --num-layers: 2\n"
                                 "  --hidden-size: 64\n  --num-attention-heads: 2\n"
                                 "  --seq-length: ${SEQ:-128}\n  --swiglu: false\n"
                                 "  --tensor-model-parallel-size: ${TP}\n  --num-layers: 4\n"}})
          .job;
  EXPECT_EQ(job.model().layers(), 4);
  EXPECT_EQ(job.sequence_length(), 128);
  EXPECT_EQ(job.parallelism().tensor(), 2);
  EXPECT_FALSE(job.model().gated_mlp());
}

TEST(LaunchFiles, FindingNothingIsAnError) {
  for (const NamedText& file :
       std::initializer_list<NamedText>{{"a.sh", ""},
                                        {"a.sh", "torchrun --nnodes 2 a.py --lr 1"},
                                        {"a.log", "it's loss: 2\n"},
                                        {"a.yaml", "cluster: {nodes: 2}"},
                                        {"a.yaml", "- 1"},
                                        {"a.toml", "[tool]\nx = 1"},
                                        {"a.json", "{}"},
                                        {"a.json", R"({"hidden_size": 8})"}}) {
    EXPECT_THAT(RefusalOf({.script = file}), StartsWith(file.name + ": it ")) << file.text;
  }
  std::string many = kSmallModel;
  for (size_t i = 0; i < kMaxLaunchFlags; ++i) many += "--lr 1 ";
  EXPECT_THAT(RefusalOf({.script = {"t", many}}), HasSubstr("more than 20,000"));
}

TEST(DeepSpeedKeys, OnlyAFullNameIsHarmless) {
  const Imported imported =
      ImportLaunch(
          {.script = {"d.json", R"({"optimizer": {"type": "Lamb", "params": {"a": 1, "b": 2}},
        "fp16": {"enabled": true, "loss_scale": 0, "novelty": 1},
        "zero_optimization": {"stage": 2, "use_multi_rank_bucket_allreduce": false,
                              "reduce_scatter": true, "offload_param": {"device": "none"}}})"}})
          .value();
  EXPECT_THAT(imported.notes.unrecognised, ElementsAre("DeepSpeed fp16.novelty 1"));
  EXPECT_THAT(imported.notes.not_modelled, ElementsAre(HasSubstr("lamb"), HasSubstr("multi_rank")));
  EXPECT_EQ(imported.records.back().total(), 10);
}

TEST(MegatronFlags, DeepSpeedsBf16OptimizerShardsWithoutZero) {
  const auto import = [](const std::string& more) {
    return ImportRunnable(
               WithFiles(absl::StrCat(kSmallModel, "--deepspeed --deepspeed_config d.json ", more),
                         {{"d.json", R"({"zero_optimization": {"stage": 0}})"}}))
        .job;
  };
  EXPECT_EQ(import("--bf16").parallelism().zero(), 1);
  EXPECT_EQ(import("--bf16").gradient_precision(), "fp32");
  EXPECT_EQ(import("--bf16 --no-pipeline-parallel").parallelism().zero(), 0);
  EXPECT_EQ(import("--fp16").parallelism().zero(), 0);
}

TEST(MegatronFlags, FlagsAfterACommentNeverReachTheProgram) {
  const Written written = ImportRunnable(
      {.script = {"t", absl::StrCat("python a.py ", kSmallModel, "\\\n # --fp16 \\\n --bf16\n")}});
  EXPECT_EQ(written.job.precision(), "fp32");
  EXPECT_THAT(written.notes.unresolved,
              testing::ElementsAre(testing::HasSubstr("--bf16 on line 3")));
}

TEST(MegatronFlags, UnevenHostsAreReported) {
  const Written written = ImportRunnable(WithFiles(
      absl::StrCat("deepspeed --hostfile h a.py ", kSmallModel), {{"h", "a slots=4\nb slots=8"}}));
  EXPECT_THAT(written.notes.unresolved, testing::ElementsAre(testing::HasSubstr("12 slots")));
}

}  // namespace
}  // namespace goodputsim::scenarios
