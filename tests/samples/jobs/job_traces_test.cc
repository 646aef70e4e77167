// Traces that other people recorded, against figures worked out from them separately.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/formats/job_traces/job_trace.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
// Submit, runtime and accelerators.
using SampleRows = std::vector<std::tuple<double, double, int64_t>>;

JobTraceFile SampleJobs(const char* name, const char* group = nullptr) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  schema::JobTrace trace;
  trace.set_file(absl::StrCat(folder != nullptr ? folder : "GOODPUTSIM_SAMPLES", "/jobs/", name));
  if (group != nullptr) trace.add_groups(group);
  const absl::StatusOr<JobTraceFile> file = ReadJobTrace(trace, 8);
  EXPECT_TRUE(file.ok()) << file.status();
  return file.value_or(JobTraceFile());
}

SampleRows RowsOfSample(const JobTraceFile& file) {
  SampleRows rows;
  for (const TraceJob& job : file.jobs) {
    rows.emplace_back(job.submit.seconds(), job.runtime.seconds(), job.accelerators);
  }
  return rows;
}

struct KnownJobs {
  const char* name;
  const char* group;
  int64_t rows, jobs, gpu_seconds, largest;
};

constexpr KnownJobs kKnownJobs[] = {
    {"helios_venus_2vc.csv", "vcvGl", 1867, 1452, 393'195'346, 144},
    {"helios_venus_2vc.csv", "vcvlY", 1867, 415, 32'748'767, 16},
    {"itp_cluster03.csv", nullptr, 3011, 3011, 595'593'077, 64},
    {"itp_cluster04.csv", nullptr, 15'802, 15'802, 2'540'458'386, 64}};

TEST(JobTraces, HaveTheirKnownCountsAndSums) {
  for (const KnownJobs& known : kKnownJobs) {
    SCOPED_TRACE(known.name);
    const JobTraceFile file = SampleJobs(known.name, known.group);
    double gpu_seconds = 0;
    int64_t largest = 0;
    for (const TraceJob& job : file.jobs) {
      gpu_seconds += job.runtime.seconds() * job.accelerators;
      largest = std::max(largest, job.accelerators);
    }
    EXPECT_EQ(std::ssize(file.jobs), known.jobs);
    EXPECT_EQ(file.counts.total(), known.rows);
    EXPECT_DOUBLE_EQ(gpu_seconds, known.gpu_seconds);
    EXPECT_EQ(largest, known.largest);
    EXPECT_EQ(file.warnings, Warnings());
  }
}

TEST(JobTraces, AcmeRunsWithoutItsWaits) {
  const JobTraceFile kalos = SampleJobs("acme_kalos_rows.csv");
  const JobTraceFile seren = SampleJobs("acme_seren_rows.csv");
  EXPECT_EQ(RowsOfSample(kalos), (SampleRows{{0, 8, 64}, {1664, 70, 64}}));
  EXPECT_EQ(RowsOfSample(seren), (SampleRows{{0, 117, 8}, {336, 2693, 8}}));
  // 2023-02-28 16:18:22 UTC.
  EXPECT_EQ(seren.origin_us, int64_t{1'677'601'102} * 1'000'000);
  EXPECT_EQ(kalos.warnings, Warnings());
}

TEST(JobTraces, HeliosIsReadInItsOwnColumns) {
  const JobTraceFile file = SampleJobs("helios_rows.csv");
  EXPECT_EQ(RowsOfSample(file), (SampleRows{{0, 36'848, 1}, {26, 249, 4}, {27, 675'233, 1}}));
  EXPECT_EQ(file.groups.size(), 3);
}

TEST(JobTraces, SacctHasTwoJobsInFiveRows) {
  const JobTraceFile file = SampleJobs("sacct_slurm2sql.txt");
  EXPECT_EQ(RowsOfSample(file), (SampleRows{{0, 12'805, 8}, {7573, 17, 8}}));
  EXPECT_EQ(file.counts.total(), 5);
  EXPECT_EQ(file.jobs.at(0).limit.seconds(), 5 * 86'400);
  EXPECT_THAT(file.warnings, Contains(HasSubstr("holds its nodes whole")));
  EXPECT_THAT(file.warnings, Contains(HasSubstr("1 job has not ended")));
}

}  // namespace
}  // namespace goodputsim::scenarios
