// Collects the jobs that a format's reader finds, then selects them and scales their times.
//
// A new format is one reader, declared at the end of this file and recognised in job_trace.cc.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/job_traces/job_trace.h"

namespace goodputsim::scenarios {

inline constexpr double kLongestJobSeconds = 3e9;
inline constexpr int64_t kLargestJobSize = 1'000'000'000;  // In nodes, GPUs or processors.

// Why a record is skipped, where several formats have the same reason.
inline constexpr absl::string_view kJobsWithoutGpu = "without a GPU";
inline constexpr absl::string_view kJobsNeverStarted = "never started";
inline constexpr absl::string_view kRowsOfNoJob = "comments, headers and totals";

struct RawJob {
  int line = 0;
  std::string name = {};
  int64_t submit_us = 0;  // An offset, or since 1970.
  int64_t runtime_us = 0;
  std::optional<int64_t> limit_us = {};
  int64_t accelerators = 1;
  int64_t priority = 0;
  absl::string_view group = {};
};

class JobCollector {
 public:
  // `unit` is what the file consists of. The settings must outlive the collector.
  JobCollector(const std::string& name, absl::string_view unit, const schema::JobTrace& settings,
               int accelerators_per_node)
      : settings_(settings), accelerators_per_node_(accelerators_per_node), counter_(name, unit) {}

  const std::string& name() const { return counter_.counts().file(); }
  const schema::JobTrace& settings() const { return settings_; }
  int accelerators_per_node() const { return accelerators_per_node_; }
  Warnings& warnings() { return file_.warnings; }
  void Reserve(size_t jobs) { file_.jobs.reserve(jobs); }
  // The submit times are dates.
  void SetDated(bool dated) { dated_ = dated; }

  // "jobs.csv:12: MESSAGE"
  absl::Status Error(int line, const auto&... message) const {
    return BadInput("", name(), ":", line, ": ", message...);
  }
  void Warn(const auto&... message) {
    warnings().push_back(absl::StrCat(name(), ": ", message...));
  }
  // "jobs.csv: 3 jobs have WHAT", unless there are none.
  void WarnOfJobs(int64_t count, absl::string_view what);
  // For a format that has not been tried on a file of the tool that writes it.
  void WarnOfUntriedFormat(absl::string_view format);

  // Each record of the file goes to one of these.
  absl::Status Add(RawJob job);
  void Skip(absl::string_view reason, int64_t count = 1) { counter_.Skip(reason, count); }
  // For a job that has started, so that its load is missing from the run.
  void SkipWithoutRuntime();

  absl::StatusOr<JobTraceFile> Finish() &&;

 private:
  int32_t NumberOfGroup(absl::string_view group);
  absl::StatusOr<std::vector<bool>> ChosenGroups() const;
  absl::Status Select(std::optional<int64_t> from_us, std::optional<int64_t> to_us);
  void DropUnusedGroups();
  absl::Status CountFromStart(std::optional<int64_t> from_us);

  const schema::JobTrace& settings_;
  int accelerators_per_node_;
  RecordCounter counter_;
  bool dated_ = false;
  int64_t without_runtime_ = 0;
  absl::flat_hash_map<std::string, int32_t> group_numbers_;  // By the name in lower case.
  JobTraceFile file_;  // Until Finish, a job's `submit` has the ticks of RawJob::submit_us.
};

absl::Status ReadOwnJobTable(absl::string_view text, JobCollector& collector);
absl::Status ReadPublishedJobTable(absl::string_view text, JobCollector& collector);
absl::Status ReadSacctJobs(absl::string_view text, JobCollector& collector);
absl::Status ReadSwfJobs(absl::string_view text, JobCollector& collector);
absl::Status ReadPhillyJobs(absl::string_view text, JobCollector& collector);

// Whether the line is a job in the Standard Workload Format, if perhaps one with too few fields.
bool IsSwfLine(absl::string_view line);

}  // namespace goodputsim::scenarios
