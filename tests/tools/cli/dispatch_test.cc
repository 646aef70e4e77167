#include "tools/cli/dispatch.h"

#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/text_file.h"
#include "sim/base/status.h"
#include "tests/tools/cli/transcript.h"
#include "tools/cli/help.h"
#include "tools/cli/invocation.h"

namespace goodputsim::tools {
namespace {

using ::testing::HasSubstr;

absl::Status Echo(Invocation& call) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  if (call.Value("fail") == "input") return BadInput("cluster.nodes", "is wrong.");
  if (call.Has("fail")) return absl::InternalError("broken");
  if (call.Has("report")) return call.WriteOutput("report", "page");
  call.out() << scenario.seed() << " " << scenario.cluster().nodes() << " "
             << absl::StrJoin(call.Values("FILE"), "+") << " " << call.options().fold;
  return absl::OkStatus();
}

std::vector<Command> EchoCommands() {
  return {{.name = "echo",
           .summary = "Print some of the scenario",
           .positionals = {ScenarioPositional(), {"FILE", "Any", false, true}},
           .flags = {{.name = "fail", .value = "HOW", .help = "Fail", .choices = {"input", "bug"}}},
           .common = {Common::kSet, Common::kSeed, Common::kThreads, Common::kNoFold,
                      Common::kReport, Common::kJson, Common::kCsv},
           .run = Echo}};
}

std::string DesignFile() {
  std::string path = ::testing::TempDir() + "design.yaml";
  EXPECT_TRUE(scenarios::WriteWholeFile(path, "cluster:\n  accelerator: h200\n  nodes: 2\n").ok());
  return path;
}

Transcript RunEcho(std::vector<std::string> words) {
  words.insert(words.begin(), {"echo", DesignFile()});
  return DispatchCaptured(EchoCommands(), words);
}

TEST(Dispatch, PassesArgumentsInAnyOrder) {
  EXPECT_EQ(RunEcho({}).out, "1 2  1");
  EXPECT_EQ(RunEcho({"--set", "cluster.nodes=3", "a", "--seed=7", "--no-fold", "-", "--set",
                     "cluster.fabric.oversubscription=[1, 2]", "--", "--b"})
                .out,
            "7 3 a+-+--b 0");
}

TEST(Dispatch, BadInputExitsWithTwoAndSaysWhy) {
  const std::vector<std::pair<std::vector<std::string>, const char*>> cases = {
      {{"--fail", "INPUT"}, "design.yaml:3: cluster.nodes: is wrong."},
      {{"--fail", "inptu"}, "Did you mean input?"},
      {{"--jsn"}, "unknown option --jsn. Did you mean --json?"},
      {{"--seed"}, "--seed needs a value"},
      {{"--seed", "-1"}, "--seed: seed: -1 is out of range"},
      {{"--seed", "1", "--seed", "2"}, "more than once"},
      {{"--threads", "many"}, "--threads: many is not a number"},
      {{"--set", "seed"}, "PATH=VALUE"},
      {{"--json", "--csv"}, "choose one"},
      {{"--report", "--json"}, "needs a file's name"},
      {{"--report", ::testing::TempDir() + "missing/r.html"}, "folder does not exist"},
      {{"--report", DesignFile()}, "also an input"}};
  for (const auto& [words, message] : cases) {
    const Transcript transcript = RunEcho(words);
    EXPECT_EQ(transcript.exit_code, 2) << message;
    EXPECT_EQ(transcript.out, "");
    EXPECT_THAT(transcript.err, HasSubstr(message));
  }
  EXPECT_THAT(DispatchCaptured(EchoCommands(), {"ecoh"}).err, HasSubstr("Did you mean echo?"));
  EXPECT_THAT(DispatchCaptured(EchoCommands(), {"echo"}).err, HasSubstr("SCENARIO is missing"));
}

TEST(Dispatch, OtherFailuresExitWithOne) {
  EXPECT_EQ(RunEcho({"--fail", "bug"}).exit_code, 1);
  std::ostream closed(nullptr);
  std::ostringstream err;
  Console console(closed, err, {});
  EXPECT_EQ(Dispatch(EchoCommands(), {"--version"}, console), 1);
  EXPECT_THAT(err.str(), HasSubstr("could not be written"));
}

TEST(Dispatch, AFailedCommandKeepsTheEarlierFile) {
  const std::string report = ::testing::TempDir() + "report.html";
  EXPECT_EQ(RunEcho({"--report", report}).exit_code, 0);
  EXPECT_EQ(RunEcho({"--report", report, "--fail", "bug"}).exit_code, 1);
  EXPECT_EQ(*scenarios::ReadTextFile(report), "page");
}

TEST(Help, EveryFormListsTheFlags) {
  EXPECT_THAT(RunEcho({"--help"}).out, HasSubstr("echo SCENARIO [FILE...] [OPTIONS]"));
  EXPECT_THAT(ManualPage(EchoCommands()), HasSubstr("\\-\\-no\\-fold"));
  EXPECT_THAT(BashCompletion(EchoCommands()), HasSubstr("--fail) words='input bug'"));
  EXPECT_THAT(ZshCompletion(EchoCommands()), HasSubstr("'--fail[Fail]:HOW:(input bug)'"));
}

}  // namespace
}  // namespace goodputsim::tools
