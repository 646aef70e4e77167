// Failures at stated times, from text to result.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/serialize.h"
#include "tests/scenarios/simulate/run/told_run.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::scenarios::incidents_test {
namespace {

using testing::Contains;
using testing::HasSubstr;

Simulation WithIncidents(const char* incidents, std::vector<Setting> settings = {},
                         const char* text = kRunOfFourSaves) {
  settings.push_back({"failures.incidents", incidents});
  absl::StatusOr<Simulation> simulation = TellRun(text, settings);
  EXPECT_TRUE(simulation.ok()) << simulation.status();
  return simulation.ok() ? *std::move(simulation) : Simulation{{}, Run()};
}

tools::Transcript RunFile(const std::string& text) {
  const std::string path = testing::TempDir() + "/incidents.yaml";
  std::ofstream(path) << text;
  return tools::DispatchCaptured(tools::AllCommands(), {"run", path, "--json"});
}

// The time and the nodes of each, before the run's end can differ.
std::vector<std::tuple<double, std::string, std::vector<int64_t>>> OtherFaults(
    const Simulation& simulation) {
  std::vector<std::tuple<double, std::string, std::vector<int64_t>>> faults;
  for (const schema::RunEvent& event : simulation.run->story.events) {
    if ((event.kind() != "fault" && event.kind() != "notice") || event.cause() == "incident")
      continue;
    faults.push_back({event.time_s(), event.cause(), {event.nodes().begin(), event.nodes().end()}});
  }
  return faults;
}

TEST(Incidents, ANodeFailsAtItsTime) {
  const schema::RunResult run = WithIncidents("[{at: 2500 s, node: 3}]").result.run();
  EXPECT_EQ(run.breakdown_s().lost_work(), 300);
  EXPECT_EQ(run.wall_time_s().mean(), 5400 + 300 + 100);
  EXPECT_EQ(run.replications(), 1);
  EXPECT_EQ(run.causes(0).name(), "incident");
  EXPECT_FALSE(run.has_system_mtbf_s());
  EXPECT_EQ(run.daly().note(), "leaves out the stated incidents");
}

TEST(Incidents, ComeInAnyOrderWithTheirOwnRepairAndEffect) {
  // The crash at 2,500 s waits 1,000 s for its node, and training resumes at 3,600 s. The hang
  // 400 s later is found after 50 s.
  const schema::RunResult run =
      WithIncidents(
          "[{at: 4000 s, node: 0, effect: hang, repair: 0, name: stuck}, "
          "{at: 2500 s, node: 7, repair: 1000 s}]",
          {{"recovery.spare_nodes", "0"}, {"recovery.causes", "[{name: stuck, detection: 50 s}]"}})
          .result.run();
  EXPECT_EQ(run.breakdown_s().waiting(), 1000);
  EXPECT_EQ(run.breakdown_s().detection(), 50);
  EXPECT_EQ(run.wall_time_s().mean(), 5400 + (300 + 1000 + 100) + (400 + 50 + 100));
}

TEST(Incidents, ASwitchOrARackTakesItsNodes) {
  // A leaf of 16 ports has 8 that face down, and so serves one rail of 8 nodes.
  const std::vector<Setting> cluster = {
      {"cluster.nodes", "16"}, {"cluster.fabric.radix", "16"}, {"cluster.nodes_per_rack", "2"}};
  const auto nodes_of = [&](const char* incidents) {
    const Simulation simulation = WithIncidents(incidents, cluster);
    std::vector<int64_t> nodes;
    for (const schema::RunEvent& event : simulation.run->story.events) {
      if (event.kind() == "swap") nodes.push_back(event.nodes(0));
    }
    EXPECT_EQ(simulation.result.run().interruptions().mean(), 1);
    return nodes;
  };
  EXPECT_THAT(nodes_of("[{at: 1 h, switch: leaf9, repair: 1 h}]"),
              testing::ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
  EXPECT_THAT(nodes_of("[{at: 1 h, rack: 3, repair: 1 h}]"), testing::ElementsAre(6, 7));
  const StoryMap map = WithIncidents("[]", cluster).run->story.map;
  ASSERT_EQ(map.switches.size(), 16);
  EXPECT_THAT(map.switches[8], Contains("leaf9"));
  EXPECT_THAT(map.switches[7], testing::Not(Contains("leaf9")));
}

TEST(Incidents, NeitherTheyNorAPolicyChangeTheOtherFailures) {
  constexpr char kLarge[] = R"(
replications: 2
cluster: {accelerator: h100-sxm, nodes: 256}
job: {step_time: 10 s, duration: 12 d}
checkpoint: {size: 1 TB, mode: peer_memory, stall: 30 s, tiers: [{mode: async}]}
)";
  constexpr char kTwo[] = "[{at: 3 d, node: 17, repair: 1 d}, {at: 4 d, switch: leaf1}]";
  for (const char* failures : {"llama3", "{example_trace: synthetic-year, trace_nodes: 512}",
                               "{sources: [{component: switch, mttf: 100 d, repair: 1 h}, {mttf: "
                               "90 d, distribution: weibull, shape: 0.7}]}"}) {
    SCOPED_TRACE(failures);
    const Setting origin = {"failures", failures};
    const Simulation plain = WithIncidents("[]", {origin}, kLarge);
    const Simulation struck = WithIncidents(kTwo, {origin}, kLarge);
    ASSERT_GT(OtherFaults(plain).size(), 10);
    EXPECT_EQ(OtherFaults(struck), OtherFaults(plain));
    EXPECT_EQ(OtherFaults(WithIncidents(kTwo, {origin, {"checkpoint.interval", "5 h"}}, kLarge)),
              OtherFaults(plain));
    EXPECT_EQ(struck.result.run().interruptions().mean(),
              plain.result.run().interruptions().mean() + 2);
    for (int tier = 0; tier < 2; ++tier) {
      EXPECT_EQ(struck.result.run().tiers(tier).interval_s(),
                plain.result.run().tiers(tier).interval_s());
    }
  }
}

TEST(Incidents, StrikeIdleHardwareToo) {
  const schema::RunResult run =
      WithIncidents("[{at: 2500 s, node: 3}, {at: 2550 s, node: 4}]", {{"failures.idle_rate", "0"}})
          .result.run();
  EXPECT_EQ(run.breakdown_s().restart(), 50 + 100);
}

TEST(Incidents, AreNotMetTwiceUnderTheirOwnEventLog) {
  constexpr char kOne[] = "[{at: 2500 s, node: 3, repair: 1 h}]";
  const std::string path = testing::TempDir() + "/incidents.csv";
  std::ofstream(path) << WithIncidents(kOne).run->story.csv;
  const schema::RunResult again = WithIncidents(kOne, {{"failures.trace", path}}).result.run();
  EXPECT_EQ(again.wall_time_s().mean(), 5800);
  EXPECT_EQ(again.causes(0).faults(), 1);
}

TEST(Incidents, ThoseWithoutEffectAreNamed) {
  EXPECT_THAT(WithIncidents("[{at: 1 s, node: 0}, {at: 2 h, node: 0}]").result.warnings(),
              Contains(HasSubstr("failures.incidents[1] has no effect, since the run is over")));
  EXPECT_THAT(
      WithIncidents("[{at: 1 s, node: 7}]", {{"job.parallelism.data", "8"}}).result.warnings(),
      Contains(HasSubstr("failures.incidents[0] has no effect, since the job does not")));
  EXPECT_THAT(
      WithIncidents("[{at: 1 s, node: 7}]", {{"checkpoint.interval", "daly"}}).result.warnings(),
      Contains(HasSubstr("The job never saves")));
}

TEST(Incidents, StrikeASharedCluster) {
  // The job loses 4 h, waits 2 h for its node, and then runs its 10 h.
  const tools::Transcript call = RunFile(R"(
cluster: {accelerator: h100-sxm, nodes: 4}
jobs: [{nodes: 4, runtime: 10 h}]
failures: {incidents: [{at: 4 h, node: 1, repair: 2 h}]}
recovery: {extends: instant, spare_nodes: 0}
)");
  schema::Result result;
  ASSERT_TRUE(FromJson(call.out, "out", result).ok()) << call.err;
  EXPECT_EQ(result.fleet().makespan_s(), 16 * 3600);
}

TEST(Incidents, MistakesNameTheirLineAndKey) {
  const std::string job =
      "cluster: {accelerator: h100-sxm, nodes: 8}\njob: {step_time: 1 s, steps: 9}\n";
  const std::pair<std::string, const char*> cases[] = {
      {"{at: 1 s}", ": say what fails"},
      {"{node: 1}", "at"},
      {"{at: 1 s, node: 8}", ".node: the cluster has no node 8. Choose one from 0 to 7."},
      {"{at: 1 s, rack: 99}", ".rack: the cluster has no rack 99"},
      {"{at: 1 s, switch: leaf999}", ".switch: "},
      {"{at: 1 s, node: 1, switch: leaf0}", "switch"}};
  for (const auto& [incident, message] : cases) {
    const tools::Transcript call =
        RunFile(absl::StrCat(job, "failures: {incidents: [", incident, "]}"));
    EXPECT_NE(call.exit_code, 0);
    EXPECT_THAT(call.err, testing::AllOf(HasSubstr("incidents.yaml:3: "),
                                         HasSubstr("failures.incidents[0]"), HasSubstr(message)));
  }
  const std::string one = "failures: {incidents: [{at: 1 s, node: 1}]}\n";
  EXPECT_THAT(RunFile(job + one + "recovery: {spare_nodes: 1}").err,
              HasSubstr("failures.incidents[0].repair: with recovery.spare_nodes set"));
  const std::string cluster = "cluster: {accelerator: h100-sxm, nodes: 2}\n" + one;
  EXPECT_THAT(
      RunFile(cluster +
              "serving: {model: llama3-8b, load: {rate: 1/s, input_tokens: 9, output_tokens: 9}}")
          .err,
      HasSubstr("failures.incidents: a service takes none"));
  EXPECT_THAT(RunFile(cluster +
                      "job: {model: llama3-8b, sequence_length: 2048, global_batch: 64, "
                      "parallelism: {zero: 3}, phases: [{steps: 5}, {steps: 5, global_batch: 32}]}")
                  .err,
              HasSubstr("failures.incidents: each of job.phases"));
}

}  // namespace
}  // namespace goodputsim::scenarios::incidents_test
