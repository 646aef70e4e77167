// `replay` and `fit` as a user calls them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "absl/strings/str_split.h"
#include "tools/cli/dispatch.h"
#include "tools/commands/fit/fit_command.h"
#include "tools/commands/replay/replay_command.h"

namespace goodputsim::tools {
namespace {

using testing::HasSubstr;

std::string FileWith(const std::string& name, const std::string& text) {
  const std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

// 3,000 s of work, saved every 1,000 s in 100 s, and 60 s to recover.
Transcript ReplayText(const std::string& trace, std::vector<std::string> words = {}) {
  words.insert(words.begin(), {"replay", FileWith("job.yaml", R"(
cluster: {accelerator: h100-sxm, nodes: 4}
job: {step_time: 10 s, steps: 300}
checkpoint: {interval: 1000 s, write_time: 100 s}
recovery: {extends: instant, restart: 1 min}
)"),
                               FileWith("trace.csv", trace)});
  return DispatchCaptured(ReplayCommands(), words);
}

void ExpectFitsTheTerminal(const std::string& text) {
  for (absl::string_view line : absl::StrSplit(text, '\n'))
    EXPECT_LE(DisplayWidth(line), kTerminalColumns) << line;
}

TEST(ReplayCommand, GivesTheHandWorkedTimeAndSaysThatTheTraceEnded) {
  const Transcript result = ReplayText("time,node\n2500 s,1\n", {"--json"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("\"mean\": 3560"));
  EXPECT_THAT(result.err, HasSubstr("outlasts the trace"));
}

TEST(ReplayCommand, TellsTheStoryWithCausesAsPlainText) {
  const Transcript result = ReplayText("time,node,cause\n2500 s,gpu-7,\x1b[2Jfan\n", {"--watch"});
  EXPECT_THAT(result.out, HasSubstr("Node gpu-7 crashes (\\x1b[2Jfan)."));
  EXPECT_THAT(result.out, HasSubstr("falls back to step 200 and loses 5.00 min of work"));
  EXPECT_THAT(result.out, testing::Not(HasSubstr("\x1b")));
  ExpectFitsTheTerminal(result.out);
}

TEST(ReplayCommand, SetsPoliciesSideBySide) {
  const Transcript result =
      ReplayText("time,node\n2500 s,1\n",
                 {"--policy", "never", "--policy", "checkpoint.interval=500s,recovery.restart=0"});
  EXPECT_THAT(result.out, testing::ContainsRegex("never +92.7 min"));
  EXPECT_THAT(result.out, testing::ContainsRegex("60.0 min +83.3%"));
  const Transcript example = DispatchCaptured(ReplayCommands(), {"replay", "trace-policies"});
  EXPECT_THAT(example.out, HasSubstr("asynchronous"));
  EXPECT_EQ(example.err, "");
  ExpectFitsTheTerminal(example.out);
}

TEST(ReplayCommand, NamesTheRowOrTheFlagAtFault) {
  const std::pair<Transcript, const char*> cases[] = {
      {ReplayText("time,node\n1 s,1\nsoon,2\n"), "trace.csv:3:"},
      {ReplayText("time,node\n1 s,9\n", {"--nodes", "8"}), "trace.csv:2:"},
      {ReplayText("time,node,component\n1 s,leaf99,switch\n"), "trace.csv:2:"},
      {ReplayText("time,node\n1 s,1\n", {"--set", "recovery.spare_nodes=1"}), "failures.repair"},
      {ReplayText("time,node\n1 s,1\n", {"--from", "later"}), "--from"},
      {ReplayText("time,node\n1 s,1\n", {"--map", "xid:13"}), "--map"},
      {ReplayText("time,node\n1 s,1\n", {"--policy", "cluster.nodes=8"}), "sweep"}};
  for (const auto& [result, words] : cases) {
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr(words));
    EXPECT_EQ(result.out, "");
  }
}

TEST(FitCommand, LeadsWithTheRateAndEndsWithASectionToPaste) {
  const Transcript result =
      DispatchCaptured(FitCommands(), {"fit", "synthetic-year", "--nodes", "512"});
  EXPECT_THAT(result.out, testing::StartsWith("784 faults in 365 days: system MTBF 11.2 h"));
  EXPECT_THAT(result.out, HasSubstr("\nfailures:\n  sources:\n"));
  ExpectFitsTheTerminal(result.out);
}

}  // namespace
}  // namespace goodputsim::tools
