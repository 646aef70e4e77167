// Reads what a load generator has measured of a service: the JSON or the printed table of
// `vllm bench serve` and of SGLang's bench_serving, a CSV table of their fields, and the profile
// export of AIPerf or GenAI-Perf.
//
//   ASSIGN_OR_RETURN(const ServingBenchmarks file, ParseServingBenchmarks(text, "result.json"));
//
// AIPerf's inter_token_latency is TPOT. The readers of SGLang's JSON and table, of GenAI-Perf and
// of AIPerf's `phases` were tried only on synthetic files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/records.pb.h"
#include "sim/serving/request_trace.h"

namespace goodputsim::scenarios {

inline constexpr int64_t kMaxBenchmarksInFile = 10'000;

// Of the requests that completed, whatever lengths were asked for.
struct MeasuredLengths {
  double mean = 0;
  std::optional<double> stddev = {};
};

struct ServingBenchmark {
  // With the client's clock, so a wait for a free client is not in it.
  double latency_s() const { return ttft_s + (output.mean - 1) * tpot_s; }

  std::string place;  // "results.jsonl:3".
  // Why its load cannot be repeated, as a clause with the remedy. If so, the figures may be unset.
  std::string obstacle = "";

  // As the file names them, if it does.
  std::string model = "";
  std::string accelerator = "";
  std::string backend = "";
  bool backend_is_default = false;  // The tool writes it for any server, unless told otherwise.
  bool speculates = false;

  double rate_per_s = 0;    // 0: each request is sent as soon as `concurrency` allows.
  int64_t concurrency = 0;  // 0: no limit.
  double burstiness = 1;    // The gaps' standard deviation over their mean.
  bool shares_prefixes = false;
  int64_t completed = 0;
  int64_t failed = 0;
  // Completed without any text. The tool counts a TTFT of 0 for each, but ttft_s leaves them out.
  int64_t empty_answers = 0;
  MeasuredLengths input = {};
  MeasuredLengths output = {};
  std::vector<sim::RecordedRequest> requests = {};  // Their lengths, if the file lists them.

  double duration_s = 0;
  double ttft_s = 0;
  double tpot_s = 0;  // The mean of each request's mean. 0 if answers have one token.
  double output_tokens_per_s = 0;
};

struct ServingBenchmarks {
  std::vector<ServingBenchmark> runs;  // Never empty.
  schema::RecordCounts records;
};

// Whether the text is meant as one of these files. It may still be refused.
bool IsServingBenchmark(absl::string_view text);

// `text` is decoded already, and `name` stands in messages.
absl::StatusOr<ServingBenchmarks> ParseServingBenchmarks(absl::string_view text,
                                                         const std::string& name);

}  // namespace goodputsim::scenarios
