// The synthetic launches in cases/, each of which was once imported wrongly.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/simulate.h"
#include "tests/scenarios/formats/launch_scripts/importing.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Written ImportCase(const std::string& name) { return ImportRunnable(Case(name)); }

Written ImportCaseWithLlama(const std::string& name) {
  ImportRequest request = Case(name);
  request.settings = {{"job.model", "llama3-8b"}, {"job.sequence_length", "4096"}};
  return ImportRunnable(request);
}

TEST(LaunchCases, SelectiveRecomputesOnlyCoreAttention) {
  const schema::Job job = ImportCase("selective.txt").job;
  EXPECT_EQ(job.recompute(), "selective");
  EXPECT_THAT(job.recompute_parts(), ElementsAre("attention"));
}

TEST(LaunchCases, LatentExperts) {
  EXPECT_EQ(ImportCase("latent_moe.txt").job.model().expert_latent(), 1024);
}

TEST(LaunchCases, WhatIsLeftOutIsReportedAgainByEachRun) {
  const Imported imported = ImportLaunch(Case("fp8_wgrad.txt")).value();
  EXPECT_THAT(imported.notes.not_modelled, ElementsAre(StartsWith("--no-fp8-wgrad")));
  EXPECT_THAT(imported.notes.not_modelled, ElementsAre(HasSubstr("could change")));
  EXPECT_THAT(Simulate(ParseScenario(imported.yaml).value(), {}).value().warnings(),
              Contains(HasSubstr("--no-fp8-wgrad")));
}

TEST(LaunchCases, MuonIsModelled) {
  const Written muon = ImportCase("muon.txt");
  EXPECT_EQ(muon.job.optimizer(), "muon");
  EXPECT_EQ(muon.job.parallelism().zero(), 1);
  EXPECT_THAT(muon.notes.not_modelled, IsEmpty());
}

// The 7,630th step of 16 x 8,192 tokens is the first to end past a billion.
TEST(LaunchCases, ABatchScheduleBecomesPhases) {
  const auto [cluster, job, notes] = ImportCase("batch_schedule.txt");
  ASSERT_EQ(job.phases_size(), 2);
  EXPECT_EQ(job.phases(0).tokens(), 7630.0 * 16 * 8192);
  EXPECT_EQ(job.phases(0).global_batch(), 16);
  EXPECT_EQ(job.phases(1).global_batch(), 1024);
  EXPECT_THAT(notes.assumed, Contains(StartsWith("job.tokens")));
  EXPECT_THAT(notes.not_modelled, IsEmpty());
}

TEST(LaunchCases, NoRecomputation) {
  EXPECT_EQ(ImportCaseWithLlama("trainer_false.txt").job.recompute(), "none");
  EXPECT_EQ(ImportCase("zero_layers.txt").job.recompute(), "none");
}

TEST(LaunchCases, DeepSpeed) {
  for (const int stage : {2, 3}) {
    const schema::Job job = ImportCaseWithLlama(absl::StrCat("zero", stage, "_plain.json")).job;
    EXPECT_EQ(job.framework().name(), "deepspeed");
    EXPECT_EQ(job.parallelism().zero(), stage);
  }
  const schema::Job job = ImportCase("megatron_deepspeed.txt").job;
  EXPECT_EQ(job.gradient_precision(), "16-bit");
  EXPECT_EQ(job.parallelism().zero(), 3);
}

TEST(LaunchCases, Accelerators) {
  const schema::Cluster cluster = ImportCase("gpus_per_task.txt").cluster;
  EXPECT_EQ(cluster.nodes(), 4);
  EXPECT_EQ(cluster.accelerators_per_node(), 8);
  EXPECT_EQ(ImportCase("a100_40.txt").cluster.accelerator().name(), "a100-40gb");
  EXPECT_THAT(ImportLaunch(Case("h100_pcie.txt"))->yaml, HasSubstr("accelerator: h100-pcie "));
}

TEST(LaunchCases, WhatTheSimulationOfMegatronCoreNeeds) {
  const schema::Job tied = ImportCase("tied.txt").job;
  EXPECT_EQ(tied.framework().name(), "megatron_core");
  EXPECT_TRUE(tied.model().tied_embeddings());
  EXPECT_EQ(tied.parallelism().zero(), 1);
  const schema::Parallelism degrees = ImportCase("pp_no_sp.txt").job.parallelism();
  EXPECT_TRUE(degrees.has_sequence() && !degrees.sequence());
  const schema::Job fp16 = ImportCase("fp16.txt").job;
  EXPECT_EQ(fp16.precision(), "fp16");
  EXPECT_EQ(fp16.gradient_precision(), "16-bit");
  EXPECT_TRUE(ImportCase("ep_overlap.txt").job.overlap().expert());
}

TEST(LaunchCases, TheLocalImplementationIgnoresFlashAttention) {
  EXPECT_FALSE(ImportCase("local_flash.txt").job.flash_attention());
}

TEST(LaunchCases, ExpertLayersStartAtLayerZero) {
  EXPECT_THAT(ImportCase("layer_freq.txt").job.model().mlp_types(),
              ElementsAre("experts", "dense"));
}

TEST(LaunchCases, PrintedArgumentsAndYamlHoldTheShape) {
  const auto [cluster, job, notes] = ImportCase("printed_arguments.txt");
  EXPECT_EQ(cluster.nodes() * cluster.accelerators_per_node(), 16);
  EXPECT_EQ(job.model().layers(), 40);
  EXPECT_EQ(job.model().hidden(), 6144);
  EXPECT_EQ(job.parallelism().pipeline(), 4);
  EXPECT_EQ(job.precision(), "fp16");
  EXPECT_THAT(notes.unrecognised, IsEmpty());
  const schema::Job listed = ImportCase("flags.yaml").job;
  EXPECT_EQ(listed.model().layers(), 32);
  EXPECT_EQ(listed.model().heads(), 48);
  EXPECT_EQ(listed.precision(), "bf16");
}

}  // namespace
}  // namespace goodputsim::scenarios
