// The result fields of `vllm bench serve` and SGLang's bench_serving.
//
// Their "ITL" is the gap between streamed chunks, which may hold several tokens, so it is not read.
// Totals and means cover the requests that succeeded, but the lists of lengths cover all.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "absl/strings/match.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/serving_benchmarks/benchmark_record.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kSecondsPerMs = 1e-3;

bool IsEndless(absl::string_view text) {
  return absl::EqualsIgnoreCase(text, "inf") || absl::EqualsIgnoreCase(text, "infinity");
}

void ReadBenchArrivals(BenchmarkRecord& record, ServingBenchmark& run) {
  const std::string rate = record.Text("request_rate");
  const std::string limit = NormaliseName(record.Text("max_concurrency"));
  if (limit != "none" && limit != "not_set") run.concurrency = record.Count("max_concurrency");
  if (record.Find("ramp_up_strategy") != nullptr) {
    run.obstacle = "its rate was ramped up. Measure at a steady rate";
  } else if (absl::EqualsIgnoreCase(rate, "trace")) {
    run.obstacle = "its requests came at the times of a trace. Measure at a rate or a concurrency";
  } else if (rate.empty() && run.concurrency == 0) {
    run.obstacle =
        "it has neither request_rate nor max_concurrency. Of a printed result, keep the line "
        "\"Traffic request rate\" above it";
  } else if (!rate.empty() && !IsEndless(rate)) {
    run.rate_per_s = record.Required("request_rate");
    if (run.rate_per_s == 0)
      record.Refuse(record.Find("request_rate"), "request_rate is 0. Write inf for no limit.");
  }
  // The shape of a gamma distribution.
  if (IsEndless(record.Text("burstiness"))) {
    run.burstiness = 0;
  } else if (const std::optional<double> shape = record.Number("burstiness")) {
    if (*shape == 0) record.Refuse(record.Find("burstiness"), "burstiness is 0. Poisson is 1.");
    run.burstiness = 1 / std::sqrt(*shape);
  }
}

int32_t ListedTokens(BenchmarkRecord& record, const Node& value, absl::string_view list) {
  return static_cast<int32_t>(
      std::min<double>(record.NumberIn(value, list), sim::kMostRequestTokens));
}

// A failed request is listed with no output, and so is one whose first token ended it.
void ReadListedLengths(BenchmarkRecord& record, ServingBenchmark& run) {
  const Node* inputs = record.Find("input_lens");
  const Node* outputs = record.Find("output_lens");
  if (inputs == nullptr || outputs == nullptr || !inputs->is_list() || !outputs->is_list()) return;
  const int64_t listed = std::ssize(inputs->children);
  int64_t to_drop = listed - run.completed;
  run.failed = std::max(run.failed, to_drop);
  for (int64_t i = 0; i < std::min<int64_t>(listed, std::ssize(outputs->children)); ++i) {
    const int32_t input = ListedTokens(record, inputs->children[i], "input_lens");
    const int32_t output = ListedTokens(record, outputs->children[i], "output_lens");
    if (output == 0 && to_drop > 0) {
      --to_drop;
      continue;
    }
    if (output == 0) ++run.empty_answers;
    run.requests.push_back(
        {.input_tokens = std::max(1, input), .output_tokens = std::max(1, output)});
  }
  if (std::ssize(run.requests) != run.completed || std::ssize(outputs->children) != listed) {
    record.Refuse(inputs, absl::StrCat("input_lens and output_lens do not list the ",
                                       FormatCount(run.completed),
                                       " completed requests. Give both whole, or neither."));
  }
}

void ReadBenchLengths(BenchmarkRecord& record, bool sglang, ServingBenchmark& run) {
  const auto completed = static_cast<double>(run.completed);
  run.input.mean = record.Required("total_input_tokens") / completed;
  run.output.mean = record.Required("total_output_tokens") / completed;
  const std::string dataset = NormaliseName(record.Text("dataset_name"));
  run.shares_prefixes = absl::StrContains(dataset, "prefix") || dataset == "mooncake" ||
                        record.Number("random_prefix_len") > 0;
  const std::optional<double> ratio = record.Number("random_range_ratio");
  for (MeasuredLengths* lengths : {&run.input, &run.output}) {
    if (lengths->mean == std::floor(lengths->mean)) lengths->stddev = 0;
    // SGLang draws evenly between this share of a length and all of it.
    if (sglang && dataset.starts_with("random") && ratio && *ratio < 1)
      lengths->stddev = lengths->mean * (1 - *ratio) / (1 + *ratio) * std::numbers::inv_sqrt3;
  }
  ReadListedLengths(record, run);
}

void ReadBenchTimes(BenchmarkRecord& record, ServingBenchmark& run) {
  run.duration_s = record.Required("duration");
  run.ttft_s = record.Required("mean_ttft_ms") * kSecondsPerMs;
  if (record.Find("mean_tpot_ms") == nullptr && record.Find("mean_e2e_latency_ms") != nullptr) {
    // Some versions of SGLang print no TPOT.
    const double decoding_s = record.Required("mean_e2e_latency_ms") * kSecondsPerMs - run.ttft_s;
    if (run.output.mean > 1) run.tpot_s = std::max(0.0, decoding_s) / (run.output.mean - 1);
  } else {
    run.tpot_s = record.Required("mean_tpot_ms") * kSecondsPerMs;
  }
  const auto completed = static_cast<double>(run.completed);
  if (run.empty_answers < run.completed)
    run.ttft_s *= completed / static_cast<double>(run.completed - run.empty_answers);
  const double tokens = run.output.mean * completed;
  run.output_tokens_per_s = record.Number("output_throughput").value_or(tokens / run.duration_s);
  // A printed duration has two decimals.
  if (std::abs(tokens / run.output_tokens_per_s - run.duration_s) > 0.01 + 0.05 * run.duration_s) {
    record.Refuse(record.Find("output_throughput"),
                  "output_throughput is not total_output_tokens over duration. Give all three as "
                  "the tool wrote them.");
  }
}

}  // namespace

ServingBenchmark ReadBenchServingFields(BenchmarkRecord& record) {
  ServingBenchmark run = {.place = record.place()};
  const bool sglang = record.Find("total_output_tokens_retokenized") != nullptr;
  for (const char* path : {"server_info.model_path", "model", "model_id"}) {
    if (record.Find(path) != nullptr) run.model = record.Text(path);
  }
  run.accelerator = record.Text(record.Find("gpu") != nullptr ? "gpu" : "accelerator");
  run.backend = record.Text("backend");
  run.backend_is_default = !sglang && absl::EqualsIgnoreCase(run.backend, "vllm");
  run.speculates =
      record.Number("accept_length") > 1 || record.Number("spec_decode_acceptance_length") > 1;
  ReadBenchArrivals(record, run);
  record.Required("completed");
  run.completed = record.Count("completed");
  run.failed = std::max(record.Count("failed"), record.Count("num_prompts") - run.completed);
  if (run.completed == 0) return run;
  ReadBenchLengths(record, sglang, run);
  ReadBenchTimes(record, run);
  return run;
}

}  // namespace goodputsim::scenarios
