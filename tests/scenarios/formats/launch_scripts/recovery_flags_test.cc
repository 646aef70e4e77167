#include <gtest/gtest.h>

#include <string>

#include "tests/scenarios/formats/launch_scripts/importing.h"

namespace goodputsim::scenarios {
namespace {

schema::Scenario RunnableScenario(const ImportRequest& request) {
  const Imported imported = ImportLaunch(request).value();
  EXPECT_EQ(CheckImported(imported, "job.yaml"), absl::OkStatus()) << imported.yaml;
  return ParseScenario(imported.yaml).value();
}

TEST(RecoveryFlags, MegatronRestartsInProcess) {
  const std::string flags =
      "--train-iters 100 --inprocess-restart --inprocess-hard-timeout 30 "
      "--save-retain-interval 50";
  const schema::Scenario scenario =
      RunnableScenario({.script = {"t", kSmallModel + flags}, .nodes = 2});
  EXPECT_TRUE(scenario.recovery().has_in_process());
  EXPECT_EQ(scenario.recovery().hang_timeout(), 36);
  EXPECT_EQ(scenario.checkpoint().keep(), 1);
}

TEST(RecoveryFlags, ATorchtitanLaunchIsOneOfItsGroupsReplicas) {
  const std::string text = R"(
[model]
name = "llama3"
flavor = "8B"
[training]
local_batch_size = 1
global_batch_size = 32
[checkpoint]
enable = true
keep_latest_k = 3
[fault_tolerance]
enable = true
group_size = 4
min_replica_size = 2)";
  const schema::Scenario scenario = RunnableScenario({.script = {"t.toml", text}, .nodes = 2});
  EXPECT_EQ(scenario.cluster().nodes(), 8);
  EXPECT_EQ(scenario.job().parallelism().shard_group(), 16);
  EXPECT_EQ(scenario.job().global_batch(), 128);
  EXPECT_EQ(scenario.recovery().scope(), "replica");
  EXPECT_EQ(scenario.recovery().replicas(), 4);
  EXPECT_EQ(scenario.recovery().min_replicas(), 2);
  EXPECT_EQ(scenario.checkpoint().keep(), 3);
}

}  // namespace
}  // namespace goodputsim::scenarios
