// The profile export of AIPerf, and of GenAI-Perf before it. Each metric has its unit:
//
//   "inter_token_latency": {"unit": "ms", "avg": 18.6, "std": 0.7}
//
// That one is each request's time after its first token over its further tokens, so it is our TPOT.
#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/match.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/serving_benchmarks/benchmark_record.h"

namespace goodputsim::scenarios {
namespace {

// 0 if absent.
double MetricSeconds(BenchmarkRecord& record, const std::string& metric) {
  const std::optional<double> mean = record.Number(metric + ".avg");
  if (!mean) return 0;
  const std::string unit = record.Text(metric + ".unit");
  const absl::StatusOr<double> unit_s = ParseQuantity("1 " + unit, schema::TIME);
  if (unit_s.ok()) return *mean * *unit_s;
  record.Refuse(record.Find(metric), absl::StrCat(metric, ".unit: ", Excerpt(unit),
                                                  " is no unit of time. Use one such as ms."));
  return 0;
}

double MetricPerSecond(BenchmarkRecord& record, const std::string& metric) {
  const double mean = record.Required(metric + ".avg");
  const std::string unit = NormaliseName(record.Text(metric + ".unit"));
  if (!unit.ends_with("_sec") && !unit.ends_with("_s")) {
    record.Refuse(record.Find(metric),
                  absl::StrCat(metric, ".unit: it must be for a second, such as tokens/sec."));
  }
  return mean;
}

// The first of these settings that the file has. Versions keep them in different places.
std::string SettingPath(const BenchmarkRecord& record, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    std::string whole = absl::StrCat("input_config.", path);
    if (record.Find(whole) != nullptr) return whole;
  }
  return absl::StrCat("input_config.", *paths.begin());
}

// `shape` is that of gamma gaps.
void SetArrivalPattern(const std::string& pattern, double shape, ServingBenchmark& run) {
  if (pattern == "constant") {
    run.burstiness = 0;
  } else if (pattern == "gamma" && shape > 0) {
    run.burstiness = 1 / std::sqrt(shape);
  } else if (!pattern.empty() && pattern != "poisson" && !pattern.starts_with("concurrency")) {
    run.obstacle = absl::StrCat("its requests came by the pattern ", Excerpt(pattern),
                                ". Measure at a rate or a concurrency");
  }
}

void ReadProfilingPhase(BenchmarkRecord& record, const Node& phases, ServingBenchmark& run) {
  int measured = 0;
  for (const Node& phase : phases.children) {
    const auto word = [&](const char* key) {
      return phase.Find(key) != nullptr ? NormaliseName(phase.Find(key)->text) : "";
    };
    const auto number = [&](const char* key) {
      const Node* value = phase.Find(key);
      return value != nullptr && !value->is_null() ? record.NumberIn(*value, key) : 0;
    };
    if (word("name") == "warmup" || word("kind") == "warmup") continue;
    ++measured;
    run.concurrency = std::llround(number("concurrency"));
    run.rate_per_s = number("rate");
    const double shape = number("smoothness");
    SetArrivalPattern(word("type"), shape > 0 ? shape : 1, run);
  }
  if (measured > 1) run.obstacle = "it sums up several phases. Measure one load at a time";
}

void ReadAiperfArrivals(BenchmarkRecord& record, ServingBenchmark& run) {
  if (const Node* phases = record.Find("input_config.phases")) {
    ReadProfilingPhase(record, *phases, run);
  } else {
    run.concurrency = record.Count(SettingPath(
        record, {"loadgen.concurrency", "perf_analyzer.stimulus.concurrency", "concurrency"}));
    const std::string rate = SettingPath(
        record, {"loadgen.request_rate", "perf_analyzer.stimulus.request_rate", "request_rate"});
    run.rate_per_s = record.Number(rate).value_or(0);
    const std::string pattern =
        record.Text(SettingPath(record, {"loadgen.arrival_pattern", "loadgen.request_rate_mode"}));
    // GenAI-Perf spaces its requests evenly.
    SetArrivalPattern(absl::StrContains(rate, "loadgen") ? NormaliseName(pattern) : "constant",
                      record.Number("input_config.loadgen.arrival_smoothness").value_or(1), run);
  }
  if (record.Text("input_config.input.fixed_schedule") == "true")
    SetArrivalPattern("fixed_schedule", 1, run);
  if (run.concurrency > 0 || run.rate_per_s > 0 || !run.obstacle.empty()) return;
  // The default of one client is not written.
  const double in_flight = run.latency_s() * static_cast<double>(run.completed) / run.duration_s;
  if (std::abs(in_flight - 1) < 0.1) {
    run.concurrency = 1;
  } else {
    run.obstacle = "its input_config has no concurrency and no request rate. Give the whole export";
  }
}

// Telemetry may cover other machines too, so only a name that all GPUs share counts.
std::string MonitoredAccelerator(const BenchmarkRecord& record) {
  const Node* endpoints = record.Find("telemetry_data.endpoints");
  if (endpoints == nullptr) return "";
  std::string shared;
  for (const Node& endpoint : endpoints->children) {
    const Node* gpus = endpoint.Find("gpus");
    if (gpus == nullptr) continue;
    for (const Node& gpu : gpus->children) {
      const Node* name = gpu.Find("gpu_name");
      if (name == nullptr || (!shared.empty() && shared != name->text)) return "";
      shared = name->text;
    }
  }
  return shared;
}

}  // namespace

bool IsAiperfExport(const BenchmarkRecord& record) {
  return record.Find("input_config") != nullptr || record.Find("request_throughput.avg") != nullptr;
}

ServingBenchmark ReadAiperfFields(BenchmarkRecord& record) {
  ServingBenchmark run = {.place = record.place()};
  run.model = record.Text(SettingPath(record, {"endpoint.model_names", "model_names", "model"}));
  run.accelerator = MonitoredAccelerator(record);
  run.failed = record.Count("error_request_count.avg");
  if (run.failed > 0 && record.Find("request_count") == nullptr) return run;
  const std::string count = record.Find("request_count") == nullptr &&
                                    record.Find("input_config.request_count") != nullptr
                                ? "input_config.request_count"
                                : "request_count.avg";
  record.Required(count);
  run.completed = record.Count(count);
  if (run.completed == 0) return run;
  run.input = {record.Required("input_sequence_length.avg"),
               record.Number("input_sequence_length.std")};
  run.output = {record.Required("output_sequence_length.avg"),
                record.Number("output_sequence_length.std")};
  run.shares_prefixes =
      record.Number(SettingPath(record, {"input.prompt.prefix_prompt.pool_size",
                                         "input.prefix_prompt.num", "num_prefix_prompts"})) > 0 ||
      record.Number("input_config.input.conversation.turn.mean") > 1;
  run.duration_s =
      static_cast<double>(run.completed) / MetricPerSecond(record, "request_throughput");
  run.output_tokens_per_s = MetricPerSecond(record, "output_token_throughput");
  run.ttft_s = MetricSeconds(record, "time_to_first_token");
  run.tpot_s = MetricSeconds(record, "inter_token_latency");
  ReadAiperfArrivals(record, run);
  if (record.Text("was_cancelled") == "true") run.obstacle = "it was cancelled. Let it finish";
  return run;
}

}  // namespace goodputsim::scenarios
