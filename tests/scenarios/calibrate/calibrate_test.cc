// Reading nccl-tests logs, and fitting to them. All logs here are synthetic.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "scenarios/files/load.h"
#include "scenarios/formats/nccl_tests/nccl_log.h"
#include "scenarios/simulate/collective.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/commands.h"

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
  const auto runs = ParseNcclLog(log, "site.log", hints);
  if (!runs.ok()) return std::string(runs.status().message());
  std::string text;
  for (const NcclRun& run : *runs) {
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
  const NcclRun run = ParseNcclLog(kFourRanks + row, "site.log")->front();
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
