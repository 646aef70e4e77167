#include <gmock/gmock.h>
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
  const std::string flags = "--train-iters 100 --inprocess-restart --inprocess-hard-timeout 30";
  const schema::Scenario scenario =
      RunnableScenario({.script = {"t", kSmallModel + flags}, .nodes = 2});
  EXPECT_TRUE(scenario.recovery().has_in_process());
  EXPECT_EQ(scenario.recovery().hang_timeout(), 36);
}

schema::Scenario MegatronWith(const std::string& flags) {
  return RunnableScenario(
      {.script = {"t", kSmallModel + ("--train-iters 100 " + flags)}, .nodes = 12});
}

// To keep only the newest would send the job to its start after corruption.
TEST(RecoveryFlags, ARetentionInStepsIsReportedAndKeepsAll) {
  const schema::Scenario scenario = MegatronWith("--save-retain-interval 50");
  EXPECT_FALSE(scenario.checkpoint().has_keep());
  EXPECT_THAT(scenario.job().model().caveats(),
              testing::Contains(testing::ContainsRegex("a run's time.*--save-retain-interval 50")));
}

TEST(RecoveryFlags, MegatronSavesInTheBackgroundAndToPeers) {
  EXPECT_EQ(MegatronWith("--async-save").checkpoint().mode(), "async");
  EXPECT_EQ(MegatronWith("--non-persistent-ckpt-type local").checkpoint().tiers_size(), 0);
  const auto copies = [](const std::string& flags) {
    const schema::Scenario scenario =
        MegatronWith("--non-persistent-ckpt-type local --non-persistent-save-interval 5 " + flags);
    EXPECT_EQ(scenario.checkpoint().tiers().at(0).mode(), "peer_memory");
    return scenario.checkpoint().tiers().at(0).copies();
  };
  EXPECT_EQ(copies("--replication-factor 3"), 1);
  EXPECT_EQ(copies("--replication --replication-jump 16"), 2);
  EXPECT_EQ(copies("--replication --replication-jump 8 --replication-factor 3"), 3);
  // Ranks 0 and 4 share a node.
  EXPECT_EQ(copies("--replication --replication-jump 4"), 1);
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
async_mode = "async_with_pinned_mem"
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
  EXPECT_EQ(scenario.checkpoint().mode(), "async");
}

}  // namespace
}  // namespace goodputsim::scenarios
