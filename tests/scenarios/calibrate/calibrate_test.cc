// Reading nccl-tests logs, and fitting to them. All logs here are synthetic.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "scenarios/calibrate/calibrate.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/nccl_tests/nccl_log.h"
#include "scenarios/simulate/collective.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kFourRanks[] =
    "#  Rank  0 Group  0 Pid 11 on east device  0 [0x07] A100\n"
    "#  Rank  1 Group  0 Pid 12 on east device  1 [0x0f] A100\n"
    "#  Rank  2 Group  0 Pid 21 on west device  0 [0x07] A100\n"
    "#  Rank  3 Group  0 Pid 22 on west device  1 [0x0f] A100\n";

// "all_reduce on 4: 100 us", or the error.
std::string Reading(const std::string& log, const NcclLogHints& hints = {}) {
  const auto read = ParseNcclLog(log, "site.log", hints);
  if (!read.ok()) return std::string(read.status().message());
  std::string text;
  for (const NcclRun& run : read->runs) {
    absl::StrAppend(&text, text.empty() ? "" : "; ", run.op, " on ", run.ranks, ": ",
                    run.rows.back().time_s * 1e6, " us");
  }
  return text;
}

TEST(NcclLog, TellsOperationsApartByTheirColumns) {
  const auto read = [](const char* row) { return Reading(absl::StrCat(kFourRanks, row)); };
  EXPECT_EQ(read("4000000 1000000 float sum -1 100.0 40.00 60.00 0 80.0 50.00 75.00 0"),
            "all_reduce on 4: 100 us");
  EXPECT_EQ(read("4000000 250000 float none -1 100.0 40.00 30.00 0 80.0 50.00 37.50 0"),
            "all_gather on 4: 100 us");
  EXPECT_EQ(read("4000000 250000 float sum -1 100.0 40.00 30.00 0 80.0 50.00 37.50 0"),
            "reduce_scatter on 4: 100 us");
  EXPECT_EQ(read("4000000 250000 float none -1 100.0 40.00 30.00 0 80.0 50.00 37.50 N/A"),
            "all_to_all on 4: 100 us");
  EXPECT_EQ(read("4000000 1000000 float none 0 100.0 40.00 40.00 0 80.0 50.00 50.00 0"),
            "broadcast on 4: 100 us");
  EXPECT_EQ(read("4000000 1000000 float sum 0 100.0 40.00 40.00 0 80.0 50.00 50.00 0"),
            "reduce on 4: 100 us");
  EXPECT_EQ(read("4000000 1000000 float sum -1 100.0 40.00 40.00 0 80.0 50.00 50.00 N/A"),
            "send_recv on 4: 100 us");
}

TEST(NcclLog, ReadsOldLayoutsAndLauncherTags) {
  for (const char* row : {
           "4000000 1000000 float sum 100.0 40.00 60.00 2e-07 80.0 50.00 75.00 2e-07",
           "4000000 1000000 float sum 100 40.00 60.00 N/A 80 50.00 75.00 N/A\r\n",
           "[1,0]<stdout>:4000000 2000000 half sum -1 100.0 40.00 60.00 0 80.0 50.00 75.00 0",
           " 0:  4000000 1000000 float sum -1 100.0 40.00 60.00 0 80.0 50.00 75.00 0",
           ("0 0 float sum -1 0.1 0.00 0.00 0 0.1 0.00 0.00 0\neast:1:1 [0] NCCL INFO 8 2 float\n"
            "4000000 1000000 float sum -1 100.0 40.00 60.00 0 80.0 50.00 75.00 0"),
       }) {
    EXPECT_EQ(Reading(row), "all_reduce on 4: 100 us") << row;
  }
}

TEST(NcclLog, ReadsSeveralRunsWithTheirNamesAndHosts) {
  const std::string row =
      "4000000 250000 float none -1 100.0 40.00 30.00 N/A 80.0 50.00 37.50 N/A\n";
  EXPECT_EQ(Reading("# Collective test starting: alltoall_perf\n" + row +
                    "# Collective test starting: all_gather_perf\n" + row),
            "all_to_all on 4: 100 us; all_gather on 4: 100 us");
  EXPECT_EQ(Reading(row, {.op = "all_to_all"}), "all_to_all on 4: 100 us");
  const NcclRun run = ParseNcclLog(kFourRanks + row, "site.log")->runs.front();
  EXPECT_EQ(run.could_also_be, "all_to_all");
  EXPECT_THAT(run.host_of_rank, ElementsAre(0, 0, 1, 1));
}

TEST(NcclLog, RefusesWhatItCannotTrust) {
  EXPECT_THAT(Reading("Segmentation fault"), HasSubstr("site.log: there are no measurements"));
  EXPECT_THAT(Reading("\n4000000 1000000 float sum -1 100.0"),
              AllOf(HasSubstr("site.log:2"), HasSubstr("cut off")));
  EXPECT_THAT(Reading("4000000 1000000 float sum -1 10.0 40.00 60.00 0 80.0 50.00 75.00 0"),
              HasSubstr("damaged"));
  EXPECT_THAT(Reading("4000000 1000000 float none 0 100.0 40.00 40.00 0 80.0 50.00 50.00 0"),
              HasSubstr("Give --ranks"));
  EXPECT_THAT(
      Reading("4000000 1000000 float sum -1 100.0 40.00 60.00 0 80.0 50.00 75.00 0", {.ranks = 8}),
      HasSubstr("does not fit all_reduce on 8 ranks"));
}

// Eight ranks on each host, in `groups` groups by rank modulo that.
std::string DeviceList(int ranks, int groups = 1) {
  std::string list;
  for (int rank = 0; rank < ranks; ++rank) {
    absl::StrAppendFormat(&list, "#  Rank %2d Group %2d Pid 100 on n%d device %d [0x18] H100\n",
                          rank, rank % groups, rank / 8, rank % 8);
  }
  return list;
}

constexpr char kRailRow[] =
    "1073741824 268435456 float sum -1 26873.5 39.96 39.96 0 26873.5 39.96 39.96 0\n";

TEST(NcclLog, ReadsTheGroupsOfASplit) {
  const NcclRun run = ParseNcclLog(DeviceList(16, 8) + kRailRow, "site.log")->runs.front();
  EXPECT_EQ(run.op, "all_reduce");
  EXPECT_EQ(run.groups, 8);
  EXPECT_EQ(run.ranks, 2);
  EXPECT_EQ(run.group_of_rank[9], 1);
  EXPECT_EQ(run.host_of_rank[9], 1);
  EXPECT_THAT(Reading(DeviceList(16, 3) + kRailRow), HasSubstr("the groups differ in size"));
  EXPECT_THAT(Reading(DeviceList(8, 8) + kRailRow), HasSubstr("one rank in each group"));
}

TEST(NcclLog, CompletesADeviceListThatWasCutShort) {
  const std::string log =
      DeviceList(16) +
      "17179869184 4294967296 float sum -1 93457 183.83 367.29 0 93457 183.83 367.29 0";
  EXPECT_THAT(Reading(log), HasSubstr("--ranks"));
  const NcclLog read = ParseNcclLog(log, "site.log", {.ranks = 1024}).value();
  EXPECT_EQ(read.runs[0].ranks, 1024);
  EXPECT_EQ(read.runs[0].host_of_rank.back(), 127);
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("lists only 16 of its 1,024")));
  // The count column shows the ranks of an AllGather.
  EXPECT_EQ(Reading(DeviceList(16) +
                    "4096000 32000 float none -1 100.0 40.96 39.68 0 100.0 40.96 39.68 0"),
            "all_gather on 32: 100 us");
}

TEST(NcclLog, LeavesOutOperationsThatAreNotSimulated) {
  const std::string gather =
      "16777216 262144 float none 0 449.4 37.33 35.00 0 449.4 37.33 35.00 0\n";
  EXPECT_THAT(Reading(DeviceList(16) + gather), HasSubstr("gather or scatter"));
  EXPECT_THAT(Reading(gather, {.op = "all_gather"}), HasSubstr("gather or scatter"));
  EXPECT_THAT(Reading("4000000 250000 float -1 100.0 30.00 30.00 0 100.0 30.00 30.00 0"),
              HasSubstr("hypercube"));
  const NcclLog mixed = ParseNcclLog("# Collective test starting: alltoallv_perf\n" + gather +
                                         "# Collective test starting: all_reduce_perf_mpi\n" +
                                         DeviceList(2) + kRailRow + "\n  5.1 0.20 0.20 0\n",
                                     "site.log")
                            .value();
  EXPECT_EQ(mixed.runs.size(), 1);
  EXPECT_THAT(mixed.warnings, ElementsAre(HasSubstr("alltoallv")));
  EXPECT_EQ(DescribeRecords(mixed.records),
            "8 lines: 5 read, 2 skipped (1 of other output, 1 of an operation that is not "
            "simulated), 1 not understood (first: line 8: 5.1 0.20 0.20 0).");
}

TEST(NcclLog, ReadsEveryOutputOption) {
  const std::string start =
      absl::StrCat(kFourRanks, "4000000 250000 float none -1 100.00 40.00 30.00 0 ");
  for (const char* rest :
       {"80.00 50.00 37.50 N/A  2026-01-02 03:04:05", "80.00 50.00 37.50 N/A RING SIMPLE 32",
        "99.0 101.0 101.0 0.50 80.00 50.00 37.50 N/A 79.0 81.0 81.0 0.50"}) {
    EXPECT_EQ(Reading(start + rest), "all_to_all on 4: 100 us") << rest;
  }
  EXPECT_EQ(Reading("# size count type redop root cputime algbw busbw #wrong\n"
                    "8 2 float sum -1 5.00 0.00 0.00 0 5.00 0.00 0.00 0\n"
                    "4000000 1000000 float sum -1 5.00 40.00 60.00 0 5.00 40.00 60.00 0"),
            "all_reduce on 4: 100 us");
  // Twelve and a half seconds do not fit the column.
  EXPECT_EQ(
      Reading(absl::StrCat(kFourRanks, "16000000000 4000000000 float sum -1 1.2e+07 1.28 1.92 0")),
      "all_reduce on 4: 1.25e+07 us");
}

TEST(NcclLog, ReadsJsonWithSeveralAcceleratorsInAProcess) {
  const NcclLog log = ParseNcclLog(R"({"version": 3, "args": ["./build/alltoall_perf", "-g", "2"],
    "config": {"nthreads": 1, "ngpus": 2, "devices": [
      {"rank": 0, "group": 0, "hostname": "east"}, {"rank": 2, "group": 0, "hostname": "west"}]},
    "results": [
      {"size": 4000000, "count": 250000, "type": "float", "redop": "none", "root": "    -1",
       "out_of_place": {"time": 100.0, "alg_bw": 40.0, "bus_bw": 30.0, "nwrong": null},
       "in_place": {"time": 80.0, "alg_bw": 50.0, "bus_bw": 37.5, "nwrong": null}},
      {"size": 8000000, "count": 500000, "type": "float", "redop": "none", "root": "    -1"}]})",
                                   "site.json")
                          .value();
  EXPECT_EQ(log.runs[0].op, "all_to_all");
  EXPECT_THAT(log.runs[0].host_of_rank, ElementsAre(0, 0, 1, 1));
  EXPECT_DOUBLE_EQ(log.runs[0].rows[0].time_s, 100e-6);
  EXPECT_EQ(log.records.total(), 2);
  EXPECT_EQ(log.records.not_understood(), 1);
}

std::string Saved(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

// A site at which an AllGather on 16 ranks takes 150 us, and then 200 GB/s of bus bandwidth.
double SiteSeconds(double bytes) { return 150e-6 + bytes * 15 / 16 / 200e9; }

std::string SiteLog() {
  std::string log;
  for (int64_t size = 1024; size <= int64_t{1} << 32; size *= 4) {
    const double seconds = SiteSeconds(static_cast<double>(size));
    const double algbw = static_cast<double>(size) / seconds / 1e9;
    const std::string half =
        absl::StrFormat(" %.1f %.2f %.2f 0", seconds * 1e6, algbw, algbw * 15 / 16);
    absl::StrAppend(&log, size, " ", size / 64, " float none -1", half, half, "\n");
  }
  return log;
}

tools::Transcript CalibrateSite(const std::string& cluster, const std::string& out) {
  return tools::DispatchCaptured(
      tools::AllCommands(),
      {"calibrate", Saved("site.yaml", cluster), Saved("site.log", SiteLog()), "--out", out});
}

TEST(CalibrateCommand, WritesAFileThatReproducesTheSite) {
  const std::string out = testing::TempDir() + "/fitted.yaml";
  const tools::Transcript result = CalibrateSite("cluster: {accelerator: h100-sxm, nodes: 2}", out);
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("before"), HasSubstr("all_gather on 16"),
                                HasSubstr("simple.network_efficiency")));
  EXPECT_THAT(result.err, HasSubstr("Check cluster.nic.count"));

  // The log says nothing of a single node.
  EXPECT_THAT(result.err, HasSubstr("No run stays in one scale-up domain"));
  EXPECT_THAT(result.out, AllOf(Not(HasSubstr(".setup")), Not(HasSubstr(".scale_up_"))));

  // At sizes that the log does not hold.
  const auto scenario = LoadScenario(Saved("design.yaml", "extends: fitted.yaml"));
  ASSERT_TRUE(scenario.ok()) << scenario.status();
  const auto timed =
      SimulateCollective(scenario->value, {"all_gather", *ParseSizes("3kB,30MB,3GB")}, {});
  ASSERT_TRUE(timed.ok()) << timed.status();
  for (const schema::CollectiveResult::Point& point : timed->points())
    EXPECT_NEAR(point.time_s() / SiteSeconds(static_cast<double>(point.size_bytes())), 1, 0.1);
}

TEST(CalibrateCommand, GroupsOfASplitContendOnlyForWhatTheyShare) {
  const auto before_s = [](int groups, int nics) {
    const std::string cluster = absl::StrCat(
        "cluster: {accelerator: h100-sxm, nodes: 2, nic: {bandwidth: 400 Gb/s, count: ", nics,
        "}}");
    const std::string devices = groups > 1
                                    ? DeviceList(16, groups)
                                    : "Rank 0 Pid 1 on n0 device\nRank 1 Pid 1 on n1 device\n";
    const Calibrated fit =
        Calibrate({.paths = {Saved("rails.yaml", cluster), Saved("rails.log", devices + kRailRow)}},
                  {})
            .value();
    return fit.report.parts(0).before().points(0).predicted_s();
  };
  EXPECT_NEAR(before_s(8, 8) / before_s(1, 8), 1, 0.01);
  EXPECT_NEAR(before_s(8, 1) / before_s(1, 8), 8, 0.8);
}

TEST(CalibrateCommand, RefusesAnotherClusterAndWritesNothing) {
  const std::string out = testing::TempDir() + "/refused.yaml";
  const tools::Transcript small = CalibrateSite("cluster: {accelerator: h100-sxm, nodes: 1}", out);
  EXPECT_EQ(small.exit_code, 2);
  EXPECT_THAT(small.err, HasSubstr("cluster.nodes"));
  const tools::Transcript ideal =
      CalibrateSite("cluster: {accelerator: h100-sxm, nodes: 2, collective_library: ideal}", out);
  EXPECT_EQ(ideal.exit_code, 2);
  EXPECT_THAT(ideal.err, HasSubstr("cluster.collective_library"));
  EXPECT_FALSE(std::filesystem::exists(out));
}

}  // namespace
}  // namespace goodputsim::scenarios
