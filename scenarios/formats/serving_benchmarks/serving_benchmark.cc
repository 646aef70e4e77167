#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/serving_benchmarks/benchmark_record.h"

namespace goodputsim::scenarios {
namespace {

using BenchmarkRecords = std::vector<BenchmarkRecord>;

bool IsRemarkOrEmpty(absl::string_view line) {
  line = Trim(line);
  return line.empty() || line[0] == '#' || absl::StartsWith(line, "//");
}

// The first line that holds anything.
absl::string_view FirstLineOf(absl::string_view text) {
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!IsRemarkOrEmpty(line)) return Trim(line);
  }
  return "";
}

absl::StatusOr<BenchmarkRecords> ReadJsonLines(absl::string_view text, const std::string& name,
                                               RecordCounter& lines) {
  BenchmarkRecords records;
  int before = -1;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    ++before;
    if (IsRemarkOrEmpty(line)) {
      lines.Skip("of remarks or nothing");
      continue;
    }
    absl::StatusOr<Node> fields = ParseJson(line, "");
    if (!fields.ok()) {
      return BadInput("", name, ":", before + 1, absl::StripPrefix(fields.status().message(), ":1"),
                      " Each run is on a line of its own.");
    }
    records.emplace_back(*std::move(fields), name, before);
    RETURN_IF_ERROR(CheckBenchmarkCount(records.size(), name));
    lines.Read();
  }
  return records;
}

// One run, or a list of them.
absl::StatusOr<BenchmarkRecords> ReadJsonDocument(absl::string_view text, const std::string& name,
                                                  RecordCounter& runs) {
  ASSIGN_OR_RETURN(Node document, ParseJson(text, name));
  BenchmarkRecords records;
  if (document.is_list()) {
    RETURN_IF_ERROR(CheckBenchmarkCount(document.children.size(), name));
    for (Node& fields : document.children) records.emplace_back(std::move(fields), name);
  } else {
    records.emplace_back(std::move(document), name);
  }
  runs.Read(std::ssize(records));
  return records;
}

absl::StatusOr<BenchmarkRecords> ReadResultRows(absl::string_view text, const std::string& name,
                                                RecordCounter& lines) {
  const absl::StatusOr<Table> table = Table::Parse(text, name, {"mean_ttft_ms"});
  if (!table.ok() && absl::StrContains(table.status().message(), "A table starts with"))
    return BenchmarkRecords();
  RETURN_IF_ERROR(table.status());
  RETURN_IF_ERROR(CheckBenchmarkCount(table->rows(), name));
  BenchmarkRecords records;
  for (size_t row = 0; row < table->rows(); ++row) {
    Node fields = Node::Of(Node::Kind::kMap);
    fields.line = table->line(row);
    for (size_t column = 0; column < table->columns().size(); ++column) {
      if (table->columns()[column].empty()) continue;
      // Only the table knows its decimal mark.
      const absl::StatusOr<double> number = table->Number(row, column);
      std::string cell = number.ok() ? WriteNumber(*number) : std::string(table->cell(row, column));
      fields.Add(table->columns()[column], Node::Of(Node::Kind::kString, std::move(cell))).line =
          fields.line;
    }
    records.emplace_back(std::move(fields), name);
  }
  lines.Read(std::ssize(records));
  lines.Skip("of headings, remarks or nothing",
             std::ranges::count(absl::StripSuffix(text, "\n"), '\n') + 1 - std::ssize(records));
  return records;
}

absl::StatusOr<BenchmarkRecords> ReadBenchmarkRecords(absl::string_view text,
                                                      const std::string& name,
                                                      RecordCounter& counter) {
  if (HasPrintedResult(text)) return ReadPrintedResults(text, name, counter);
  const absl::string_view first = FirstLineOf(text);
  if (!absl::StartsWith(first, "{") && !absl::StartsWith(first, "["))
    return ReadResultRows(text, name, counter);
  if (first.front() == '{' && first.back() == '}') return ReadJsonLines(text, name, counter);
  counter = RecordCounter(name, "run");
  return ReadJsonDocument(text, name, counter);
}

// What holds for the runs of every tool.
void CheckBenchmark(BenchmarkRecord& record, ServingBenchmark& run) {
  constexpr double kLongestSeconds = 1e7;
  constexpr double kShortestSeconds = 1e-6;
  constexpr double kMostBurstiness = 30;
  if (run.completed == 0) {
    run.obstacle = "no request completed. Check the server's log";
  } else if (run.input.mean < 1 || run.output.mean < 1) {
    run.obstacle = "its requests had under one token on average. Measure with --ignore-eos";
  } else if (std::max(run.input.mean, run.output.mean) > sim::kMostRequestTokens ||
             !(run.duration_s > kShortestSeconds && run.duration_s < kLongestSeconds) ||
             run.output_tokens_per_s == 0 || std::max(run.ttft_s, run.tpot_s) > run.duration_s) {
    record.Refuse(nullptr,
                  "the lengths, latencies and duration of this run cannot all be true. Give them "
                  "as the tool wrote them.");
  } else if (run.ttft_s < kShortestSeconds ||
             (run.tpot_s < kShortestSeconds && run.output.mean >= 2)) {
    run.obstacle = "it has no times of single tokens. Measure with streaming";
  } else if (run.rate_per_s > 0 && run.burstiness > kMostBurstiness) {
    run.obstacle = "it is burstier than a simulated load can be. Measure with Poisson arrivals";
  }
}

}  // namespace

bool IsServingBenchmark(absl::string_view text) {
  constexpr size_t kHeadBytes = 1 << 16;
  const std::string head = NormaliseName(text.substr(0, kHeadBytes));
  const auto signs = {"mean_ttft", "request_throughput", "total_output_tokens",
                      "time_to_first_token", "error_request_count"};
  return std::ranges::any_of(signs,
                             [&](const char* sign) { return absl::StrContains(head, sign); }) ||
         HasPrintedResult(text);
}

absl::StatusOr<ServingBenchmarks> ParseServingBenchmarks(absl::string_view text,
                                                         const std::string& name) {
  RecordCounter counter(name, "line");
  ASSIGN_OR_RETURN(BenchmarkRecords records, ReadBenchmarkRecords(text, name, counter));
  if (records.empty()) {
    return BadInput("", name, ": it holds no run. Give the JSON of vLLM's or SGLang's benchmark, ",
                    "its printed table from the line \"Serving Benchmark Result\" on, or the ",
                    "profile_export JSON of AIPerf or GenAI-Perf.");
  }
  ServingBenchmarks file = {.runs = {}, .records = counter.counts()};
  for (BenchmarkRecord& record : records) {
    file.runs.push_back(IsAiperfExport(record) ? ReadAiperfFields(record)
                                               : ReadBenchServingFields(record));
    CheckBenchmark(record, file.runs.back());
    RETURN_IF_ERROR(record.status());
  }
  return file;
}

}  // namespace goodputsim::scenarios
