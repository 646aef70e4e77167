// Reads the jobs that a cluster has recorded. The format is told from the text.
//
//   ASSIGN_OR_RETURN(const JobTraceFile file, ReadJobTrace(scenario.job_trace(), 8));
//
//   format  submit                 runtime                   size              group     limit
//   sacct   Eligible, else Submit  Elapsed or end - start    gres/gpu          Account   Timelimit
//   SWF     field 2                field 4                   field 5, else 8   field 13  field 9
//   Helios  submit_time, submit_s  duration                  gpu_num           vc
//   Acme    submit_time            end - start               gpu_num
//   Philly  submitted_time         its attempts together     largest attempt   vc
//   ITP     submission_time        duration                  num_gpu
//
// Kalos's `duration` holds the wait, so it is not used. Alibaba's trace of 2023 is refused, since
// it lists pods and not jobs. A file may have 5 million jobs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/fleet.pb.h"
#include "scenarios/schema/records.pb.h"
#include "sim/base/status.h"
#include "sim/base/units.h"

namespace goodputsim::scenarios {

inline constexpr int64_t kMaxFleetJobs = 5'000'000;

struct TraceJob {
  std::string name;  // Never empty.
  RunDuration submit;
  RunDuration runtime;                       // May be 0.
  RunDuration limit = RunDuration::Never();  // Never(): the trace gives none.
  int64_t accelerators = 1;                  // At least 1. It may be more than any cluster has.
  int64_t priority = 0;
  int32_t group = -1;  // In JobTraceFile::groups, or -1.
};

struct JobTraceFile {
  std::vector<TraceJob> jobs;  // In the order of the file, and never empty.
  std::vector<std::string> groups;
  bool is_recorded = false;  // Of another tool, so that its runtimes are what really happened.
  // If its times are dates: the one that has become time 0, in microseconds since 1970.
  std::optional<int64_t> origin_us;
  schema::RecordCounts counts;
  Warnings warnings;
};

// Reads trace.file, and applies groups, from, to and speedup in that order. A job that is counted
// in nodes gets `accelerators_per_node` for each. An error carries the key at fault, and names its
// place in the file.
absl::StatusOr<JobTraceFile> ReadJobTrace(const schema::JobTrace& trace, int accelerators_per_node);

// `text` is decoded already, and `name` stands in messages.
absl::StatusOr<JobTraceFile> ParseJobTrace(absl::string_view text, const std::string& name,
                                           const schema::JobTrace& trace,
                                           int accelerators_per_node);

}  // namespace goodputsim::scenarios
