// Transformers: what each setting does to the step, and which layouts are refused.
#include <tuple>

#include "absl/strings/str_join.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kExperts[] = "job.model={experts: 16, top_k: 2, expert_ffn: 4096}";

TEST(ModelStep, StatesHowUnevenLayersAreSplit) {
  const auto split = [](const Texts& settings) {
    return absl::StrJoin(StepOf(kSmallModel, settings).result.layers_per_stage(), " ");
  };
  EXPECT_EQ(split({"job.model.layers=30", "job.parallelism.pipeline=4"}), "7 8 8 7");
  EXPECT_EQ(split({"job.parallelism={pipeline: 2, layers_per_stage: [5, 3]}"}), "5 3");
}

TEST(ModelStep, ReportsMfuByThePalmFormula) {
  const schema::StepResult step = StepOf(kSmallModel).result;
  const double weights = 8 * 4096.0 * (2 * 4096 + 2 * 1024 + 2 * 16384) + 32000.0 * 4096;
  const double flops = 32 * 8192 * (6 * weights + 12.0 * 8 * 4096 * 8192);
  EXPECT_DOUBLE_EQ(step.mfu(), flops / step.time_s() / (16 * 989e12));
  EXPECT_DOUBLE_EQ(step.tokens_per_s(), 32 * 8192 / step.time_s());
}

TEST(ModelStep, DroppedTokensCountAsNoWork) {
  Texts settings = {kExperts, "job.parallelism.expert=4"};
  const double all_flops = StepOf(kSmallModel, settings).result.model_flops();
  settings.emplace_back("job.routing.capacity_factor=0.5");
  // Each token loses one of its two experts, of two matrices each, in eight layers.
  EXPECT_DOUBLE_EQ(StepOf(kSmallModel, settings).result.model_flops(),
                   all_flops - 32 * 8192 * 6.0 * 8 * 2 * 4096 * 4096);
  settings.back() = "job.routing={capacity_factor: 1, pad: false, imbalance: 100%}";
  const schema::StepResult step = StepOf(kSmallModel, settings).result;
  const schema::StepResult::Breakdown& parts = step.breakdown_s();
  EXPECT_DOUBLE_EQ(step.scaling_efficiency(),
                   (parts.compute() + parts.optimizer()) / step.time_s());
}

TEST(ModelStep, EachOverlapSwitchHidesItsOwnTraffic) {
  using Parts = schema::StepResult::Breakdown;
  const std::tuple<const char*, const char*, double (Parts::*)() const> cases[] = {
      {"tensor", "{tensor: 4}", &Parts::tensor_comm},
      {"context", "{context: 4}", &Parts::context_comm},
      {"pipeline", "{pipeline: 4, virtual_stages: 2}", &Parts::pipeline_comm},
      {"expert", "{expert: 8, pipeline: 2}", &Parts::expert_comm},
      {"gradient", "{zero: 0}", &Parts::data_comm},
      {"parameter", "{zero: 3}", &Parts::data_comm}};
  for (const auto& [name, layout, part] : cases) {
    Texts settings = {kExperts, absl::StrCat("job.parallelism=", layout),
                      absl::StrCat("job.overlap.", name, "=true")};
    const schema::StepResult on = StepOf(kSmallModel, settings).result;
    settings.back() = absl::StrCat("job.overlap.", name, "=false");
    const schema::StepResult off = StepOf(kSmallModel, settings).result;
    EXPECT_LT(on.time_s(), off.time_s()) << name;
    EXPECT_LT((on.breakdown_s().*part)(), (off.breakdown_s().*part)()) << name;
  }
}

TEST(ModelStep, ZeroStagesSendWhatThePaperCounts) {
  // In units of one pass over the weights: 2 up to ZeRO 2, and 3 under ZeRO 3 (Rajbhandari et al.).
  for (const auto& [zero, passes] : {std::pair(0, 2), {1, 2}, {2, 2}, {3, 3}}) {
    const SimulatedStep step =
        StepOf(kSynthetic,
               {"job.model={layers: 4, hidden: 4096, heads: 32, vocab: 1024}", "job.microbatches=1",
                "job.gradient_precision=16-bit", absl::StrCat("job.parallelism.zero=", zero)});
    const double pass_s = 0.75 * 2 * static_cast<double>(step.model->parameters()) / 1e9;
    EXPECT_NEAR(step.result.fleet_law().comm_s() / pass_s, passes, 1e-3) << zero;
    EXPECT_GT(step.result.time_s(), passes * pass_s) << zero;
  }
}

TEST(ModelStep, NoInputIsIgnored) {
  const struct {
    Texts settings;
    const char* change;
  } slower_with[] = {
      {{"job.precision=fp8"}, "job.precision=bf16"},
      {{}, "job.recompute=selective"},
      {{"job.recompute=selective"}, "job.recompute=full"},
      {{}, "job.flash_attention=false"},
      {{}, "job.framework=pytorch"},
      {{"job.gradient_precision=16-bit"}, "job.gradient_precision=fp32"},
      {{"job.framework.attention_kernels=cudnn"}, "job.framework.attention_kernels=flash2"},
      {{"job.framework.attention_kernels=flash2"}, "job.framework.attention_kernels=portable"},
      {{"job.framework=torchtitan"}, "job.framework.compiled=false"},
      {{"job.framework.fused_loss=true"}, "job.framework.fused_loss=false"},
      {{"job.sequence_length=512", "job.framework.cuda_graphs=true"},
       "job.framework.cuda_graphs=false"},
      {{"job.framework=pytorch"}, "job.framework=huggingface"},
      {{"job.framework=deepspeed", "job.overlap.gradient=true"}, "job.overlap.gradient=null"},
      {{"cluster.nic.bandwidth=50 Gb/s"}, "cluster.nic.transport.step_efficiency=0.5"},
      {{}, "cluster.nic.bandwidth=25 Gb/s"},
      {{}, "cluster.accelerator.memory_bandwidth=1 TB/s"},
      {{}, "conditions.mixed_nodes=[{accelerator: a100-80gb, nodes: 1}]"},
      {{"job.model.sliding_window=1024"}, "job.model.full_attention_period=2"},
      {{"job.parallelism={tensor: 4, context: 2}", "cluster.nic.bandwidth=100 Gb/s"},
       "job.parallelism.context_exchange=all_to_all"},
      {{"job.parallelism.pipeline=2"}, "job.parallelism.layers_per_stage=[2, 6]"},
      {{"job.parallelism={zero: 3, shard_group: 4}", "cluster.nic.bandwidth=25 Gb/s"},
       "job.parallelism.shard_group=16"},
      {{kExperts, "job.parallelism.expert=8"}, "job.routing.imbalance=30%"},
      {{kExperts, "job.parallelism.expert=8"}, "job.routing.capacity_factor=1.5"},
      {{kExperts, "job.parallelism.expert=8"}, "job.model.shared_experts=1"}};
  for (auto [settings, change] : slower_with) {
    const double before_s = SecondsOf(kSmallModel, settings);
    settings.emplace_back(change);
    EXPECT_GT(SecondsOf(kSmallModel, settings), 1.001 * before_s) << change;
  }
}

TEST(ModelStep, WarnsOutsideWhatWasValidated) {
  const SimulatedStep usual = StepOf(kSmallModel);
  EXPECT_TRUE(usual.warnings.empty());
  EXPECT_LT(usual.result.error_band().low_s(), usual.result.time_s());
  EXPECT_GT(usual.result.error_band().high_s(), usual.result.time_s());
  EXPECT_TRUE(Says(StepOf(kSmallModel, {"cluster.accelerator=v100-32gb"}).warnings.back(),
                   "No published run covers: v100-32gb"));
  EXPECT_TRUE(Says(StepOf(kSmallModel, {"job.precision=tf32"}).warnings.at(0), "tf32"));
}

TEST(ModelStep, GroupsAreKeptWithinRacksOfSeventyTwo) {
  const auto domain = [](const char* cluster) {
    const Texts settings = {"cluster.accelerator=gb200", "job.microbatches=1", cluster};
    return ResolveWith(kSmallModel, settings).value().scenario.cluster().scale_up().domain();
  };
  EXPECT_EQ(domain("cluster.nodes=32"), 64);
  EXPECT_EQ(domain("cluster.nodes=36"), 72);
  EXPECT_EQ(domain("cluster.nodes=16"), 72);
  EXPECT_EQ(domain("cluster={nodes: 32, scale_up: {domain: 72}}"), 72);
}

TEST(Layouts, ThatCannotExistAreRefusedWithTheNearestThatCan) {
  const std::tuple<Texts, const char*, const char*> cases[] = {
      {{"job.parallelism.tensor=3"}, "job.parallelism.tensor", "Use 2 or 4."},
      {{"job.parallelism.context=3"}, "job.parallelism.context", "Use 2 or 4."},
      {{"job.global_batch=40"}, "job.global_batch", "Use 32 or 48"},
      {{"job.parallelism.expert=2"}, "job.parallelism.expert", "no experts"},
      {{kExperts, "job.parallelism.expert=32"}, "job.parallelism.expert", "Use 16."},
      {{kExperts, "job.model.top_k=17"}, "job.model.top_k", "from 1 to 16"},
      {{"job.parallelism={zero: 3, shard_group: 6}"}, "job.parallelism.shard_group", "Use 4 or 8."},
      {{"job.model.layers=3", "job.parallelism.pipeline=8"},
       "job.parallelism.pipeline",
       "Use 5 or"},
      {{"job.parallelism={pipeline: 4, virtual_stages: 3}"},
       "job.parallelism.virtual_stages",
       "Use 2 or"},
      {{"job.parallelism={pipeline: 2, layers_per_stage: [4, 5]}"},
       "job.parallelism.layers_per_stage",
       "sum to 9"},
      {{"job.parallelism={tensor: 8, data: 8}"},
       "job.parallelism",
       "needs 64 ranks, but the cluster has 16"},
      {{"job.parallelism.pipeline=8", "job.global_batch=8", "job.schedule=dualpipe"},
       "job.global_batch",
       "Use 32."},
      {{"job.precision=fp4"}, "job.precision", "bf16, fp8"},
      {{"conditions.slow_ranks=[{rank: 16, slowdown: 2}]"},
       "conditions.slow_ranks[0].rank",
       "0 to 15"}};
  for (const auto& [settings, key, remedy] : cases) {
    const absl::Status status = ResolveWith(kSmallModel, settings).status();
    EXPECT_EQ(KeyOf(status), key) << status;
    EXPECT_TRUE(Says(status.message(), remedy));
  }
}

TEST(Layouts, ASmallJobSaysWhatItLeavesIdle) {
  const Resolved resolved =
      ResolveWith(kSmallModel, {"cluster.nodes=32", "job.parallelism.data=8"}).value();
  EXPECT_TRUE(Says(resolved.warnings.at(0), "uses 8 of 128"));
}

}  // namespace
}  // namespace goodputsim::scenarios
