// Reads the requests that a service has recorded. The format is told from the text.
//
//   ASSIGN_OR_RETURN(const RequestTraceFile file, ReadRequestTrace(serving.load()));
//
//   format    time                      tokens                           also
//   our own   arrival or time           input_tokens, output_tokens      model
//   Azure     TIMESTAMP, a date         ContextTokens, GeneratedTokens
//   BurstGPT  Timestamp, in seconds     Request tokens, Response tokens  Model
//   Mooncake  timestamp, in ms          input_length, output_length      hash_ids
//
// Rows are sorted by time, and ties keep the file's order. A request without input or without
// output has failed, and is skipped. A file may have 2 GiB and 30 million lines.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/load.pb.h"
#include "scenarios/schema/records.pb.h"
#include "sim/base/status.h"
#include "sim/serving/request_trace.h"

namespace goodputsim::scenarios {

// More than for other files, since a week of Azure's conversations takes 1.1 GB.
inline constexpr int64_t kMaxRequestTraceBytes = int64_t{2} << 30;

struct RequestTraceFile {
  sim::RequestTrace trace;  // Never empty.
  schema::RecordCounts counts;
  Warnings warnings;
};

// Reads load.trace, and applies trace_model, speedup, requests and duration in that order. An error
// carries the key at fault, and names its place in the file.
absl::StatusOr<RequestTraceFile> ReadRequestTrace(const schema::Load& load);

// `text` is decoded already, and `name` stands in messages.
absl::StatusOr<RequestTraceFile> ParseRequestTrace(absl::string_view text, const std::string& name,
                                                   const schema::Load& load);

}  // namespace goodputsim::scenarios
