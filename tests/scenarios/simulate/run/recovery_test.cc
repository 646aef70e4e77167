// Ways to fail, save and recover beyond a restart from a checkpoint, from text to result.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/simulate/run/job_maps.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "scenarios/simulate/simulate.h"
#include "sim/closed_forms/reliability.h"

namespace goodputsim::scenarios {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kThirtyNodes[] = R"(
replications: 20
cluster: {accelerator: h100-sxm, nodes: 30}
job: {step_time: 10 s, duration: 10 d}
failures: {sources: [{name: bug, mttf: 30 h, repair: 0}]}
checkpoint: {interval: 10 min, write_time: 0}
recovery: instant
)";

constexpr char kSmallModel[] = R"(
replications: 2
cluster: {accelerator: h100-sxm, nodes: 8}
job: {model: llama3-8b, sequence_length: 2048, global_batch: 64, parallelism: {zero: 3}, duration: 1 d}
failures: {sources: [{name: bug, mttf: 30 h, repair: 1 h}]}
)";

constexpr char kLargeModel[] = R"(
replications: 4
cluster: {accelerator: h100-sxm, accelerators: 98304, storage: {write_bandwidth: 2 TB/s}}
job:
  model: llama3-405b
  sequence_length: 8192
  global_batch: 12288
  parallelism: {tensor: 8, pipeline: 16, virtual_stages: 8}
  duration: 30 d
failures: llama3
checkpoint: peer-memory
recovery: {spare_nodes: 96}
)";

absl::StatusOr<Simulation> Play(const char* text, const std::vector<Setting>& settings,
                                int threads = 1, const RunRequest& request = {}) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text, settings));
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  const Options options = {.threads = threads};
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, options));
  return SimulateFromStep(resolved, step, options, request);
}

schema::Result Played(const char* text, const std::vector<Setting>& settings) {
  const auto simulation = Play(text, settings);
  EXPECT_TRUE(simulation.ok()) << simulation.status();
  return simulation.ok() ? simulation->result : schema::Result();
}

std::string WarningsOf(const schema::Result& result) {
  return absl::StrJoin(result.warnings(), "\n");
}

TEST(Recovery, ItsEnumsHaveTheWordsOfTheirKeys) {
  for (const auto* message :
       {schema::Recovery::descriptor(), schema::CauseRecovery::descriptor()}) {
    const auto words = [&](const char* name) {
      return message->FindFieldByName(name)->options().GetExtension(schema::key).choices();
    };
    EXPECT_THAT(words("scope"), testing::ElementsAreArray(WordsOf<RecoveryScope>()));
    EXPECT_THAT(words("state"), testing::ElementsAreArray(WordsOf<StateSource>()));
  }
}

// Each replica is up for 1,800 s on average and away for 24 s, and a step is kept if none of those
// that run fails within it.
TEST(Recovery, ByReplicaFollowsItsClosedForm) {
  const schema::Result result = Played(kThirtyNodes, {{"failures.sources[0].mttf", "30 min"},
                                                      {"job.duration", "2 d"},
                                                      {"checkpoint.interval", "never"},
                                                      {"recovery.scope", "replica"},
                                                      {"recovery.replicas", "30"},
                                                      {"recovery.restart", "24 s"}});
  const double up = std::exp(-24 / 1800.0);
  EXPECT_NEAR(result.run().replicas().mean_running(), 30 * up, 0.02);
  EXPECT_NEAR(result.run().replicas().steps_kept(), std::exp(-10 * up / 60), 0.003);
  EXPECT_NEAR(result.run().goodput().mean(), up * std::exp(-10 * up / 60), 0.003);
  EXPECT_THAT(WarningsOf(result), HasSubstr("Recovery by replica is unvalidated: "));
  EXPECT_THAT(WarningsOf(Played(kThirtyNodes, {})), Not(HasSubstr("unvalidated")));
}

constexpr char kTorchft[] = R"(
replications: 20
cluster: {accelerator: h100-sxm, nodes: 30}
job: {step_time: 10.9 s, duration: 66000 s}
failures: {sources: [{component: job, mttf: 60 s}]}
checkpoint: {interval: never}
recovery: {scope: replica, replicas: 30, detection: 0, restart: 23 s, warmup: 0}
)";

// A step is kept if no failure falls within it, and 24 s / 60 s replicas are away.
TEST(JobFaults, StrikeOneReplicaUnlessTheirCauseSaysOtherwise) {
  const schema::Result result = Played(kTorchft, {});
  EXPECT_NEAR(result.run().goodput().mean(), std::exp(-10.9 / 60) * (1 - 24.0 / 60 / 30), 0.005);
  EXPECT_THAT(WarningsOf(result), HasSubstr("(job) is taken to strike one running replica"));
  const schema::Result whole = Played(kTorchft, {{"recovery.causes", "[{name: job, scope: job}]"}});
  EXPECT_EQ(whole.run().recoveries().by_replica(), 0);
  EXPECT_EQ(whole.run().recoveries().from_checkpoint(), 0);
  EXPECT_GT(whole.run().recoveries().from_start(), 0);
  // Only the steps since the last of 1,100 failures are kept.
  EXPECT_LT(whole.run().replicas().steps_kept(), 0.01);
  EXPECT_THAT(WarningsOf(whole), Not(HasSubstr("component job")));
}

TEST(JobFaults, WithARepairTimeStopEveryReplicaAndCheckpointsPlanForThat) {
  const schema::Result result = Played(
      kTorchft, {{"failures.sources[0].repair", "1 s"}, {"checkpoint", "{write_time: 1 s}"}});
  EXPECT_EQ(result.run().recoveries().by_replica(), 0);
  EXPECT_NEAR(result.run().replicas().state_mtbf_s(), 60, 2);
  EXPECT_THAT(WarningsOf(result), HasSubstr("has a repair time is taken to stop every replica"));
}

TEST(JobFaults, LeaveThePeersStateAliveUnlessTheirCauseSaysOtherwise) {
  std::vector<Setting> settings = {{"failures.sources", "[{component: job, mttf: 1 d}]"},
                                   {"recovery.state", "peer"},
                                   {"recovery.replicas", "30"}};
  const schema::Result result = Played(kThirtyNodes, settings);
  EXPECT_GT(result.run().recoveries().from_peer(), 0);
  EXPECT_EQ(result.run().recoveries().from_peer(), result.run().interruptions().mean());
  EXPECT_THAT(WarningsOf(result), HasSubstr("the others keep their state"));
  settings.push_back({"recovery.causes", "[{name: job, state: checkpoint}]"});
  EXPECT_EQ(Played(kThirtyNodes, settings).run().recoveries().from_peer(), 0);
}

// Of every 18 min, FT-HSDP stalls for 10; or for 3, with one of 12 replicas away for 7 more.
TEST(JobFaults, CostInATraceWhatANodesFailureDoes) {
  for (const bool of_job : {false, true}) {
    const std::string path = testing::TempDir() + "/every_18_min.csv";
    std::string rows = "time_s,node,component,duration_s\n";
    for (int i = 0; i < 240; ++i)
      absl::StrAppend(&rows, 100 + 1080 * i, ",", i % 12, of_job ? ",job,0\n" : ",node,3600\n");
    std::ofstream(path) << rows;
    const auto goodput = [&](const char* keys) {
      return Played(kThirtyNodes, {{"cluster.nodes", "12"},
                                   {"job", "{step_time: 1 s, duration: 3 d}"},
                                   {"failures.trace", path},
                                   {"checkpoint.interval", "1 s"},
                                   {"recovery", absl::StrCat("{extends: instant, ", keys, "}")}})
          .run()
          .goodput()
          .mean();
    };
    // Each failure may also spoil a step.
    EXPECT_NEAR(goodput("restart: 10 min"), 8 / 18.0, 1.5 / 1080);
    EXPECT_NEAR(goodput("scope: replica, replicas: 12, regroup: 3 min, restart: 7 min"),
                (15 - 7 / 12.0) / 18, 1.5 / 1080);
  }
}

TEST(Recovery, APeersCopyOfUnknownSizeTakesItsFixedTime) {
  const auto copy = [](const std::vector<Setting>& settings) {
    const schema::Result result = Played(kTorchft, settings);
    return std::pair(
        result.run().replicas().peer_copy_s(),
        absl::StrContains(WarningsOf(result), "recovery.peer_copy or checkpoint.size"));
  };
  EXPECT_EQ(copy({}), std::pair(1.0, true));
  EXPECT_EQ(copy({{"checkpoint.write_time", "2 min"}}), std::pair(1.0, true));
  EXPECT_EQ(copy({{"recovery.load", "2 min"}}), std::pair(1.0, true));
  EXPECT_EQ(copy({{"recovery.load", "0"}}), std::pair(0.0, false));
  EXPECT_EQ(copy({{"recovery.peer_copy", "5 s"}}), std::pair(5.0, false));
}

TEST(Recovery, AWarningSaysWhenTheJobStartsOver) {
  constexpr char kWords[] = "goes back to its first step";
  const Setting never = {"checkpoint.interval", "never"};
  const Setting peers = {"recovery", "{extends: instant, state: peer, replicas: 30}"};
  const Setting corruption = {"failures.sources[0]", "{mttf: 30 d, effect: corruption, repair: 0}"};
  const auto warnings = [](const std::vector<Setting>& settings) {
    return WarningsOf(Played(kThirtyNodes, settings));
  };
  EXPECT_THAT(warnings({never}), HasSubstr(kWords));
  EXPECT_THAT(warnings({never, peers, corruption}), HasSubstr(kWords));
  EXPECT_THAT(warnings({never, peers}), Not(HasSubstr(kWords)));
  EXPECT_THAT(warnings({peers, corruption}), Not(HasSubstr(kWords)));
  EXPECT_THAT(warnings({{"job.duration", "20 min"}}), Not(HasSubstr(kWords)));
}

// Only corruption, once a day, needs a checkpoint. The crashes come every hour.
TEST(Recovery, TheClosedFormsCountTheFailuresThatNeedACheckpoint) {
  const schema::RunResult run =
      Played(kThirtyNodes,
             {{"failures.sources", "[{mttf: 30 h}, {mttf: 30 d, effect: corruption}]"},
              {"checkpoint", "{interval: young_daly, write_time: 1 min}"},
              {"recovery", "{extends: instant, scope: replica, replicas: 30}"}})
          .run();
  EXPECT_NEAR(run.system_mtbf_s(), 86400 / 25.0, 1e-6);
  EXPECT_NEAR(run.replicas().state_mtbf_s() / 86400, 1, 0.1);
  EXPECT_DOUBLE_EQ(run.young_daly().interval_s(),
                   std::sqrt(2 * 60 * run.replicas().state_mtbf_s()));
  EXPECT_NEAR(run.checkpoint_interval_s(), run.young_daly().interval_s(), 5);
  // At its best interval the form loses sqrt(2 x write / MTBF).
  EXPECT_NEAR(run.young_daly().goodput(), 1 - std::sqrt(2 * 60 / 86400.0), 0.005);
  EXPECT_FALSE(run.daly().in_range());
}

// Each of 4 lemons is evicted once, and sound nodes 200 x 60 d / 1,000 d = 12 times.
TEST(Quarantine, CountsEvictions) {
  constexpr char kHotNodes[] = R"(
    replications: 200
    cluster: {accelerator: h100-sxm, nodes: 200}
    job: {step_time: 10 s, duration: 60 d}
    failures:
      sources: [{mttf: 1000 d, effect: slow, slowdown: 1.5, repair: 6 h, repair_distribution: fixed,
                 evict_after: 20 min}]
      lemons: {share: 2%, rate_factor: 500}
    checkpoint: {interval: 30 min, write_time: 1 min}
    recovery: {quarantine: {after: 1}})";
  const schema::Result result = Played(kHotNodes, {});
  EXPECT_NEAR(result.run().interruptions().mean(), 4 + 12, 3 * std::sqrt(12 / 200.0));
  EXPECT_THAT(WarningsOf(result), Not(HasSubstr("no effect")));
  for (const Setting& setting :
       {Setting{"failures.sources[0].evict_after", "null"}, Setting{"recovery.spare_nodes", "0"},
        Setting{"failures", "{lemons: {share: 0}, sources: [{component: job, mttf: 1 d}]}"}}) {
    EXPECT_THAT(WarningsOf(Played(kHotNodes, {setting})),
                HasSubstr("recovery.quarantine has no effect"));
  }
}

TEST(Quarantine, IsBlamedForThePoolThatItDrains) {
  std::vector<Setting> settings = {{"recovery", "{quarantine: {after: 1}, spare_nodes: 4}"}};
  const std::string warnings = WarningsOf(Played(kThirtyNodes, settings));
  EXPECT_THAT(warnings, HasSubstr("set recovery.quarantine.duration"));
  EXPECT_THAT(warnings, Not(HasSubstr("idle hardware")));
  settings.push_back({"job", "{step_time: 10 s, steps: 200k}"});
  EXPECT_EQ(KeyOf(Play(kThirtyNodes, settings).status()), "recovery.quarantine.duration");
  settings.push_back({"recovery.quarantine.duration", "1 min"});
  EXPECT_THAT(WarningsOf(Played(kThirtyNodes, settings)), Not(HasSubstr("uses up")));
}

// With a failure every hour, a recovery of R leaves exp(-R / 1 h) of the time.
TEST(Recovery, InProcessIsForNodesThatStayOrSparesThatStandBy) {
  const auto recovery_s = [](const char* repair, const char* spares) {
    const schema::Result result = Played(
        kThirtyNodes,
        {{"recovery", "{extends: in-process, detection: 60 s, restart: 180 s, warmup: 120 s}"},
         {"recovery.in_process.spares", spares},
         {"failures.sources[0].repair", repair}});
    EXPECT_THAT(WarningsOf(result), HasSubstr("In-process restart is unvalidated: "));
    return -3600 * std::log(result.run().availability().mean());
  };
  EXPECT_NEAR(recovery_s("0", "false") / (1 + 10 + 1.5), 1, 0.05);
  EXPECT_NEAR(recovery_s("1 h", "false") / (60 + 180 + 120), 1, 0.05);
  EXPECT_NEAR(recovery_s("1 h", "true") / (60 + 10 + 1.5 + 120), 1, 0.05);
}

// It loses as much as a free checkpoint after every step would.
TEST(Recovery, StateFromAPeerNeedsNoCheckpoint) {
  const schema::RunResult run = Played(kThirtyNodes, {{"checkpoint", "null"},
                                                      {"checkpoint.interval", "never"},
                                                      {"recovery.state", "peer"},
                                                      {"recovery.replicas", "30"}})
                                    .run();
  EXPECT_EQ(run.goodput().mean(),
            Played(kThirtyNodes, {{"checkpoint.interval", "10 s"}}).run().goodput().mean());
  EXPECT_EQ(run.recoveries().from_peer(), run.interruptions().mean());
}

TEST(Recovery, DiffersByCause) {
  const schema::RunResult run =
      Played(kThirtyNodes,
             {{"failures.sources",
               "[{name: bug, mttf: 3000 h}, {name: stuck, mttf: 3000 h, effect: hang}]"},
              {"checkpoint.interval", "10 s"},
              {"recovery.restart", "7 s"},
              {"recovery.causes", "[{name: stuck, detection: 50 s, restart: 20 s, warmup: 3 s}]"}})
          .run();
  ASSERT_EQ(run.causes(0).name(), "stuck");
  const double hangs = run.causes(0).interruptions();
  EXPECT_NEAR(run.breakdown_s().detection(), 50 * hangs, 1e-6);
  EXPECT_NEAR(run.breakdown_s().warmup(), 3 * hangs, 1e-6);
  EXPECT_NEAR(run.breakdown_s().restart(), 20 * hangs + 7 * run.causes(1).interruptions(), 1e-6);
}

TEST(Recovery, AReplicaIsTheRanksThatHoldAWholeCopy) {
  const Setting by_replica = {"recovery.scope", "replica"};
  const Setting groups = {"job.parallelism.shard_group", "16"};
  EXPECT_EQ(Played(kSmallModel, {by_replica, groups}).run().replicas().count(), 4);
  EXPECT_EQ(Played(kSmallModel, {by_replica, groups, {"recovery.replicas", "2"}})
                .run()
                .replicas()
                .count(),
            2);
  std::vector<Setting> experts = {
      by_replica, {"job.model", "qwen3-30b-a3b"}, {"job.parallelism", "{expert: 32, zero: 0}"}};
  EXPECT_EQ(Played(kSmallModel, experts).run().replicas().count(), 2);
  experts.push_back({"job.parallelism.zero", "1"});
  for (const auto& [settings, key, words] :
       std::vector<std::tuple<std::vector<Setting>, std::string, std::string>>{
           {{by_replica}, "recovery.scope", "shard_group"},
           {{{"recovery.state", "peer"}}, "recovery.state", "shard_group"},
           {{by_replica, groups, {"recovery.replicas", "3"}}, "recovery.replicas", "divisor of 4"},
           {experts, "recovery.scope", "experts' state"},
           {{by_replica, groups, {"job.model", "qwen3-30b-a3b"}},
            "recovery.scope",
            "zero to 0 and remove shard_group"}}) {
    const Resolved resolved = *Resolve(*ParseScenario(kSmallModel, settings));
    EXPECT_EQ(KeyOf(CheckReplicas(resolved.scenario, PrepareStep(resolved, {})->job())), key);
    const absl::Status status = Play(kSmallModel, settings).status();
    EXPECT_EQ(KeyOf(status), key) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(words));
  }
}

TEST(Recovery, AJobDoesNotShrinkBelowWhatFits) {
  const schema::Result result =
      Played(kLargeModel, {{"recovery", "{extends: fast, spare_nodes: 0, when_empty: shrink}"}});
  EXPECT_EQ(result.run().least_replicas_that_fit(), 768);
  EXPECT_EQ(result.run().breakdown_s().degraded(), 0);
  EXPECT_THAT(WarningsOf(result), HasSubstr("does not shrink below 768 replicas: on 767"));
}

TEST(Recovery, TheLeastSizeThatFitsIsThatOfTheLayoutsThemselves) {
  std::vector<Setting> settings = {{"recovery", "{spare_nodes: 0, when_empty: shrink}"},
                                   {"job.global_batch", "null"},
                                   {"job.microbatches", "4"}};
  const auto least_on = [&](int replicas) {
    std::vector<Setting> fewer = settings;
    fewer.push_back({"job.parallelism.data", absl::StrCat(replicas)});
    return Played(kSmallModel, fewer).memory().low_bytes();
  };
  settings.push_back({"cluster.accelerator.memory",
                      absl::StrCat(std::llround((least_on(21) + least_on(20)) / 2), " B")});
  EXPECT_EQ(Played(kSmallModel, settings).run().least_replicas_that_fit(), 21);
}

// Ten racks of 18 trays each hold a block of 16, and 2% of the trays in service are down.
constexpr char kTenRacks[] = R"(
replications: 20
cluster: {extends: gb200-nvl72, nodes: 180, placement: {kind: aligned, group: 64}}
job: {step_time: 10 s, duration: 4000 d}
failures: {sources: [{name: tray, mttf: 49 d, repair: 1 d}]}
checkpoint: {interval: 1 h, write_time: 0}
recovery: {extends: instant, spare_nodes: 0}
)";

// Each rack is a pool of its own, and the job runs while all ten are complete.
TEST(SpareTrays, EachRackRunsOutByItself) {
  const schema::Result result = Played(kTenRacks, {});
  EXPECT_EQ(result.run().nodes(), 160);
  EXPECT_EQ(result.run().spares().in_racks(), 20);
  const double complete =
      sim::SolveSparePool({.nodes = 16, .spares = 2, .node_mttf_s = 49, .repair_s = 1})
          .share_complete;
  EXPECT_NEAR(result.run().factors().scheduling(), std::pow(complete, 10), 0.003);
  EXPECT_THAT(WarningsOf(result), HasSubstr("spare trays is unvalidated: "));
}

TEST(SpareTrays, FurtherSparesHelpOnlyIfTheyCanTakeABlock) {
  const double waiting_s = Played(kTenRacks, {}).run().breakdown_s().waiting();
  const schema::Result few = Played(kTenRacks, {{"recovery.spare_nodes", "15"}});
  EXPECT_EQ(few.run().breakdown_s().waiting(), waiting_s);
  EXPECT_THAT(WarningsOf(few), HasSubstr("too few to take a block of 16"));
  const schema::Result rack = Played(kTenRacks, {{"recovery.spare_nodes", "18"}});
  EXPECT_LT(rack.run().breakdown_s().waiting(), waiting_s / 5);
  EXPECT_GT(rack.run().spares().block_moves(), 0);
  EXPECT_EQ(Played(kTenRacks, {{"recovery.spare_nodes", "null"}}).run().breakdown_s().waiting(), 0);
}

TEST(SpareTrays, AWarningSaysWhenAnySpareHelpsAnyRack) {
  const Setting unlimited = {"recovery.spare_nodes", "null"};
  const Setting no_group = {"cluster.placement", "null"};
  const auto warnings = [](const std::vector<Setting>& settings) {
    return WarningsOf(Played(kTenRacks, settings));
  };
  EXPECT_THAT(warnings({unlimited}), HasSubstr("every rack is taken to have unlimited spares"));
  EXPECT_THAT(warnings({no_group}), HasSubstr("any spare is taken to help any rack"));
  const auto silent = Not(testing::ContainsRegex("(every|any) rack"));
  EXPECT_THAT(warnings({}), silent);
  EXPECT_THAT(warnings({unlimited, {"failures.sources[0].repair", "0"}}), silent);
  EXPECT_THAT(WarningsOf(Played(kThirtyNodes, {{"recovery.spare_nodes", "1"},
                                               {"failures.sources[0].repair", "1 h"}})),
              silent);
}

TEST(IdleRate, DecidesTheGoodputOfAJobThatIsShortOfSpares) {
  constexpr char kShortOfSpares[] = R"(
    replications: 20
    cluster: {accelerator: h100-sxm, accelerators: 98304}
    job: {step_time: 6 s, duration: 30 d}
    failures: llama3
    checkpoint: {interval: 1 min, write_time: 3 s, stall: 0.1 s}
    recovery: {extends: fast, spare_nodes: 32})";
  const schema::Result busy = Played(kShortOfSpares, {});
  EXPECT_NEAR(busy.run().goodput().mean(), 0.19, 0.03);
  EXPECT_THAT(WarningsOf(busy), testing::ContainsRegex("about 7.% if it never fails"));
  const schema::Result idle = Played(kShortOfSpares, {{"failures.idle_rate", "0"}});
  EXPECT_NEAR(idle.run().goodput().mean(), 0.74, 0.03);
  EXPECT_THAT(WarningsOf(idle), HasSubstr("idle hardware is unvalidated: "));
  EXPECT_THAT(WarningsOf(Played(kShortOfSpares, {{"recovery.spare_nodes", "96"}})),
              Not(HasSubstr("idle hardware")));
}

// A recovery of R, begun again at the rate r / M, takes (exp(r R / M) - 1) M / r.
TEST(IdleRate, ThinsTheFaultsDuringARecovery) {
  const schema::RunResult run =
      Played(kThirtyNodes,
             {{"recovery.restart", "1 h"}, {"failures.idle_rate", "50%"}, {"replications", "200"}})
          .run();
  EXPECT_NEAR(run.availability().mean(), 1 / (1 + std::expm1(0.5) / 0.5), 0.007);
}

TEST(Checkpoints, InPeerMemoryHaveFixedCostsAndTheirBytesAreCounted) {
  const schema::RunResult run = Played(kLargeModel, {}).run();
  ASSERT_EQ(run.tiers_size(), 2);
  // The least stall that has been published.
  EXPECT_GE(run.tiers(0).stall_s(), 0.36);
  EXPECT_GE(run.tiers(0).load_s(), 1);
  EXPECT_GT(run.tiers(1).interval_s(), 120);
  EXPECT_DOUBLE_EQ(run.storage_bytes_written(), run.tiers(1).written() * run.checkpoint_bytes());
  EXPECT_DOUBLE_EQ(run.tiers(0).bytes_kept_peak(), 2 * run.checkpoint_bytes());
}

TEST(Checkpoints, OneNodeHoldsOneCopy) {
  const schema::Result result = Played(
      kThirtyNodes, {{"cluster.nodes", "1"}, {"checkpoint", "{mode: peer_memory, size: 1 TB}"}});
  EXPECT_DOUBLE_EQ(result.run().tiers(0).bytes_kept_peak(), 1e12);
  EXPECT_THAT(WarningsOf(result), HasSubstr("so it has only 1."));
}

// Nine checkpoints of 1 TB divide the run into ten equal periods.
TEST(Checkpoints, TheBytesKeptFollowTheRetention) {
  const auto kept_tb = [](const char* keys) {
    const schema::RunResult run =
        Played(kThirtyNodes,
               {{"failures", "null"},
                {"job.steps", "1000"},
                {"checkpoint", absl::StrCat("{interval: 1000 s, size: 1 TB", keys, "}")}})
            .run();
    EXPECT_EQ(run.storage_bytes_written(), 9e12);
    return std::pair(run.storage_bytes_kept_mean() / 1e12, run.storage_bytes_kept_peak() / 1e12);
  };
  using testing::DoubleEq;
  using testing::DoubleNear;
  using testing::Pair;
  EXPECT_THAT(kept_tb(""), Pair(DoubleEq(4.5), DoubleEq(9)));
  EXPECT_THAT(kept_tb(", keep: 2"), Pair(DoubleEq((0 + 1 + 8 * 2) / 10.0), DoubleEq(2)));
  // The third, sixth and ninth stay. The count is right to within half a checkpoint.
  EXPECT_THAT(kept_tb(", keep: 2, keep_every: 3000 s"),
              Pair(DoubleNear(2.4, 0.5), DoubleNear(4, 0.5)));
}

TEST(Checkpoints, AWarningSaysWhenCorruptionOutlastsThem) {
  const auto warnings = [](const char* keep) {
    return WarningsOf(
        Played(kThirtyNodes,
               {{"failures.sources", "[{mttf: 1 y, effect: corruption, found_after: 20 min}]"},
                {"checkpoint.keep", keep}}));
  };
  EXPECT_THAT(warnings("2"), HasSubstr("starts over"));
  EXPECT_THAT(warnings("3"), Not(HasSubstr("starts over")));
}

// Nine saves. The first stalls 20 s and writes for 436 s, and training runs at half speed
// meanwhile.
TEST(Checkpoints, TheFirstSaveAndAWriteInTheBackgroundCostTraining) {
  const schema::RunResult run =
      Played(kThirtyNodes, {{"failures", "null"},
                            {"job.steps", "1000"},
                            {"checkpoint",
                             "{interval: 1000 s, stall: 0.5 s, write_time: 67 s, first_stall: 20 "
                             "s, first_write_time: 436 s, slowdown: 2}"}})
          .run();
  EXPECT_DOUBLE_EQ(run.breakdown_s().checkpoint(), 20 + 436 / 2.0 + 8 * (0.5 + 67 / 2.0));
  EXPECT_DOUBLE_EQ(run.tiers(0).stall_s(), 0.5);
  EXPECT_DOUBLE_EQ(run.tiers(0).write_s(), 67);
}

// A node has 400 GB, which its NICs pass in 1 s.
TEST(Checkpoints, AnErasureCodeSendsItsParityAndReadsItsDataShards) {
  const schema::Result result =
      Played(kThirtyNodes, {{"checkpoint", "null"},
                            {"checkpoint", "{size: 12 TB, data_shards: 4, parity_shards: 2}"},
                            {"recovery.load", "null"},
                            {"cluster.nic", "{count: 8, bandwidth: 50 GB/s}"}});
  const schema::RunResult::Tier& tier = result.run().tiers(0);
  EXPECT_DOUBLE_EQ(tier.write_s(), 1 + 2);
  EXPECT_DOUBLE_EQ(tier.load_s(), 1 + 4);
  EXPECT_DOUBLE_EQ(tier.bytes_kept_peak(), 12e12 * (4 + 2) / 4);
  EXPECT_THAT(WarningsOf(result), HasSubstr("Erasure coding is unvalidated: "));
}

TEST(Forecast, ADeadlineJustPastTheMeanIsNoCertainty) {
  const auto run_with = [](const std::vector<Setting>& settings) {
    return Simulate(LoadScenario("llama3-405b-16k", settings)->value, {.threads = 1})->run();
  };
  const double mean_s = run_with({}).wall_time_s().mean();
  const schema::RunResult run =
      run_with({{"recovery.deadline", absl::StrCat(std::llround(1.05 * mean_s), " s")}});
  EXPECT_EQ(run.deadline().chance(), 1);
  EXPECT_GT(run.forecast().deadline_chance(), 0.5);
  EXPECT_LT(run.forecast().deadline_chance(), 0.8);
}

std::vector<Setting> EveryWayAtOnce() {
  return {{"failures", R"({idle_rate: 30%, lemons: {share: 10%, rate_factor: 20}, sources: [
            {name: bug, mttf: 20 d, repair: 0},
            {name: gpu, component: accelerator, mttf: 200 d, repair: 6 h},
            {name: hang, mttf: 40 d, effect: hang, repair: 0},
            {name: hot, mttf: 50 d, effect: slow, slowdown: 1.4, repair: 5 h, evict_after: 3 h, episode: 10 min, episode_gap: 20 min},
            {name: sdc, mttf: 200 d, effect: corruption, repair: 1 h},
            {name: nan, component: job, mttf: 3 d}]})"},
          {"checkpoint",
           "{interval: daly, stall: 1 s, write_time: 1 min, first_stall: 9 s, slowdown: 1.5, keep: "
           "2, keep_every: 1 d}"},
          {"recovery",
           R"({extends: in-process, scope: replica, replicas: 6, spare_nodes: 1, restart: 5 min,
            quarantine: {after: 3, duration: 2 d},
            causes: [{name: hang, detection: 7 min, scope: job, state: peer}]})"}};
}

TEST(Recovery, ItsEventLogReplaysToTheSameResult) {
  std::vector<Setting> settings = EveryWayAtOnce();
  settings.push_back({"replications", "1"});
  const auto original = Play(kThirtyNodes, settings, 1, {.story_of = 0});
  ASSERT_TRUE(original.ok()) << original.status();
  const std::string& log = original->run->story.csv;
  for (const char* event : {",dropout,", ",discard,", ",rejoin,", ",quarantine,", ",trade,",
                            "in process", "a live replica"}) {
    EXPECT_TRUE(log.find(event) != std::string::npos) << event;
  }
  const std::string path = testing::TempDir() + "/recovery_events.csv";
  std::ofstream(path) << log;
  settings.push_back({"failures.trace", path});
  const auto replayed = Play(kThirtyNodes, settings, 1, {.story_of = 0});
  ASSERT_TRUE(replayed.ok()) << replayed.status();
  EXPECT_EQ(ToJson(replayed->result.run().breakdown_s()),
            ToJson(original->result.run().breakdown_s()));
  EXPECT_TRUE(replayed->run->story.csv == log);
  // A policy without replicas plans for every failure, and not for the log's few that none survive.
  settings.push_back({"policies", "[{name: whole job, recovery: typical}]"});
  const schema::RunResult whole = Played(kThirtyNodes, settings).run().policies(0).run();
  EXPECT_NEAR(whole.checkpoint_interval_s(), whole.daly().interval_s(), 5);
}

TEST(Recovery, IsTheSameOnAnyThreads) {
  EXPECT_EQ(ToJson(Play(kThirtyNodes, EveryWayAtOnce())->result),
            ToJson(Play(kThirtyNodes, EveryWayAtOnce(), 3)->result));
}

TEST(Recovery, RefusesWhatCannotApply) {
  const Setting by_replica = {"recovery", "{scope: replica, replicas: 30}"};
  const std::vector<std::tuple<std::vector<Setting>, std::string, std::string>> cases = {
      {{{"recovery.scope", "replica"}}, "recovery.replicas", "such as 30"},
      {{by_replica, {"recovery.replicas", "241"}}, "recovery.replicas", "240 ranks"},
      {{by_replica, {"recovery.min_replicas", "31"}}, "recovery.min_replicas", "only 30"},
      {{by_replica, {"recovery.when_empty", "shrink"}}, "recovery.when_empty", "wait"},
      {{by_replica, {"recovery.causes", "[{name: bug, state: checkpoint}]"}},
       "recovery.causes[0].state",
       "scope to job"},
      {{{"recovery.causes", "[{name: bag}]"}}, "recovery.causes[0].name", "bug"},
      {{{"recovery.causes", "[{name: bug, state: peer}]"},
        {"failures.sources[0].effect", "corruption"}},
       "recovery.causes[0].state",
       "every replica"},
      {{{"recovery", "in-process"}, {"failures.sources[0].repair", "null"}},
       "failures.sources[0].repair",
       "in_process"},
      {{{"failures.lemons", "{share: 1%, rate_factor: 200}"}},
       "failures.lemons.share",
       "no whole node"},
      {{{"failures.lemons", "{share: 10%, rate_factor: 2}"},
        {"failures.sources[0].component", "job"}},
       "failures.lemons",
       "no source"},
      {{{"failures.sources[0].episode", "1 min"}}, "failures.sources[0].episode", "slow"},
      {{{"checkpoint.slowdown", "2"}}, "checkpoint.slowdown", "async"},
      {{{"checkpoint.fixed_write", "2 s"}}, "checkpoint.fixed_write", "whole write"},
      {{{"checkpoint", "{write_time: 9 s, first_write_time: 8 s}"}},
       "checkpoint.first_write_time",
       "9.00 s"},
      {{{"checkpoint.data_shards", "2"}}, "checkpoint.parity_shards", "both"},
      {{{"checkpoint", "{data_shards: 30, parity_shards: 2}"}}, "checkpoint.data_shards", "has 30"},
      {{{"checkpoint.keep_every", "1 d"}}, "checkpoint.keep_every", "Set keep"}};
  for (const auto& [settings, key, words] : cases) {
    const absl::Status status = Play(kThirtyNodes, settings).status();
    EXPECT_EQ(KeyOf(status), key) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(words));
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
