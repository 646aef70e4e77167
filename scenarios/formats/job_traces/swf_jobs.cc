// The Standard Workload Format of the Parallel Workloads Archive: 18 numbers for each job, with -1
// for what is unknown, under comments such as "; MaxProcs: 128".
//
// A job gets the share of a node's accelerators that it had of its processors, rounded up. One that
// is listed in parts counts once, and none waits for another.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/job_traces/job_collector.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kSwfFields = 18;
using SwfFields = std::array<absl::string_view, kSwfFields>;

// Returns how many the line has, which may be more than are kept.
size_t SplitSwfLine(absl::string_view line, SwfFields& fields) {
  size_t count = 0;
  const auto is_gap = [](char letter) { return letter == ' ' || letter == '\t'; };
  for (const auto* at = line.begin(); at != line.end();) {
    const auto* end = std::find_if(at, line.end(), is_gap);
    if (end != at && count++ < kSwfFields) fields[count - 1] = absl::string_view(at, end - at);
    at = std::find_if_not(end, line.end(), is_gap);
  }
  return count;
}

struct SwfRecord {
  int line = 0;
  absl::string_view number = {};
  absl::string_view group = {};
  double submit_s = 0;
  double runtime_s = 0;
  double allocated = 0;
  double requested = 0;
  double limit_s = 0;
  double status = 0;
  double preceding_job = 0;

  // One run of a job that was stopped and went on.
  bool is_part() const { return status >= 2 && status <= 4; }
  bool was_cancelled() const { return status == 5; }
};

class SwfReader {
 public:
  explicit SwfReader(JobCollector& collector) : collector_(collector) {}

  absl::Status Read(absl::string_view text) {
    int line = 0;
    for (absl::string_view row : absl::StrSplit(text, '\n')) {
      ++line;
      row = Trim(row);
      if (row.empty()) continue;
      if (row[0] == ';' || row[0] == '#' ||
          (records_.empty() && !absl::ascii_isdigit(row[0]) && !IsSwfLine(row))) {
        ReadComment(row);
      } else {
        RETURN_IF_ERROR(ReadRecord(row, line));
      }
    }
    JoinParts();
    return HandOver();
  }

 private:
  void ReadComment(absl::string_view row) {
    collector_.Skip(kRowsOfNoJob);
    const size_t colon = row.find(':');
    if (colon == row.npos) return;
    const std::string label = NormaliseName(row.substr(0, colon));
    if (label != "maxnodes" && label != "maxprocs") return;
    const int64_t count = ParseInteger(LeadingNumber(Trim(row.substr(colon + 1)))).value_or(0);
    if (count > 0 && count <= kLargestJobSize) (label == "maxnodes" ? nodes_ : processors_) = count;
  }

  absl::Status ReadRecord(absl::string_view row, int line) {
    SwfFields fields;
    if (const size_t count = SplitSwfLine(row, fields); count != kSwfFields) {
      return collector_.Error(line, "this line has ", count, " fields, but a job in SWF has 18. ",
                              "Write -1 for what is unknown, and ; before a comment.");
    }
    SwfRecord record = {.line = line, .number = fields[0]};
    if (!absl::StartsWith(fields[12], "-")) record.group = fields[12];
    const std::tuple<int, double*, double> numbers[] = {
        {2, &record.submit_s, kLongestJobSeconds}, {4, &record.runtime_s, kLongestJobSeconds},
        {5, &record.allocated, kLargestJobSize},   {8, &record.requested, kLargestJobSize},
        {9, &record.limit_s, kLongestJobSeconds},  {11, &record.status, kLargestJobSize},
        {17, &record.preceding_job, HUGE_VAL}};
    for (const auto& [field, value, most] : numbers) {
      const absl::string_view text = fields[field - 1];
      if (absl::SimpleAtod(text, value) && *value >= -1 && *value <= most) continue;
      return collector_.Error(line, "field ", field, ": ", Excerpt(text),
                              " is no number, or is out of range. Give seconds up to 3e9, a count ",
                              "up to 1e9, or -1.");
    }
    records_.push_back(record);
    return absl::OkStatus();
  }

  // A log may list a job whole, in parts, or both ways.
  void JoinParts() {
    if (std::ranges::none_of(records_, &SwfRecord::is_part)) return;
    absl::flat_hash_map<absl::string_view, SwfRecord*> jobs;
    for (SwfRecord& record : records_) {
      if (!record.is_part()) jobs.try_emplace(record.number, &record);
    }
    for (SwfRecord& record : records_) {
      if (!record.is_part()) continue;
      const auto [job, is_first] = jobs.try_emplace(record.number, &record);
      if (is_first) continue;
      SwfRecord& first = *job->second;
      if (first.is_part() && record.runtime_s >= 0) {
        first.runtime_s = std::max(first.runtime_s, 0.0) + record.runtime_s;
      }
      record.line = 0;
    }
    const size_t parts = std::erase_if(records_, [](const auto& each) { return each.line == 0; });
    collector_.Skip("parts of a job that is read whole", static_cast<int64_t>(parts));
  }

  // Sets processors_ and nodes_ to counts that match, and says so.
  void ChooseProcessorsPerNode() {
    const char* origin = "as its header says";
    if (collector_.settings().has_processors_per_node()) {
      processors_ = collector_.settings().processors_per_node();
      nodes_ = 1;
      return;
    }
    if (nodes_ == 0) {
      processors_ = collector_.accelerators_per_node();
      nodes_ = 1;
      origin = "one for each accelerator";
    } else if (processors_ == 0) {
      processors_ = nodes_;
    }
    collector_.Warn("the processors of a node are taken to be ",
                    WriteNumber(RoundToDigits(static_cast<double>(processors_) / nodes_, 4)), ", ",
                    origin, ". job_trace.processors_per_node sets another number.");
  }

  absl::Status HandOver() {
    collector_.WarnOfUntriedFormat("SWF");
    ChooseProcessorsPerNode();
    collector_.Reserve(records_.size());
    int64_t dependent = 0;
    for (const SwfRecord& record : records_) {
      const double processors = record.allocated > 0 ? record.allocated : record.requested;
      if (record.was_cancelled() &&
          (record.runtime_s < 0 || (record.runtime_s == 0 && record.allocated <= 0))) {
        collector_.Skip(kJobsNeverStarted);
      } else if (record.runtime_s < 0) {
        collector_.SkipWithoutRuntime();
      } else if (processors <= 0 || record.submit_s < 0) {
        collector_.Skip(processors <= 0 ? "without processors" : "without a submit time");
      } else {
        dependent += record.preceding_job > 0 ? 1 : 0;
        RETURN_IF_ERROR(Add(record, processors));
      }
    }
    collector_.WarnOfJobs(dependent, "a preceding job. They do not wait for it.");
    return absl::OkStatus();
  }

  // A job gets the share of a node's accelerators that it had of its processors.
  absl::Status Add(const SwfRecord& record, double processors) {
    const double accelerators = std::ceil(processors * collector_.accelerators_per_node() *
                                          static_cast<double>(nodes_) / processors_);
    return collector_.Add({.line = record.line,
                           .name = std::string(record.number),
                           .submit_us = std::llround(record.submit_s * 1e6),
                           .runtime_us = std::llround(record.runtime_s * 1e6),
                           .limit_us = std::llround(record.limit_s * 1e6),
                           .accelerators = std::llround(std::clamp(accelerators, 1.0, 1e15)),
                           .group = record.group});
  }

  JobCollector& collector_;
  int64_t nodes_ = 0;  // Of the machine, like the processors. 0: the header does not say.
  int64_t processors_ = 0;
  std::vector<SwfRecord> records_;
};

}  // namespace

bool IsSwfLine(absl::string_view line) {
  SwfFields fields;
  const size_t count = std::min(SplitSwfLine(line, fields), kSwfFields);
  return count >= 9 && std::all_of(fields.begin(), fields.begin() + 5, [](absl::string_view field) {
           double number = 0;
           return absl::SimpleAtod(field, &number);
         });
}

absl::Status ReadSwfJobs(absl::string_view text, JobCollector& collector) {
  return SwfReader(collector).Read(text);
}

}  // namespace goodputsim::scenarios
