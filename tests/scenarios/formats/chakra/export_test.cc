#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/chakra/export_trace.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/random.h"
#include "tests/scenarios/formats/chakra/trace_fixture.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::HasSubstr;

constexpr char kTwoNodes[] =
    "cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 4, nic: {count: 2}}\n";

absl::Status ExportText(const std::string& text, const std::string& prefix) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text));
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(scenario));
  ASSIGN_OR_RETURN(const auto step, PrepareStep(resolved, {}));
  return ExportChakraTrace(step.workload(), prefix).status();
}

std::string RandomJob(uint64_t seed) {
  RandomStream stream = MakeRandomStream(seed, "job", 0);
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[stream() % choices.size()];
  };
  const std::vector<std::string> shapes = {
      "parallelism: {pipeline: 4",
      "parallelism: {pipeline: 2, tensor: 2, virtual_stages: 2",
      "parallelism: {tensor: 2, context: 2",
      "parallelism: {virtual_stages: 2",
      "schedule: zero_bubble, parallelism: {pipeline: 2, context: 2",
      "schedule: dualpipe, parallelism: {pipeline: 2",
      "schedule: gpipe, parallelism: {pipeline: 3",
  };
  std::string job = "job: {microbatches: 4, " + shapes[seed % shapes.size()];
  if (seed % 4 == 0) {
    job += "}, synthetic: {forward: 0.3337 ms, activation: 7 MB, gradient: 33 MB, serial: 1 us}";
  } else {
    const bool experts = seed % 4 == 1;
    job += ", zero: " + pick({"0", "1", "2", "3"}) + (experts ? ", expert: 2}" : "}");
    job += ", sequence_length: 512, recompute: " + pick({"none", "selective", "full"});
    job += ", model: {layers: 4, hidden: 520, heads: 4, vocab: 1001, tied_embeddings: ";
    job += pick({"true", "false"});
    job += experts ? ", experts: 4, top_k: 2}, routing: {imbalance: 30%}" : "}";
  }
  job += ", framework: " + pick({"megatron_core", "megatron_lm", "pytorch"}) + "}\n";
  return job + pick({"", "conditions: {slow_ranks: [{rank: 1, slowdown: 1.37}]}\n"});
}

// A trace does not tell what share of a kernel's time slow devices cost.
double KernelSeconds(const schema::Result& result) {
  const auto& parts = result.step().breakdown_s();
  return parts.compute() + parts.recompute() + parts.slow_devices();
}

TEST(ExportChakra, KeepsRelayedTokensAndWaitsForOffload) {
  const std::string cluster =
      "cluster: {accelerator: h800, nodes: 2, scale_up: {bandwidth: 50 GB/s}}\n";
  const std::string scenario = cluster + R"(
job:
  model: {layers: 2, hidden: 1024, heads: 8, vocab: 1024, experts: 32, top_k: 8}
  sequence_length: 4096
  microbatches: 2
  parallelism: {expert: 16, zero: 3}
  routing: {dispatch_precision: fp8}
  lora: {rank: 8}
  offload: [optimizer, activations, weights])";
  const std::string prefix = FreshFolder() + "job";
  ASSERT_EQ(ExportText(scenario, prefix), absl::OkStatus());
  const schema::StepResult before = SimulateText(scenario).value().step();
  const schema::StepResult after =
      SimulateText(absl::StrCat(cluster, "job: {chakra: '", prefix, "'}")).value().step();
  EXPECT_NEAR(after.time_s() / before.time_s(), 1, 1e-6);
  ASSERT_GT(before.breakdown_s().offload(), 0);
  EXPECT_NEAR(after.breakdown_s().offload() / before.breakdown_s().offload(), 1, 1e-6);
}

TEST(ExportChakra, ImportingAgainGivesTheSameStep) {
  for (uint64_t seed = 0; seed < 28; ++seed) {
    const std::string scenario = kTwoNodes + RandomJob(seed);
    SCOPED_TRACE(scenario);
    const std::string prefix = FreshFolder() + "job";
    ASSERT_EQ(ExportText(scenario, prefix), absl::OkStatus());
    const schema::Result before = SimulateText(scenario).value();
    const auto after = SimulateText(absl::StrCat(kTwoNodes, "job: {chakra: '", prefix, "'}"));
    ASSERT_TRUE(after.ok()) << after.status();
    EXPECT_EQ(after->ranks(), before.ranks());
    EXPECT_NEAR(after->step().time_s(), before.step().time_s(), 1e-9 * before.step().time_s());
    EXPECT_NEAR(KernelSeconds(*after), KernelSeconds(before), 1e-12);
    EXPECT_NEAR(after->step().breakdown_s().tensor_comm(),
                before.step().breakdown_s().tensor_comm(), 1e-9);
  }
}

std::string SyntheticRanks(int data) {
  return absl::StrCat(kTwoNodes, "job: {synthetic: {forward: 1 ms, gradient: 1 MB}, ",
                      "parallelism: {zero: 0, data: ", data, "}}");
}

TEST(ExportChakra, OtherSimulatorsFindTheStandardFields) {
  const std::string prefix = FreshFolder() + "job";
  ASSERT_EQ(ExportText(SyntheticRanks(2), prefix), absl::OkStatus());
  const std::string file = Files().Read(prefix + ".1.et", kMaxFileBytes).value();
  for (const std::string& part :
       {BytesField(1, "0.0.4"), NumberField(7, 1000), IntegerAttribute("is_cpu_op", 0, 27),
        IntegerAttribute("comm_type", 0), IntegerAttribute("comm_size", 1'000'000),
        TextAttribute("pg_name", "1")}) {
    EXPECT_THAT(file, HasSubstr(part));
  }
  EXPECT_EQ(ReadTextFile(prefix + ".groups.json").value(), "{\n  \"1\": [0, 1]\n}\n");
}

TEST(ExportChakra, ALostRankOrNodeIsNoticed) {
  const std::string prefix = FreshFolder() + "job";
  ASSERT_EQ(ExportText(SyntheticRanks(2), prefix), absl::OkStatus());
  const std::string file = Files().Read(prefix + ".1.et", kMaxFileBytes).value();
  const size_t second = 1 + static_cast<uint8_t>(file[0]);
  WriteBytes(prefix + ".1.et", file.substr(0, second + 1 + static_cast<uint8_t>(file[second])));
  EXPECT_THAT(std::string(SimulateTrace(prefix).status().message()), HasSubstr("cut off after 1"));
  std::filesystem::remove(prefix + ".1.et");
  EXPECT_THAT(std::string(SimulateTrace(prefix).status().message()),
              HasSubstr("rank 1 is missing"));
}

TEST(ExportChakra, ARefusalLeavesTheFolderAsItWas) {
  const std::string folder = FreshFolder();
  const auto refusal = [&](const std::string& scenario, const std::string& prefix) {
    return std::string(ExportText(scenario, folder + prefix).message());
  };
  sim::Workload huge;
  huge.programs = {{.name = "",
                    .ports = {},
                    .blocks = {{"", {sim::Operation::Compute(Duration())}}},
                    .streams = {{{.repeat = 1'000'000'000}}}}};
  huge.ranks.resize(2);
  EXPECT_THAT(std::string(ExportChakraTrace(huge, folder + "job").status().message()),
              HasSubstr("Export fewer replicas"));
  EXPECT_THAT(refusal(SyntheticRanks(2), "none/job"), HasSubstr("folder does not exist"));
  EXPECT_THAT(refusal(SyntheticRanks(2), ""), HasSubstr("start of the files' names"));
  EXPECT_TRUE(std::filesystem::is_empty(folder));

  WriteBytes(folder + "job.2.et", "old");
  EXPECT_THAT(refusal(SyntheticRanks(2), "job"), HasSubstr("job.2.et exists"));
  std::filesystem::create_directory(folder + "job.1.et");
  EXPECT_THAT(refusal(SyntheticRanks(4), "job"), HasSubstr("job.1.et: cannot be written"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
  EXPECT_EQ(Files().Read(folder + "job.2.et", kMaxFileBytes).value(), "old");
}

}  // namespace
}  // namespace goodputsim::scenarios
