// One run's fields. Each kind of file becomes such records, and each tool has one function that
// says what its fields mean.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// A path is keys with dots between. A field that is null or empty counts as absent. The first
// error is kept in status(), so that a reader need not check each field.
class BenchmarkRecord {
 public:
  // The lines of `fields` count from the one after `lines_before`.
  BenchmarkRecord(Node fields, std::string file, int lines_before = 0)
      : fields_(std::move(fields)), file_(std::move(file)), lines_before_(lines_before) {}

  const Node* Find(absl::string_view path) const;
  // Of a list, its first item. "" if absent.
  std::string Text(absl::string_view path) const;
  // From 0 to 1e15.
  std::optional<double> Number(absl::string_view path);
  double NumberIn(const Node& value, absl::string_view path);
  // A whole number of requests. 0 if absent.
  int64_t Count(absl::string_view path);
  double Required(absl::string_view path);

  // `at` may be null, for the record as a whole.
  void Refuse(const Node* at, absl::string_view message);
  const absl::Status& status() const { return status_; }
  std::string place() const { return PlaceOf(fields_); }

 private:
  std::string PlaceOf(const Node& node) const;

  Node fields_;
  std::string file_;
  int lines_before_;
  absl::Status status_;
};

// bench_serving_fields.cc: vLLM's, and SGLang's, which descend from them.
ServingBenchmark ReadBenchServingFields(BenchmarkRecord& record);

// aiperf_fields.cc
bool IsAiperfExport(const BenchmarkRecord& record);
ServingBenchmark ReadAiperfFields(BenchmarkRecord& record);

// printed_results.cc: the tables of vLLM and SGLang, under the names of their JSON.
bool HasPrintedResult(absl::string_view text);
absl::StatusOr<std::vector<BenchmarkRecord>> ReadPrintedResults(absl::string_view text,
                                                                const std::string& name,
                                                                RecordCounter& lines);

// An error once a file has more than kMaxBenchmarksInFile.
absl::Status CheckBenchmarkCount(size_t count, const std::string& name);

}  // namespace goodputsim::scenarios
