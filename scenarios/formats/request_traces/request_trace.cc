#include "scenarios/formats/request_traces/request_trace.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/request_traces/request_collector.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// The readers of text name a place in the file, but no key.
absl::Status WithTraceKey(const absl::Status& status) {
  return KeyOf(status).empty() ? BadInput("serving.load.trace", status.message()) : status;
}

bool HoldsJsonRequests(absl::string_view text) {
  text = Trim(text);
  while (IsCommentLine(text)) text = Trim(text.substr(std::min(text.find('\n'), text.size())));
  if (absl::StartsWith(text, "[")) text = Trim(text.substr(1));
  return absl::StartsWith(text, "{");
}

absl::StatusOr<RequestTraceFile> CollectRequests(absl::string_view text, const std::string& name,
                                                 const schema::Load& load) {
  const int64_t lines = std::ranges::count(text, '\n');
  if (lines > sim::kMostRequests + 1) {
    return BadInput("", name, ": the file has ", FormatCount(lines), " lines, and the limit is ",
                    FormatCount(sim::kMostRequests), " requests. Keep its start, as head -n ",
                    sim::kMostRequests, " does.");
  }
  const bool json = HoldsJsonRequests(text);
  RequestCollector collector(name, json ? "record" : "row", load);
  if (json) {
    RETURN_IF_ERROR(ReadMooncakeRequests(text, collector));
  } else if (!ReadUntouchedAzureRequests(text, lines, collector)) {
    collector = RequestCollector(name, "row", load);
    RETURN_IF_ERROR(ReadRequestTable(text, collector));
  }
  return std::move(collector).Finish();
}

}  // namespace

absl::StatusOr<RequestTraceFile> ReadRequestTrace(const schema::Load& load) {
  const std::string name = NameOfFile(load.trace());
  if (const int64_t size = Files().SizeOf(load.trace()); size > kMaxRequestTraceBytes) {
    return BadInput("serving.load.trace", name, ": the file has ", FormatBinaryBytes(size),
                    ", and the limit is ", FormatBinaryBytes(kMaxRequestTraceBytes),
                    ". Keep its start, as head -n 1000000 does.");
  }
  const absl::StatusOr<std::string> text = ReadTextFile(load.trace(), kMaxRequestTraceBytes);
  if (!text.ok()) return WithTraceKey(text.status());
  return ParseRequestTrace(*text, name, load);
}

absl::StatusOr<RequestTraceFile> ParseRequestTrace(absl::string_view text, const std::string& name,
                                                   const schema::Load& load) {
  absl::StatusOr<RequestTraceFile> file = CollectRequests(text, name, load);
  if (!file.ok()) return WithTraceKey(file.status());
  return file;
}

}  // namespace goodputsim::scenarios
