#include "scenarios/formats/job_traces/job_collector.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/failure_traces/trace_bound.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

RunDuration FromMicroseconds(int64_t count) { return RunDuration::FromTicks(count).Times(1000); }

}  // namespace

void JobCollector::WarnOfJobs(int64_t count, absl::string_view what) {
  if (count > 0) Warn(FormatCount(count), count == 1 ? " job has " : " jobs have ", what);
}

void JobCollector::WarnOfUntriedFormat(absl::string_view format) {
  Warn(format, " is read by its description, and no real file has confirmed that. ",
       "Check the number of jobs and their sizes.");
}

void JobCollector::SkipWithoutRuntime() {
  ++without_runtime_;
  Skip("without a runtime");
}

int32_t JobCollector::NumberOfGroup(absl::string_view group) {
  if (group.empty()) return -1;
  const auto [entry, added] = group_numbers_.try_emplace(absl::AsciiStrToLower(group),
                                                         static_cast<int32_t>(file_.groups.size()));
  if (added) file_.groups.emplace_back(group);
  return entry->second;
}

absl::Status JobCollector::Add(RawJob job) {
  if (static_cast<double>(job.runtime_us) > kLongestJobSeconds * 1e6) {
    return Error(job.line, "the job runs for more than 3e9 s. Look for a wrong time.");
  }
  if (std::ssize(file_.jobs) == kMaxFleetJobs) {
    return Error(job.line, "the file has more than ", FormatCount(kMaxFleetJobs),
                 " jobs. Split it.");
  }
  file_.jobs.push_back(
      {.name = job.name.empty() ? absl::StrCat("row", file_.jobs.size() + 1) : std::move(job.name),
       .submit = RunDuration::FromTicks(job.submit_us),
       .runtime = FromMicroseconds(job.runtime_us),
       .limit = job.limit_us > 0 ? FromMicroseconds(*job.limit_us) : RunDuration::Never(),
       .accelerators = job.accelerators,
       .priority = job.priority,
       .group = NumberOfGroup(job.group)});
  return absl::OkStatus();
}

absl::StatusOr<std::vector<bool>> JobCollector::ChosenGroups() const {
  std::vector<bool> chosen(file_.groups.size());
  for (const std::string& group : settings_.groups()) {
    if (file_.groups.empty()) {
      return BadInput("job_trace.groups", name(), " names no groups. Remove the key.");
    }
    const auto known = group_numbers_.find(absl::AsciiStrToLower(group));
    if (known == group_numbers_.end()) {
      constexpr size_t kMostListed = 20;
      std::vector<std::string> some;
      for (size_t at = 0; at < std::min(kMostListed, file_.groups.size()); ++at) {
        some.push_back(Excerpt(file_.groups[at]));
      }
      return BadInput("job_trace.groups", name(), " has no job of the group ", Excerpt(group), ".",
                      SuggestOrList(group, some));
    }
    chosen[known->second] = true;
  }
  return chosen;
}

absl::Status JobCollector::Select(std::optional<int64_t> from_us, std::optional<int64_t> to_us) {
  ASSIGN_OR_RETURN(const std::vector<bool> chosen, ChosenGroups());
  const auto leave_out = [&](absl::string_view reason, const auto& is_out) {
    Skip(reason, static_cast<int64_t>(std::erase_if(file_.jobs, is_out)));
  };
  if (settings_.groups_size() > 0) {
    leave_out("of other groups",
              [&](const TraceJob& job) { return job.group < 0 || !chosen[job.group]; });
  }
  if (from_us) {
    leave_out("before the selected time",
              [&](const TraceJob& job) { return job.submit.ticks() < *from_us; });
  }
  if (to_us) {
    leave_out("after the selected time",
              [&](const TraceJob& job) { return job.submit.ticks() >= *to_us; });
  }
  if (!file_.jobs.empty()) return absl::OkStatus();
  return BadInput(from_us ? "job_trace.from" : "job_trace.to", "no job of ", name(),
                  " is submitted in the selected time. ", DescribeRecords(counter_.counts()),
                  " Choose a longer time.");
}

void JobCollector::DropUnusedGroups() {
  std::vector<std::string> all = std::exchange(file_.groups, {});
  std::vector<int32_t> renumbered(all.size(), -1);
  for (TraceJob& job : file_.jobs) {
    if (job.group < 0) continue;
    if (renumbered[job.group] < 0) {
      renumbered[job.group] = static_cast<int32_t>(file_.groups.size());
      file_.groups.push_back(std::move(all[job.group]));
    }
    job.group = renumbered[job.group];
  }
}

absl::Status JobCollector::CountFromStart(std::optional<int64_t> from_us) {
  if (dated_) {
    if (!from_us)
      from_us = std::ranges::min_element(file_.jobs, {}, &TraceJob::submit)->submit.ticks();
    file_.origin_us = from_us;
  }
  const double speedup = settings_.has_speedup() ? settings_.speedup() : 1;
  for (TraceJob& job : file_.jobs) {
    const int64_t offset_us = job.submit.ticks() - from_us.value_or(0);
    job.submit = speedup == 1
                     ? FromMicroseconds(offset_us)
                     : RunDuration::NearestTick(static_cast<double>(offset_us) * 1000 / speedup);
    if (job.submit.seconds() <= kLongestJobSeconds) continue;
    return BadInput(speedup < 1 ? "job_trace.speedup" : "", name(), ": the job ", Excerpt(job.name),
                    " would be submitted more than 3e9 s after the start. ",
                    speedup < 1 ? "Choose a higher speedup." : "Look for a wrong date.");
  }
  return absl::OkStatus();
}

absl::StatusOr<JobTraceFile> JobCollector::Finish() && {
  if (file_.jobs.empty()) {
    return BadInput("", name(), ": there is no job to replay. ", DescribeRecords(counter_.counts()),
                    " Give at least one job that has run.");
  }
  ASSIGN_OR_RETURN(const TraceBounds bounds,
                   ParseTraceBounds("job_trace", settings_.from(), settings_.to(), dated_));
  RETURN_IF_ERROR(Select(bounds.from_us, bounds.to_us));
  DropUnusedGroups();
  RETURN_IF_ERROR(CountFromStart(bounds.from_us));
  WarnOfJobs(without_runtime_, "no end or runtime on record. Such jobs are left out.");
  counter_.Read(std::ssize(file_.jobs));
  file_.counts = counter_.counts();
  return std::move(file_);
}

}  // namespace goodputsim::scenarios
