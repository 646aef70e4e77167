// Failure logs through the command line, from file to result.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "absl/strings/str_cat.h"
#include "scenarios/files/serialize.h"
#include "scenarios/schema/result.pb.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::tools {
namespace {

using testing::Contains;
using testing::HasSubstr;

std::string Saved(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

std::string JobFile(int nodes, const char* duration, const char* more = "") {
  return Saved("job.yaml",
               absl::StrCat("cluster: {accelerator: h100-sxm, nodes: ", nodes,
                            "}\njob: {step_time: 10 s, duration: ", duration,
                            "}\ncheckpoint: {interval: 1 h, write_time: 2 min}\n", more));
}

schema::Result ResultOf(std::vector<std::string> words) {
  words.emplace_back("--json");
  const Transcript call = DispatchCaptured(AllCommands(), words);
  schema::Result result;
  EXPECT_TRUE(scenarios::FromJson(call.out, "out", result).ok()) << call.err;
  return result;
}

schema::Result ReplayOnFourNodes(const std::string& log) {
  return ResultOf({"replay", JobFile(4, "3 d"), Saved("log", log)});
}

std::vector<std::string> CausesOf(const schema::Result& result) {
  std::vector<std::string> causes;
  for (const auto& cause : result.run().causes())
    causes.push_back(cause.effect() + " " + cause.name());
  return causes;
}

TEST(Replay, HarmlessDriverMessagesInterruptNothingAndItSaysSo) {
  for (const char* log :
       {"2026-03-02T04:00:00+0000 n1 kernel: nvidia-nvswitch1: SXid (PCI:0000:0a:00.0): 22013, "
        "Non-fatal, Link 57 Minion Link DLREQ interrupt\n"
        "2026-03-02T04:00:00+0000 n1 kernel: nvidia-nvswitch1: SXid (PCI:0000:0a:00.0): 22013, "
        "Severity 0 Engine instance 57 Sub-engine instance 00\n"
        "2026-03-02T04:00:00+0000 n1 kernel: nvidia-nvswitch1: SXid (PCI:0000:0a:00.0): 22013, "
        "Data {0x00000000, 0x00000000, 0x00000000}\n"
        "2026-03-03T04:00:00+0000 n2 kernel: nvidia-nvswitch0: SXid (PCI:0000:09:00.0): 11012, "
        "Correctable, Link 03 single-bit ECC\n",
        "2026-03-02T01:00:00+0000 n1 kernel: NVRM: Xid (PCI:0008:06:00): 145, RLW_RXPIPE Nonfatal "
        "XC0 i0 Link 00 (0x00000006 0x00000008 0x00000000 0x00000000)\n"
        "2026-03-02T05:00:00+0000 n2 kernel: NVRM: Xid (PCI:0008:06:00): 144, SAW_MVB Nonfatal XC0 "
        "i0 Link 00 (0x00000001 0x00000008 0x00000000 0x00000000)\n"
        "2026-03-02T13:00:00+0000 n4 kernel: NVRM: Xid (PCI:0008:06:00): 137, NVLink privilege "
        "error\n"
        "2026-03-02T17:00:00+0000 n1 kernel: NVRM: Xid (PCI:0008:06:00): 93, Non-fatal violation "
        "of InfoROM wear limit\n"}) {
    const schema::Result result = ReplayOnFourNodes(log);
    EXPECT_EQ(result.run().interruptions().mean(), 0);
    EXPECT_EQ(result.run().trace().counts().skipped(), 4);
    EXPECT_THAT(result.warnings(), Contains(HasSubstr("No record of the trace")));
  }
}

TEST(Replay, RecoveryActionsAndSlurmStatesKeepTheirMeaning) {
  EXPECT_THAT(CausesOf(ReplayOnFourNodes(
                  "2026-03-02T01:00:00+0000 n1 kernel: NVRM: Xid (PCI:0008:06:00): 154, GPU "
                  "recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)\n"
                  "2026-03-02T09:00:00+0000 n2 kernel: NVRM: Xid (PCI:0008:06:00): 154, GPU "
                  "recovery action changed from 0x3 (Drain P2P) to 0x0 (None)\n")),
              testing::ElementsAre("crash Xid 154"));
  EXPECT_THAT(
      CausesOf(ReplayOnFourNodes(
          "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n"
          "c|n1|2026-03-01T00:00:00|2026-03-01T01:00:00|FAIL|admin expects a failure|root(0)\n"
          "c|n2|2026-03-01T04:00:00|2026-03-01T05:00:00|MAINT*|firmware|root(0)\n"
          "c|n3|2026-03-01T08:00:00|2026-03-01T09:00:00|DOWN~|Powered down|slurm(64030)\n"
          "c|n4|2026-03-01T12:00:00|2026-03-01T13:00:00|DOWN$|planned work|root(0)\n")),
      testing::UnorderedElementsAre("maintenance admin expects a failure", "maintenance firmware",
                                    "maintenance planned work"));
}

TEST(Replay, ReadsNumbersAsDatesAndListsAsHosts) {
  const schema::RunResult run =
      ReplayOnFourNodes("time_s,node\n1740892200,1\n1740992200,2\n").run();
  EXPECT_EQ(run.interruptions().mean(), 2);
  EXPECT_EQ(run.system_mtbf_s(), 100'000);
  EXPECT_EQ(ReplayOnFourNodes("time,node\n45718.2152777778,1\n45719.8336805556,2\n")
                .run()
                .system_mtbf_s(),
            139'830);
  EXPECT_EQ(ReplayOnFourNodes("time,node,duration\n5 h,gpu[01-04],1 d\n")
                .run()
                .spares()
                .peak_nodes_down()
                .mean(),
            4);
  EXPECT_THAT(ReplayOnFourNodes("time,node\n4 d,1\n").warnings(),
              Contains(HasSubstr("falls within the run")));
}

TEST(Replay, ReplacementsWithNewNamesTakeTheOldPositions) {
  std::string log = "time,node,cause\n";
  for (int i = 1; i <= 8; ++i) absl::StrAppend(&log, 60 * i - 5, " min,vm", i, ",reclaimed\n");
  std::vector<std::string> words = {"replay", JobFile(2, "8 h"), Saved("spot.csv", log)};
  EXPECT_EQ(ResultOf(words).run().interruptions().mean(), 8);
  words.insert(words.end(), {"--nodes", "2"});
  EXPECT_EQ(ResultOf(words).run().interruptions().mean(), 8);
  // c replaces b, which is back first, so its fault finds a node there.
  Saved("spot.csv", "time,node,duration\n1 h,a,5 h\n2 h,b,1 h\n4 h,c,3 h\n");
  words.insert(words.end(), {"--set", "recovery.spare_nodes=0"});
  EXPECT_EQ(ResultOf(words).run().breakdown_s().waiting(), 6 * 3600 - 60);
}

TEST(Replay, AJobTakesAnyNodesOfAFleetThatGrowsAndShrinks) {
  const auto replay = [](const std::string& rows) {
    const std::string log = Saved("fleet.csv", "time_h,event,node\n0,add,a\n0,add,b\n" + rows);
    return ResultOf({"replay", JobFile(2, "8 h"), log, "--set", "recovery.spare_nodes=0"}).run();
  };
  // Each replacement is there before the node that it replaces leaves.
  const schema::RunResult overlap = replay("1,add,c\n1.5,remove,a\n3,add,d\n3.5,remove,c\n");
  EXPECT_EQ(overlap.interruptions().mean(), 2);
  EXPECT_EQ(overlap.breakdown_s().waiting(), 0);
  EXPECT_EQ(replay("1,add,c\n1,add,d\n2,remove,c\n2,remove,d\n").interruptions().mean(), 0);
  // Only b is there from 2.5 h to 4.5 h.
  const schema::RunResult gap = replay("1,add,c\n2,remove,c\n2.5,remove,a\n4.5,add,d\n");
  EXPECT_EQ(gap.interruptions().mean(), 1);
  EXPECT_NEAR(gap.breakdown_s().waiting(), 2 * 3600, 60);
}

TEST(Replay, AnEventLogGivesTheRunThatWroteIt) {
  const std::string log = testing::TempDir() + "/events.csv";
  for (const char* failures :
       {"failures: {example_trace: synthetic-year, trace_nodes: 512}",
        "failures: {example_trace: synthetic-year, trace_nodes: 512, from: 50 d, to: 70 d, repeat: "
        "true, "
        "hosts: '[0-399]', map: [{reason: gpu, is: drain}]}",
        R"(failures: {sources: [{name: "\e[31mred\e]0;x\a,\n2", mttf: 100 d, repair: 1 d}]})"}) {
    for (const char* interval : {"checkpoint.interval=1h", "checkpoint.interval=best"}) {
      const std::string job = JobFile(64, "100 d", failures);
      const schema::RunResult run =
          ResultOf({"run", job, "--replications", "1", "--events", log, "--set", interval}).run();
      const schema::RunResult again = ResultOf({"replay", job, log, "--set", interval}).run();
      EXPECT_GT(run.interruptions().mean(), 5);
      EXPECT_EQ(again.interruptions().mean(), run.interruptions().mean());
      EXPECT_EQ(scenarios::ToJson(again.breakdown_s()), scenarios::ToJson(run.breakdown_s()))
          << failures;
    }
  }
}

TEST(Replay, AModelOfAQuietYearAndABusyFortnightLosesAsMuchTime) {
  const std::pair<double, int> faults[] = {
      {0, 0},       {9601.6, 16}, {9604.4, 60}, {9610.3, 8},  {9615.9, 60}, {9617.7, 29},
      {9619.0, 60}, {9623.6, 60}, {9626.7, 19}, {9628.3, 19}, {9640.4, 49}, {9648.5, 8},
      {9649.6, 5},  {9651.7, 3},  {9662.1, 34}, {9666.0, 49}, {9673.5, 54}, {9676.5, 56},
      {9696.4, 17}, {9709.1, 12}, {9709.3, 63}, {9710.8, 55}, {9719.9, 38}, {9723.1, 49},
      {9728.3, 52}, {9733.5, 43}, {9740.4, 3},  {9752.0, 20}, {9759.2, 41}, {9779.3, 13},
      {9786.8, 27}, {9792.8, 34}, {9794.8, 8},  {9798.8, 61}, {9799.3, 8},  {9802.5, 19},
      {9802.6, 54}, {9811.4, 15}, {9811.7, 5},  {9814.5, 42}, {9819.3, 35}, {9823.5, 4},
      {9825.8, 9},  {9826.5, 4},  {9844.3, 52}, {9846.4, 33}, {9847.4, 5},  {9870.8, 43},
      {9873.1, 17}, {9886.7, 48}, {9889.5, 49}, {9895.7, 13}, {9901.5, 34}, {9904.9, 30},
      {9921.5, 55}, {9944.3, 38}, {9949.1, 1},  {9958.4, 40}, {9958.5, 17}, {9958.9, 42},
      {9962.7, 45}};
  std::string log = "time,node,cause\n";
  for (const auto& [hours, node] : faults) absl::StrAppend(&log, hours, " h,", node, ",gpu\n");
  const std::string trace = Saved("busy.csv", log);
  const std::string model = testing::TempDir() + "/model.yaml";
  EXPECT_THAT(DispatchCaptured(AllCommands(), {"fit", trace, "--nodes", "64", "--out", model}).err,
              HasSubstr("The rate changes"));
  const std::string job = JobFile(64, "415 d");
  const double replayed_s = ResultOf({"replay", job, trace}).run().causes(0).lost_s();
  const double fitted_s =
      ResultOf({"run", job, "--set", "failures={extends: " + model + "}"}).run().causes(0).lost_s();
  EXPECT_NEAR(replayed_s / 3600, 40, 2);
  EXPECT_NEAR(fitted_s / replayed_s, 1, 0.1);
}

}  // namespace
}  // namespace goodputsim::tools
