#include <tuple>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "scenarios/simulate/step/memory.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

schema::MemoryResult MemoryOf(const std::string& text, const Texts& settings) {
  return EstimateMemory(ResolveWith(text, settings).value().scenario).value();
}

// Korthikanti et al. (2022), as recorded in calculon-ai/calculon: GiB on the first stage.
TEST(Memory, ActivationsMatchThePublishedTable) {
  const struct {
    int layers, hidden, heads, stages, chunks, micro_batch, batch;
    double plain, selective;
  } rows[] = {{48, 6144, 64, 1, 1, 4, 4, 59.25, 9.56},
              {96, 12288, 96, 8, 3, 1, 64, 66.84, 12.35},
              {105, 20480, 128, 35, 3, 1, 280, 114.02, 23.08},
              {128, 25600, 160, 64, 1, 1, 512, 131.25, 26.56}};
  for (const auto& row : rows) {
    const std::string text = absl::StrFormat(
        R"(
        cluster: {accelerator: a100-80gb, nodes: %d}
        job:
          model: {layers: %d, hidden: %d, heads: %d, vocab: 51200, tied_embeddings: true}
          framework: megatron_lm
          flash_attention: false
          sequence_length: 2048
          micro_batch: %d
          global_batch: %d
          parallelism: {tensor: 8, pipeline: %d, virtual_stages: %d, zero: 0})",
        row.stages, row.layers, row.hidden, row.heads, row.micro_batch, row.batch, row.stages,
        row.chunks);
    const auto gib = [&](const char* setting) {
      return MemoryOf(text, {setting}).stages(0).breakdown_bytes().activations() / (1 << 30);
    };
    EXPECT_NEAR(gib("job.parallelism.sequence=false") / row.plain, 1, 0.01) << row.hidden;
    EXPECT_NEAR(gib("job.recompute=selective") / row.selective, 1, 0.01) << row.hidden;
  }
}

constexpr double kGiB = 1 << 30;

// With hidden size h, key and value width k and ffn f, an eager Llama layer under autocast saves,
// for each token: two fp32 values in each norm, five 16-bit copies of their outputs, q, k, v and
// attention's output, and four values of the MLP. That is 30 h + 4 k + 8 f bytes.
TEST(Memory, TransformersHoldFp32WeightsTheirCastsAndAnFp32Loss) {
  const Texts settings = {"job.framework=huggingface", "job.parallelism.zero=0",
                          "job.model={ffn: 14336, gated_mlp: true}"};
  const auto parameters = static_cast<double>(StepOf(kSmallModel, settings).model->parameters());
  const schema::MemoryResult memory = MemoryOf(kSmallModel, settings);
  EXPECT_NEAR(memory.breakdown_bytes().weights(), 4 * parameters, 1);
  EXPECT_NEAR(memory.breakdown_bytes().optimizer(), 8 * parameters, 1);
  // The last norm and the output layer save 10 h more.
  const double saved = 8192.0 * (8 * (30 * 4096 + 4 * 1024 + 8 * 14336) + 10 * 4096);
  EXPECT_NEAR(memory.breakdown_bytes().activations(), saved, 1);
  EXPECT_EQ(memory.peak_in(), "loss");
  EXPECT_NEAR(memory.allocated_bytes(), 18 * parameters + saved + 12.0 * 8192 * 32000, 1);
  EXPECT_GT(memory.reserved_bytes(), memory.allocated_bytes());
  EXPECT_NEAR(memory.peak_bytes(), memory.reserved_bytes() + 2 * kGiB, 1);
}

TEST(Memory, NoRunThatNeededMoreThanItsAcceleratorHoldsIsSaidToFit) {
  const struct {
    const char* text;
    double measured_gib;
    const char* peak_in;
  } runs[] = {{R"(
cluster: {accelerator: h100-sxm, nodes: 64}
job: {model: llama3-405b, framework: pytorch, precision: fp8, sequence_length: 8192, micro_batch: 4,
      global_batch: 256, recompute: full, parallelism: {tensor: 8, pipeline: 8, zero: 3}})",
               82.5, "backward pass"},
              {R"(
cluster: {accelerator: h100-sxm, nodes: 1}
job: {model: llama3-8b, framework: pytorch, precision: fp8, sequence_length: 32768, global_batch: 8,
      recompute: full, parallelism: {zero: 3}})",
               83.9, "loss"},
              {R"(
cluster: {accelerator: v100-32gb, nodes: 1}
job: {model: {layers: 32, hidden: 4096, ffn: 11008, heads: 32, vocab: 32000, gated_mlp: true},
      framework: deepspeed, sequence_length: 1024, global_batch: 16, recompute: full,
      parallelism: {zero: 2}})",
               28.3 + 3.1, "optimizer step"}};
  for (const auto& run : runs) {
    const schema::MemoryResult memory = MemoryOf(run.text, {});
    EXPECT_NE(memory.verdict(), "fits") << run.text;
    EXPECT_EQ(memory.peak_in(), run.peak_in);
    EXPECT_NEAR(memory.reserved_bytes() / kGiB, run.measured_gib, 0.2 * run.measured_gib);
  }
}

TEST(Memory, IsTightWhereTheCapacityLiesWithinTheError) {
  const double peak = MemoryOf(kSmallModel, {}).peak_bytes();
  for (const auto& [share, verdict] :
       {std::pair(0.85, "does_not_fit"), {0.98, "tight"}, {1.02, "tight"}, {1.15, "fits"}}) {
    const SimulatedStep step =
        StepOf(kSmallModel, {absl::StrFormat("cluster.accelerator.memory=%.0f B", share * peak)});
    EXPECT_EQ(step.memory.verdict(), verdict) << share;
    EXPECT_EQ(step.memory.fits(), share > 0.9);
    EXPECT_EQ(step.warnings.empty(), share > 1.1);
  }
}

TEST(Memory, EachZeroStageShardsOneMorePartOfSixteenBytes) {
  const auto parameters = static_cast<double>(StepOf(kSmallModel).model->parameters());
  const std::tuple<const char*, double, double, double> cases[] = {
      {"{zero: 0}", 1, 1, 1},
      {"{zero: 1}", 1, 1, 16},
      {"{zero: 2}", 1, 16, 16},
      {"{zero: 3}", 16, 16, 16},
      {"{zero: 3, shard_group: 4}", 4, 4, 4}};
  for (const auto& [layout, weights, gradients, optimizer] : cases) {
    const schema::MemoryResult::Breakdown parts =
        MemoryOf(kSmallModel,
                 {absl::StrCat("job.parallelism=", layout), "job.gradient_precision=16-bit"})
            .breakdown_bytes();
    EXPECT_NEAR(parts.weights(), 2 * parameters / weights, 1) << layout;
    EXPECT_NEAR(parts.gradients(), 2 * parameters / gradients, 1) << layout;
    EXPECT_NEAR(parts.optimizer(), 12 * parameters / optimizer, 1) << layout;
  }
}

TEST(Memory, AJobThatDoesNotFitRunsAndEachRemedyWorks) {
  for (const Texts& settings :
       {Texts{"job.model=llama3-8b", "job.parallelism.zero=0"}, Texts{"job.model=llama3-70b"}}) {
    const SimulatedStep step = StepOf(kSmallModel, settings);
    EXPECT_FALSE(step.memory.fits());
    EXPECT_TRUE(Says(step.warnings.at(0), "more than the 80.0 GiB"));
    EXPECT_EQ(step.memory.remedies().empty(), Says(step.warnings.at(0), "add accelerators"));
    for (const std::string& remedy : step.memory.remedies()) {
      Texts changed = settings;
      const std::string named = remedy.substr(0, remedy.rfind(" ("));
      for (const absl::string_view one : absl::StrSplit(named, " and ")) changed.emplace_back(one);
      EXPECT_TRUE(MemoryOf(kSmallModel, changed).fits()) << remedy;
    }
  }
  EXPECT_FALSE(StepOf(kSmallModel, {"job.model=llama3-8b", "job.parallelism.zero=0"})
                   .memory.remedies()
                   .empty());
}

}  // namespace
}  // namespace goodputsim::scenarios
