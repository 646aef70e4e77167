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
        MemoryOf(kSmallModel, {absl::StrCat("job.parallelism=", layout)}).breakdown_bytes();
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
