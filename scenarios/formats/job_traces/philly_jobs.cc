// Philly's cluster_job_log: a JSON list of jobs, each with its attempts.
//
//   {"jobid": "a", "vc": "team", "submitted_time": "2020-01-01 00:00:00", "attempts": [
//     {"start_time": "...", "end_time": "...", "detail": [{"ip": "m1", "gpus": ["gpu0"]}]}]}
//
// The attempts make one job, which holds as many GPU-seconds as they did together.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/files/text/node.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/formats/job_traces/job_cells.h"
#include "scenarios/formats/job_traces/job_collector.h"

namespace goodputsim::scenarios {
namespace {

struct PhillyAttempt {
  int64_t start_us = 0;
  int64_t end_us = 0;
  int64_t gpus = 0;
};

class PhillyReader {
 public:
  explicit PhillyReader(JobCollector& collector) : collector_(collector) {}

  absl::Status ReadJob(const Node& record) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> submit_us, Time(record, "submitted_time"));
    if (!submit_us || record.Find("attempts") == nullptr) {
      return collector_.Error(record.line, "this record has no ",
                              submit_us ? "attempts" : "submitted_time",
                              ". JSON is read as Philly's cluster_job_log, in which each job has ",
                              "submitted_time and attempts. Give other jobs as a table.");
    }
    ASSIGN_OR_RETURN(const std::vector<Node>* listed, List(record, "attempts"));
    attempts_.clear();
    for (const Node& attempt : *listed) RETURN_IF_ERROR(ReadAttempt(attempt));
    const bool is_whole = attempts_.size() == listed->size();
    std::erase_if(attempts_, [](const PhillyAttempt& attempt) { return attempt.gpus == 0; });
    if (!attempts_.empty()) {
      incomplete_ += attempts_.size() == listed->size() ? 0 : 1;
      RawJob job = {.line = record.line,
                    .name = std::string(Text(record, "jobid")),
                    .submit_us = *submit_us,
                    .group = Text(record, "vc")};
      JoinAttempts(job);
      return collector_.Add(std::move(job));
    }
    if (is_whole) {
      collector_.Skip(listed->empty() ? kJobsNeverStarted : kJobsWithoutGpu);
    } else {
      collector_.SkipWithoutRuntime();
    }
    return absl::OkStatus();
  }

  void Warn() const {
    collector_.WarnOfUntriedFormat("Philly's job log");
    collector_.WarnOfJobs(incomplete_,
                          "an attempt with no start, end or GPU. Only the others count.");
    collector_.WarnOfJobs(resized_,
                          "attempts of different sizes. Such jobs run at the largest, "
                          "for as long as gives the same GPU time.");
  }

 private:
  // As written, so that a name such as 6214e9 stays one.
  static absl::string_view Text(const Node& map, absl::string_view key) {
    const Node* value = map.Find(key);
    return value != nullptr && value->is_scalar() ? absl::string_view(value->text) : "";
  }

  absl::StatusOr<std::optional<int64_t>> Time(const Node& map, absl::string_view key) const {
    const absl::string_view text = Text(map, key);
    if (NamesNoTime(text)) return std::nullopt;
    const absl::StatusOr<Timestamp> time = ParseTimestamp(text);
    if (time.ok()) return time->microseconds;
    return collector_.Error(map.Find(key)->line, key, ": ", time.status().message());
  }

  // Empty for null.
  absl::StatusOr<const std::vector<Node>*> List(const Node& map, absl::string_view key) const {
    const Node* value = map.Find(key);
    if (value != nullptr && (value->is_list() || value->is_null())) return &value->children;
    return collector_.Error(map.line, key, " is missing, or is no list. Write [] for none.");
  }

  absl::Status ReadAttempt(const Node& attempt) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> start_us, Time(attempt, "start_time"));
    ASSIGN_OR_RETURN(const std::optional<int64_t> end_us, Time(attempt, "end_time"));
    if (!start_us || !end_us || *end_us < *start_us) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::vector<Node>* servers, List(attempt, "detail"));
    int64_t gpus = 0;
    for (const Node& server : *servers) {
      ASSIGN_OR_RETURN(const std::vector<Node>* names, List(server, "gpus"));
      gpus += std::ssize(*names);
    }
    attempts_.push_back({*start_us, *end_us, gpus});
    return absl::OkStatus();
  }

  // Where attempts overlap, that time counts once.
  void JoinAttempts(RawJob& job) {
    std::ranges::stable_sort(attempts_, {}, &PhillyAttempt::start_us);
    const auto [least, most] = std::ranges::minmax(attempts_, {}, &PhillyAttempt::gpus);
    resized_ += least.gpus == most.gpus ? 0 : 1;
    job.accelerators = most.gpus;
    int64_t counted_until_us = attempts_.front().start_us;
    for (const PhillyAttempt& attempt : attempts_) {
      const int64_t from_us = std::max(counted_until_us, attempt.start_us);
      counted_until_us = std::max(from_us, attempt.end_us);
      job.runtime_us += std::llround(static_cast<double>(counted_until_us - from_us) *
                                     (static_cast<double>(attempt.gpus) / most.gpus));
    }
  }

  JobCollector& collector_;
  std::vector<PhillyAttempt> attempts_;  // Of the current job, those with a start and an end.
  int64_t incomplete_ = 0;
  int64_t resized_ = 0;
};

}  // namespace

absl::Status ReadPhillyJobs(absl::string_view text, JobCollector& collector) {
  ASSIGN_OR_RETURN(const Node list, ParseJson(text, collector.name()));
  collector.SetDated(true);
  PhillyReader reader(collector);
  if (list.is_list()) {
    for (const Node& record : list.children) RETURN_IF_ERROR(reader.ReadJob(record));
  } else {
    RETURN_IF_ERROR(reader.ReadJob(list));
  }
  reader.Warn();
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
