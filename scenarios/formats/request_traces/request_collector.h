// Collects the requests that a format's reader finds, then selects, sorts and scales them.
//
// A new format is one reader, declared at the end of this file and recognised in request_trace.cc.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/request_traces/request_trace.h"

namespace goodputsim::scenarios {

struct RawRequest {
  int64_t time_us = 0;       // An offset, or since 1970.
  int32_t input_tokens = 0;  // May be 0, like the output.
  int32_t output_tokens = 0;
  absl::string_view model = {};
  absl::Span<const int32_t> pieces = {};
};

// Errors give cause and remedy but no place.
absl::StatusOr<int32_t> AsTokenCount(int64_t count);

class RequestCollector {
 public:
  // `unit` is what the file consists of. The load must outlive the collector.
  RequestCollector(const std::string& name, absl::string_view unit, const schema::Load& load)
      : load_(&load), counter_(name, unit) {}

  const std::string& name() const { return counter_.counts().file(); }
  Warnings& warnings() { return file_.warnings; }
  void Reserve(int64_t requests) { file_.trace.requests.reserve(requests); }

  // Each record of the file goes to one of these.
  void Add(const RawRequest& request);
  void PassOver(absl::string_view reason, int64_t count) { counter_.Skip(reason, count); }

  // `kind` is "columns" or "keys".
  void WarnOfUnread(absl::string_view kind, const std::vector<std::string>& names);

  absl::StatusOr<RequestTraceFile> Finish() &&;

 private:
  bool Selects(absl::string_view model);
  absl::Status CheckModels();
  void CountFromFirstArrival();
  void CutToLength();

  const schema::Load* load_;
  RecordCounter counter_;
  // Whether load.trace_model takes each model that the file names.
  std::map<std::string, bool, std::less<>> models_;
  RequestTraceFile file_;  // Arrivals are in microseconds until Finish.
};

inline bool IsCommentLine(absl::string_view trimmed) {
  return absl::StartsWith(trimmed, "#") || absl::StartsWith(trimmed, "//");
}

absl::Status ReadRequestTable(absl::string_view text, RequestCollector& collector);
absl::Status ReadMooncakeRequests(absl::string_view text, RequestCollector& collector);
// A shortcut past ReadRequestTable. False if any line is not as Azure publishes it, and the
// collector is then of no further use.
bool ReadUntouchedAzureRequests(absl::string_view text, int64_t lines, RequestCollector& collector);

}  // namespace goodputsim::scenarios
