#include "scenarios/formats/job_traces/job_trace.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/job_traces/job_collector.h"
#include "scenarios/formats/job_traces/sacct_table.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using JobReader = absl::Status (*)(absl::string_view, JobCollector&);

// Room for a header and comments.
constexpr int64_t kMostJobTraceLines = kMaxFleetJobs + 1000;

// The readers of text name a place in the file, but no key.
absl::Status WithJobTraceKey(const absl::Status& status) {
  return KeyOf(status).empty() ? BadInput("job_trace.file", status.message()) : status;
}

bool HoldsJsonJobs(absl::string_view text) {
  text = Trim(text);
  if (absl::StartsWith(text, "[")) text = Trim(text.substr(1));
  return absl::StartsWith(text, "{") || text == "]";
}

// nullptr if the line is no header of a table.
absl::StatusOr<JobReader> ReaderOfJobHeader(absl::string_view line) {
  std::vector<std::string> names;
  for (const absl::string_view cell : absl::StrSplit(line, absl::ByAnyChar(",;\t|"))) {
    names.push_back(NormaliseName(cell));
  }
  const auto has = [&](absl::string_view start) {
    return std::ranges::any_of(names,
                               [&](const auto& name) { return absl::StartsWith(name, start); });
  };
  if (has("cpu_milli") || has("gpu_milli")) {
    return BadInput("", "this is Alibaba's trace of 2023, which lists pods with fractions of a ",
                    "GPU and does not say which make up a job. Write the jobs as a table with ",
                    "submit, runtime and accelerators.");
  }
  const bool has_runtime = has("runtime");
  if ((has("gpu_num") || has("num_gpu")) && has("submi") && !has_runtime) {
    return ReadPublishedJobTable;
  }
  if (IsSacctHeader(line)) return ReadSacctJobs;
  const bool has_size = has("nodes") || has("accelerators") || has("gpus");
  const int own = (has("submit") ? 1 : 0) + (has_runtime ? 1 : 0) + (has_size ? 1 : 0);
  return own >= 2 ? ReadOwnJobTable : nullptr;
}

absl::StatusOr<JobReader> RecogniseJobFormat(absl::string_view text, const std::string& name) {
  if (HoldsJsonJobs(text)) return ReadPhillyJobs;
  constexpr size_t kHeaderWithinBytes = 1 << 18;
  // Whole lines only, so that a reader finds the header that is found here.
  text = text.substr(
      0, text.size() > kHeaderWithinBytes ? text.rfind('\n', kHeaderWithinBytes) + 1 : text.size());
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (absl::StartsWith(Trim(line), "; ")) continue;  // A comment of SWF.
    if (IsSwfLine(line)) return ReadSwfJobs;
    absl::StatusOr<JobReader> reader = ReaderOfJobHeader(line);
    if (!reader.ok()) return BadInput("", name, ":", number, ": ", reader.status().message());
    if (*reader != nullptr) return reader;
  }
  return BadInput(
      "", name, ":1: this is not a job trace. Give a table whose header has submit, ",
      "runtime and nodes or accelerators, the output of sacct -P with its header, or a ",
      "trace of SWF, Helios, Acme, Philly or ITP.");
}

absl::StatusOr<JobTraceFile> CollectJobs(absl::string_view text, const std::string& name,
                                         const schema::JobTrace& trace, int accelerators_per_node) {
  ASSIGN_OR_RETURN(const JobReader read, RecogniseJobFormat(text, name));
  if (trace.has_processors_per_node() && read != ReadSwfJobs) {
    return BadInput("job_trace.processors_per_node", "only SWF counts processors, and ", name,
                    " is in another format. Remove the key.");
  }
  const bool is_json = read == ReadPhillyJobs;
  if (const int64_t lines = std::ranges::count(text, '\n');
      !is_json && lines > kMostJobTraceLines) {
    return BadInput("", name, ": the file has ", FormatCount(lines), " lines, and the limit is ",
                    FormatCount(kMaxFleetJobs), " jobs. Keep its start, as head -n ", kMaxFleetJobs,
                    " does.");
  }
  const char* unit = is_json ? "record" : read == ReadSwfJobs ? "line" : "row";
  JobCollector collector(name, unit, trace, accelerators_per_node);
  RETURN_IF_ERROR(read(text, collector));
  ASSIGN_OR_RETURN(JobTraceFile file, std::move(collector).Finish());
  file.is_recorded = read != ReadOwnJobTable;
  return file;
}

}  // namespace

absl::StatusOr<JobTraceFile> ReadJobTrace(const schema::JobTrace& trace,
                                          int accelerators_per_node) {
  const absl::StatusOr<std::string> text = ReadTextFile(trace.file());
  if (!text.ok()) return WithJobTraceKey(text.status());
  return ParseJobTrace(*text, NameOfFile(trace.file()), trace, accelerators_per_node);
}

absl::StatusOr<JobTraceFile> ParseJobTrace(absl::string_view text, const std::string& name,
                                           const schema::JobTrace& trace,
                                           int accelerators_per_node) {
  absl::StatusOr<JobTraceFile> file = CollectJobs(text, name, trace, accelerators_per_node);
  if (!file.ok()) return WithJobTraceKey(file.status());
  return file;
}

}  // namespace goodputsim::scenarios
