// What vLLM's and SGLang's benchmarks print. Other output may stand before any line, and between.
//
//   Traffic request rate: 4.0
//   ============ Serving Benchmark Result ============
//   Successful requests:                     100
//   Mean TTFT (ms):                          64.00
//   ==================================================
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/serving_benchmarks/benchmark_record.h"

namespace goodputsim::scenarios {
namespace {

constexpr absl::string_view kResultTitle = "serving benchmark result";

struct PrintedLabel {
  absl::string_view words;  // In lower case.
  const char* field;
  bool above = false;  // vLLM prints it when the run starts.
};

constexpr PrintedLabel kPrintedLabels[] = {
    {"traffic request rate:", "request_rate", true},
    {"traffic ramp-up strategy:", "ramp_up_strategy", true},
    {"burstiness factor:", "burstiness", true},
    {"maximum request concurrency:", "max_concurrency", true},
    {"max request concurrency:", "max_concurrency"},
    {"max reqeuest concurrency:", "max_concurrency"},  // As SGLang long spelled it.
    {"request rate configured (rps):", "configured_rate"},
    {"backend:", "backend"},
    {"successful requests:", "completed"},
    {"failed requests:", "failed"},
    {"benchmark duration (s):", "duration"},
    {"total input tokens:", "total_input_tokens"},
    {"total generated tokens:", "total_output_tokens"},
    {"total generated tokens (retokenized):", "total_output_tokens_retokenized"},
    {"peak output token throughput (tok/s):", "max_output_tokens_per_s"},
    {"output token throughput (tok/s):", "output_throughput"},
    {"accept length:", "accept_length"},
    {"acceptance length:", "accept_length"},
    {"mean e2e latency (ms):", "mean_e2e_latency_ms"},
    {"mean ttft (ms):", "mean_ttft_ms"},
    {"mean tpot (ms):", "mean_tpot_ms"}};

// In lower case, with one space for each run of white space, and none before a colon.
std::string PlainLine(absl::string_view line) {
  std::string plain = absl::AsciiStrToLower(line);
  std::ranges::replace(plain, '\t', ' ');
  absl::RemoveExtraAsciiWhitespace(&plain);
  return absl::StrReplaceAll(plain, {{" :", ":"}});
}

class PrintedResultReader {
 public:
  PrintedResultReader(const std::string& name, RecordCounter& lines) : name_(name), lines_(lines) {}

  void ReadLine(absl::string_view line) {
    ++line_;
    const std::string plain = PlainLine(line);
    if (absl::StrContains(plain, kResultTitle)) {
      EndTable();
      fields_.line = line_;
      lines_.Read();
    } else if (absl::StrContains(line, "Namespace(")) {
      ReadArguments(line);
    } else if (!ReadFigure(plain)) {
      if (absl::StrContains(plain, std::string(30, '=')) && Has("mean_ttft_ms")) EndTable();
      lines_.Skip("of other output");
    }
  }

  void EndTable() {
    if (!in_table()) return;
    if (!Has("request_rate") && Has("configured_rate"))
      Set("request_rate", fields_.Find("configured_rate")->text);
    // The versions of vLLM that print these also print any rate but an endless one.
    if (!Has("request_rate") && (Has("max_output_tokens_per_s") || Has("failed")))
      Set("request_rate", "inf");
    records_.emplace_back(std::exchange(fields_, Node::Of(Node::Kind::kMap)), name_);
  }

  std::vector<BenchmarkRecord>& records() { return records_; }

 private:
  bool in_table() const { return fields_.line > 0; }
  bool Has(const char* field) const { return fields_.Find(field) != nullptr; }

  void Set(const char* field, std::string value) {
    std::erase_if(fields_.children, [&](const Node& member) { return member.key == field; });
    fields_.Add(field, Node::Of(Node::Kind::kString, std::move(value))).line = line_;
  }

  bool ReadFigure(absl::string_view plain) {
    const auto* label = std::ranges::find_if(kPrintedLabels, [&](const PrintedLabel& each) {
      return absl::StrContains(plain, each.words);
    });
    if (label == std::end(kPrintedLabels)) return false;
    // The next run has begun, though this table had no last line.
    if (label->above && Has("mean_ttft_ms")) EndTable();
    if (!label->above && (!in_table() || Has(label->field))) return false;
    const absl::string_view value =
        Trim(plain.substr(plain.find(label->words) + label->words.size()));
    // A colour may end, or a remark follow.
    Set(label->field, std::string(value.substr(0, std::min(value.find('\x1b'), value.find(" (")))));
    lines_.Read();
    return true;
  }

  // Both tools begin with "Namespace(backend='vllm', model='my/model', ...)".
  void ReadArguments(absl::string_view line) {
    EndTable();
    fields_.children.clear();
    for (const absl::string_view argument : absl::StrSplit(line, absl::ByAnyChar(" ,()"))) {
      const std::pair<absl::string_view, absl::string_view> pair = absl::StrSplit(argument, '=');
      for (const char* field :
           {"model", "dataset_name", "random_prefix_len", "random_range_ratio"}) {
        if (pair.first == field && pair.second != "None" && !absl::StartsWith(pair.second, "{"))
          Set(field, absl::StrReplaceAll(pair.second, {{"'", ""}}));
      }
    }
    // It counts for only some data sets.
    if (!Has("dataset_name") || !fields_.Find("dataset_name")->text.starts_with("random"))
      Set("random_prefix_len", "");
    lines_.Read();
  }

  const std::string& name_;
  RecordCounter& lines_;
  int line_ = 0;
  Node fields_ = Node::Of(Node::Kind::kMap);
  std::vector<BenchmarkRecord> records_;
};

}  // namespace

bool HasPrintedResult(absl::string_view text) {
  return absl::StrContains(text, "Serving Benchmark Result") ||
         absl::StrContains(text, "SERVING BENCHMARK RESULT") ||
         absl::StrContains(text, kResultTitle);
}

absl::StatusOr<std::vector<BenchmarkRecord>> ReadPrintedResults(absl::string_view text,
                                                                const std::string& name,
                                                                RecordCounter& lines) {
  PrintedResultReader reader(name, lines);
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    reader.ReadLine(line);
    RETURN_IF_ERROR(CheckBenchmarkCount(reader.records().size(), name));
  }
  reader.EndTable();
  return std::move(reader.records());
}

}  // namespace goodputsim::scenarios
