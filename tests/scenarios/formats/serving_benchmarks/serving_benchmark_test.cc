// All figures here are synthetic.
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace goodputsim::scenarios {
namespace {

// Four requests of 100 and 50 tokens in 2 s.
std::string VllmResult(absl::string_view settings) {
  return absl::StrCat("{", settings, R"(, "duration": 2.0, "completed": 4, )",
                      R"("total_input_tokens": 400, "total_output_tokens": 200, )",
                      R"("output_throughput": 100.0, "mean_ttft_ms": 30.0, "mean_tpot_ms": 8.0, )",
                      R"("mean_itl_ms": 24.0})");
}

constexpr char kPrintedTable[] = R"(============ Serving Benchmark Result ============
Successful requests:                     4
Benchmark duration (s):                  2.00
Total input tokens:                      400
Total generated tokens:                  200
Output token throughput (tok/s):         100.00
---------------Time to First Token----------------
Mean TTFT (ms):                          30.00
Mean TPOT (ms):                          8.00
Mean ITL (ms):                           24.00
==================================================
)";

std::string AiperfExport(absl::string_view config) {
  return absl::StrCat(R"({
"request_throughput": {"unit": "requests/sec", "avg": 2},
"request_count": {"unit": "requests", "avg": 4.0},
"time_to_first_token": {"unit": "sec", "avg": 0.03},
"inter_token_latency": {"unit": "us", "avg": 8000},
"inter_chunk_latency": {"unit": "ms", "avg": 24},
"output_token_throughput": {"unit": "tokens/sec", "avg": 100},
"input_sequence_length": {"unit": "tokens", "avg": 100, "std": 20},
"output_sequence_length": {"unit": "tokens", "avg": 50, "std": 0},
"error_request_count": null,
"input_config": )",
                      config, "\n}");
}

ServingBenchmark OnlyRun(const std::string& text) {
  EXPECT_TRUE(IsServingBenchmark(text));
  const absl::StatusOr<ServingBenchmarks> file = ParseServingBenchmarks(text, "file");
  EXPECT_TRUE(file.ok()) << file.status();
  if (!file.ok()) return {};
  EXPECT_EQ(file->runs.size(), 1);
  return file->runs[0];
}

void ExpectTheFourRequests(const ServingBenchmark& run) {
  EXPECT_EQ(run.obstacle, "");
  EXPECT_EQ(run.completed, 4);
  EXPECT_DOUBLE_EQ(run.input.mean, 100);
  EXPECT_DOUBLE_EQ(run.output.mean, 50);
  EXPECT_DOUBLE_EQ(run.duration_s, 2);
  EXPECT_DOUBLE_EQ(run.ttft_s, 0.03);
  EXPECT_DOUBLE_EQ(run.tpot_s, 0.008);
  EXPECT_DOUBLE_EQ(run.output_tokens_per_s, 100);
}

TEST(ServingBenchmark, EveryFormatGivesTheSameRun) {
  for (const std::string& text :
       {VllmResult(R"("request_rate": "inf", "max_concurrency": 2)"),
        VllmResult(R"("request_rate": Infinity, "max_concurrency": 2)"),
        "[\n" + VllmResult(R"("max_concurrency": 2)") + "\n]",
        absl::StrCat("Traffic request rate: inf\nMaximum request concurrency: 2\n", kPrintedTable),
        AiperfExport(R"({"loadgen": {"concurrency": 2}})"),
        AiperfExport(R"({"perf_analyzer": {"stimulus": {"concurrency": 2}}})"),
        AiperfExport(R"({"phases": [{"name": "warmup", "type": "concurrency", "concurrency": 9},
                        {"name": "profiling", "type": "concurrency", "concurrency": 2}]})"),
        std::string("Our runs\nMax concurrency;Duration;Completed;Total input tokens;"
                    "Total output tokens;Mean TTFT (ms);Mean TPOT (ms);;\n"
                    "2;2,0;4;400;200;30,0;8,0;;\n")}) {
    SCOPED_TRACE(text);
    const ServingBenchmark run = OnlyRun(text);
    ExpectTheFourRequests(run);
    EXPECT_EQ(run.concurrency, 2);
    EXPECT_EQ(run.rate_per_s, 0);
  }
}

// Gamma gaps of shape k vary by 1 / sqrt(k) of their mean.
TEST(ServingBenchmark, BurstinessBecomesTheVariationOfGaps) {
  EXPECT_EQ(OnlyRun(VllmResult(R"("request_rate": 3, "burstiness": 0.25)")).burstiness, 2);
  EXPECT_EQ(OnlyRun(VllmResult(R"("request_rate": 3, "burstiness": Infinity)")).burstiness, 0);
  EXPECT_EQ(OnlyRun(AiperfExport(R"({"loadgen": {"request_rate": 3}})")).burstiness, 1);
  EXPECT_EQ(OnlyRun(AiperfExport(R"({"loadgen": {"request_rate": 3,
                                     "request_rate_mode": "constant"}})"))
                .burstiness,
            0);
  const ServingBenchmark genai = OnlyRun(AiperfExport(R"({"request_rate": 3, "model": ["m"]})"));
  EXPECT_EQ(genai.rate_per_s, 3);
  EXPECT_EQ(genai.burstiness, 0);
  EXPECT_EQ(genai.model, "m");
}

TEST(ServingBenchmark, FindsEachTableInALogAndCountsItsLines) {
  const std::string prefixed = absl::StrReplaceAll(kPrintedTable, {{"\n", "\n[pod-1] "}});
  const auto file = ParseServingBenchmarks(
      absl::StrCat("Namespace(backend='vllm', model='my/Model-8B', seed=0)\n",
                   "Traffic request rate: 2.5\nBurstiness factor: 4.0 (Gamma distribution)\n",
                   "Maximum request concurrency: None\n100%|####| 4/4\n", prefixed,
                   "Traffic request rate: inf\n", kPrintedTable, kPrintedTable),
      "log");
  ASSERT_TRUE(file.ok()) << file.status();
  ASSERT_EQ(file->runs.size(), 3);
  ExpectTheFourRequests(file->runs[0]);
  EXPECT_EQ(file->runs[0].place, "log:6");
  EXPECT_EQ(file->runs[0].model, "my/Model-8B");
  EXPECT_EQ(file->runs[0].rate_per_s, 2.5);
  EXPECT_EQ(file->runs[0].burstiness, 0.5);
  ExpectTheFourRequests(file->runs[1]);
  EXPECT_EQ(file->runs[1].rate_per_s, 0);
  EXPECT_EQ(file->runs[1].burstiness, 1);
  // Nothing says how the last one's requests came.
  EXPECT_TRUE(absl::StrContains(file->runs[2].obstacle, "request_rate"));
  EXPECT_EQ(file->records.total(), 6 + 3 * 11);
  EXPECT_EQ(file->records.read(), 5 + 3 * 8);
}

TEST(ServingBenchmark, SglangWithoutTpotHasItFromTheLatency) {
  const ServingBenchmark run = OnlyRun(absl::StrReplaceAll(
      kPrintedTable,
      {{"Successful",
        "Backend: sglang\nTraffic request rate: 3.0\nMax reqeuest concurrency: not "
        "set\nSuccessful"},
       {"Mean TPOT (ms):                          8.00", "Mean E2E Latency (ms): 422.00"}}));
  EXPECT_NEAR(run.tpot_s, (0.422 - 0.030) / 49, 1e-12);
  EXPECT_EQ(run.backend, "sglang");
  EXPECT_EQ(run.rate_per_s, 3);
  EXPECT_EQ(run.concurrency, 0);
}

TEST(ServingBenchmark, AppendedResultsKeepTheirLines) {
  const auto file = ParseServingBenchmarks(
      absl::StrCat(
          VllmResult(R"("request_rate": 1, "backend": "vllm")"), "\n\n",
          VllmResult(R"("request_rate": 2, "backend": "vllm", "dataset_name": "random",)"
                     R"("total_output_tokens_retokenized": 190, "random_range_ratio": 0)")),
      "runs");
  ASSERT_TRUE(file.ok()) << file.status();
  ASSERT_EQ(file->runs.size(), 2);
  EXPECT_TRUE(file->runs[0].backend_is_default);
  EXPECT_EQ(file->runs[1].place, "runs:3");
  EXPECT_FALSE(file->runs[1].backend_is_default);
  // Even from 0 to 100.
  EXPECT_DOUBLE_EQ(*file->runs[1].output.stddev, 100 / std::sqrt(12));
  EXPECT_EQ(file->records.total(), 3);
}

TEST(ServingBenchmark, ListsLoseFailedRequestsAndKeepEmptyAnswers) {
  const ServingBenchmark failed = OnlyRun(VllmResult(
      R"("request_rate": 1, "input_lens": [70, 999, 130, 100, 100], "output_lens": [20, 0, 80, 50, 50])"));
  EXPECT_EQ(failed.failed, 1);
  ASSERT_EQ(failed.requests.size(), 4);
  EXPECT_EQ(failed.requests[1].input_tokens, 130);
  EXPECT_EQ(failed.requests[1].output_tokens, 80);
  EXPECT_DOUBLE_EQ(failed.ttft_s, 0.03);

  const ServingBenchmark empty = OnlyRun(VllmResult(
      R"("request_rate": 1, "input_lens": [70, 130, 100, 100], "output_lens": [100, 0, 50, 50])"));
  EXPECT_EQ(empty.empty_answers, 1);
  EXPECT_EQ(empty.requests[1].output_tokens, 1);
  EXPECT_DOUBLE_EQ(empty.ttft_s, 0.04);
}

TEST(ServingBenchmark, SaysWhyALoadCannotBeRepeated) {
  const std::pair<std::string, const char*> cases[] = {
      {VllmResult(R"("request_rate": "inf", "ramp_up_strategy": "linear")"), "ramped"},
      {VllmResult(R"("request_rate": "trace")"), "trace"},
      {R"({"request_rate": 1, "completed": 0, "mean_ttft_ms": 0})", "no request completed"},
      {AiperfExport(R"({"input": {"fixed_schedule": true}})"), "fixed_schedule"},
      {absl::StrReplaceAll(AiperfExport(R"({"concurrency": 2})"), {{"time_to_first", "other"}}),
       "streaming"}};
  for (const auto& [text, words] : cases)
    EXPECT_TRUE(absl::StrContains(OnlyRun(text).obstacle, words)) << text;
}

TEST(ServingBenchmark, ErrorsNameThePlaceAndTheField) {
  const std::string good = VllmResult(R"("request_rate": 1)");
  const auto second = [&](const char* from, const char* to) {
    return good + "\n" + absl::StrReplaceAll(good, {{from, to}});
  };
  const std::pair<std::string, const char*> cases[] = {
      {second("30.0", "NaN"), "file:2: mean_ttft_ms:"},
      {second("8.0", "-8.0"), "file:2: mean_tpot_ms:"},
      {second("\"duration\"", "\"time\""), "file:2: this run has no duration"},
      {second("\"completed\": 4", "\"completed\": 1e12"), "file:2: completed:"},
      {second("100.0", "300.0"), "file:2: output_throughput is not"},
      {second("30.0", "30000"), "file:2: the lengths, latencies and duration"},
      {second("24.0}", ""), "file:2: not valid JSON"},
      {VllmResult(R"("request_rate": 1, "input_lens": [1], "output_lens": [1])"), "do not list"},
      {absl::StrReplaceAll(AiperfExport("{}"), {{"\"us\"", "\"tokens\""}}),
       "file:5: inter_token_latency.unit:"},
      {absl::StrReplaceAll(kPrintedTable, {{"400", "many"}}), "file:4: total_input_tokens:"},
      {"Metric,avg\nTime to First Token (ms),30\n", "profile_export JSON"}};
  for (const auto& [text, words] : cases) {
    const absl::Status status = ParseServingBenchmarks(text, "file").status();
    EXPECT_TRUE(absl::StrContains(status.message(), words)) << words << "\n" << status;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
