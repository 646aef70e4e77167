// Benchmark results that other people recorded, against figures worked out from them separately.
#include <gtest/gtest.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<ServingBenchmarks> SampleBenchmarks(const char* name) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  ASSIGN_OR_RETURN(const std::string text,
                   ReadTextFile(absl::StrCat(folder != nullptr ? folder : "GOODPUTSIM_SAMPLES",
                                             "/serving/", name)));
  EXPECT_TRUE(IsServingBenchmark(text));
  return ParseServingBenchmarks(text, name);
}

// Of a file's first run.
struct KnownRun {
  const char* name;
  size_t runs;
  int64_t completed, concurrency;
  double rate, input, output, ttft_ms, tpot_ms, tokens_per_s;
};

// In the file of 2024, 379 empty answers have a TTFT of 0.
constexpr KnownRun kKnownRuns[] = {
    {"vllm_bench_serve.json", 1, 500, 32, 0, 1'023'101, 31'091, 206.469, 7.871, 2810.07},
    {"vllm_benchmark_serving_2024.json", 1, 1000, 0, 16, 215'196, 120'689, 1486.394 / 0.621,
     106.539, 1198.89},
    {"vllm_bench_serve.txt", 1, 100, 4, 0, 23'260, 22'061, 64, 7.38, 496.88},
    {"aiperf_profile_export.json", 1, 64, 2, 0, 6400, 12'798, 36.455, 18.653, 100.651},
    {"sglang_bench_serving.csv", 54, 500, 128, 0, 1'600'000, 400'000, 22'245.646, 109.072,
     914.738}};

TEST(ServingBenchmarks, HaveTheirKnownFigures) {
  for (const KnownRun& known : kKnownRuns) {
    SCOPED_TRACE(known.name);
    const auto file = SampleBenchmarks(known.name);
    ASSERT_TRUE(file.ok()) << file.status();
    ASSERT_EQ(file->runs.size(), known.runs);
    for (const ServingBenchmark& run : file->runs) EXPECT_EQ(run.obstacle, "");
    EXPECT_EQ(file->records.not_understood(), 0);
    const ServingBenchmark& run = file->runs[0];
    EXPECT_EQ(run.completed, known.completed);
    EXPECT_EQ(run.failed, 0);
    EXPECT_EQ(run.concurrency, known.concurrency);
    EXPECT_EQ(run.rate_per_s, known.rate);
    EXPECT_NEAR(run.input.mean * run.completed, known.input, 1e-6);
    EXPECT_NEAR(run.output.mean * run.completed, known.output, 1e-6);
    EXPECT_NEAR(run.ttft_s * 1e3, known.ttft_ms, 1e-3);
    EXPECT_NEAR(run.tpot_s * 1e3, known.tpot_ms, 1e-3);
    EXPECT_NEAR(run.output_tokens_per_s, known.tokens_per_s, 0.01);
  }
}

TEST(ServingBenchmarks, ListedLengthsHaveTheirKnownSums) {
  const auto file = SampleBenchmarks("vllm_benchmark_serving_2024.json");
  ASSERT_TRUE(file.ok()) << file.status();
  const ServingBenchmark& run = file->runs[0];
  int64_t input = 0;
  int64_t output = 0;
  for (const sim::RecordedRequest& request : run.requests) {
    input += request.input_tokens;
    output += request.output_tokens;
  }
  EXPECT_EQ(run.requests.size(), 1000);
  EXPECT_EQ(run.empty_answers, 379);
  EXPECT_EQ(input, 215'196);
  EXPECT_EQ(output, 120'689 + 379);
}

TEST(ServingBenchmarks, NameTheirServices) {
  const auto aiperf = SampleBenchmarks("aiperf_profile_export.json");
  const auto table = SampleBenchmarks("sglang_bench_serving.csv");
  ASSERT_TRUE(aiperf.ok() && table.ok());
  EXPECT_EQ(aiperf->runs[0].model, "Qwen/Qwen3-0.6B");
  EXPECT_EQ(aiperf->runs[0].accelerator, "NVIDIA RTX 6000 Ada Generation");
  EXPECT_EQ(table->runs[24].accelerator, "h200");
  EXPECT_EQ(table->runs[24].backend, "trt-llm");
  EXPECT_FALSE(table->runs[29].shares_prefixes);
  EXPECT_TRUE(table->runs[30].shares_prefixes);
}

}  // namespace
}  // namespace goodputsim::scenarios
