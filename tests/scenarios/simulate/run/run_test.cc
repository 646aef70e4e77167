// Whole scenarios, from text to result.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "scenarios/calibrate/failures/fit_failures.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/simulate/run/run_figures.h"
#include "scenarios/simulate/simulate.h"
#include "sim/checkpoints/checkpoint_policy.h"

namespace goodputsim::scenarios {
namespace {

using testing::HasSubstr;

constexpr double kHour = 3600;

constexpr char kMeasuredJob[] = R"(
cluster: {accelerator: h100-sxm, nodes: 128}
job: {step_time: 10 s, steps: 100k}
checkpoint: {write_time: 2 min}
replications: 20
)";

constexpr char kSyntheticJob[] = R"(
cluster: {accelerator: h100-sxm, nodes: 16, accelerators_per_node: 2, nodes_per_rack: 4,
          fabric: {kind: fat_tree, radix: 8}, collective_library: ideal}
job:
  synthetic: {forward: 0.1 s, gradient: 10 GB}
  parallelism: {pipeline: 2}
  microbatches: 8
  steps: 100k
checkpoint: {write_time: 30 s}
replications: 1
)";

absl::StatusOr<Simulation> SimulateWith(absl::string_view text,
                                        const std::vector<Setting>& settings,
                                        const RunRequest& request = {}, int threads = 1) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text, settings));
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  Options options;
  options.threads = threads;
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, options));
  return SimulateFromStep(resolved, step, options, request);
}

schema::RunResult RunWith(absl::string_view text, const std::vector<Setting>& settings) {
  const auto simulation = SimulateWith(text, settings);
  EXPECT_TRUE(simulation.ok()) << simulation.status();
  return simulation.ok() ? simulation->result.run() : schema::RunResult();
}

Setting Source(absl::string_view keys) {
  return {"failures.sources", absl::StrCat("[{", keys, "}]")};
}

Setting TraceFile(absl::string_view text) {
  const std::string path = testing::TempDir() + "/trace.csv";
  std::ofstream(path) << text;
  return {"failures.trace", path};
}

TEST(Run, WithoutFailuresNothingIsLostOrSaved) {
  const schema::RunResult run = RunWith(kMeasuredJob, {{"checkpoint", "null"}});
  EXPECT_EQ(run.wall_time_s().mean(), 1e6);
  EXPECT_EQ(run.goodput().mean(), 1);
  EXPECT_EQ(run.daly().goodput(), 1);
  EXPECT_FALSE(run.has_system_mtbf_s());
}

TEST(Run, EveryWayOfGivingARateAgrees) {
  for (const char* keys :
       {"component: accelerator, mttf: 50000 h", "component: accelerator, fit: 20000",
        "component: accelerator, per_1000_node_days: 3.84",
        "component: node, per_node: 8, mttf: 50000 h",
        "component: switch, per_1000_node_days: 3.84", "component: link, per_1000_node_days: 3.84",
        "component: job, per_1000_node_days: 3.84", "component: node, mttf: 3125 h, burst: 2"}) {
    EXPECT_NEAR(RunWith(kMeasuredJob, {Source(keys)}).system_mtbf_s(), 50000 * kHour / 1024, 1e-3)
        << keys;
  }
  // The textbook's figure for 1,024 GPUs.
  EXPECT_NEAR(RunWith(kMeasuredJob, {{"failures", "textbook"}}).system_mtbf_s() / kHour, 40.4,
              0.05);
}

TEST(Run, AgreesWithDalyAndWithItsOwnEstimate) {
  const std::vector<Setting> settings = {
      Source("mttf: 500 h"), {"replications", "400"}, {"recovery.deadline", "14 d"}};
  const auto simulation = SimulateWith(kMeasuredJob, settings);
  ASSERT_TRUE(simulation.ok()) << simulation.status();
  const schema::RunResult& run = simulation->result.run();
  EXPECT_TRUE(run.daly().in_range());
  EXPECT_FALSE(run.young_daly().in_range());
  EXPECT_NEAR(run.goodput().mean(), run.daly().goodput(), 0.003);
  EXPECT_DOUBLE_EQ(run.young_daly().interval_s(), std::sqrt(2 * 120 * 500 * kHour / 128));
  EXPECT_EQ(run.checkpoint_interval_s(), 1840);
  EXPECT_GT(run.deadline().chance(), 0.05);
  EXPECT_LT(run.deadline().chance(), 0.95);
}

TEST(Run, TheClosedFormsSayThatTheyLeaveOutRetention) {
  const Setting corruption = Source("mttf: 10 y, effect: corruption, found_after: 5 h");
  EXPECT_THAT(RunWith(kMeasuredJob, {corruption, {"checkpoint.keep", "1"}}).daly().note(),
              HasSubstr("kept checkpoints"));
}

TEST(Run, RunsOfOneStepShareItsDegradedStepsAndGiveTheSameResult) {
  const auto resolve = [](const char* restart) {
    return Resolve(ParseScenario(kSyntheticJob,
                                 {Source("mttf: 1 d, effect: slow, slowdown: 2, repair: 1 h"),
                                  {"recovery.restart", restart}})
                       .value())
        .value();
  };
  const SimulatedStep step = SimulateOneStep(resolve("1 s"), {}).value();
  const schema::RunResult first = SimulateFromStep(resolve("1 s"), step, {})->result.run();
  ASSERT_GT(first.degraded_steps_simulated(), 0);
  const schema::Result second = SimulateFromStep(resolve("9 s"), step, {})->result;
  // One more is the step without faults, which they are compared with.
  EXPECT_EQ(std::ssize(step.degraded->entries()), first.degraded_steps_simulated() + 1);
  EXPECT_EQ(ToJson(second), ToJson(Simulate(resolve("9 s").scenario, {}).value()));
}

TEST(Run, TheLlama3PresetGivesThePublishedCounts) {
  const schema::RunResult run = RunWith(kMeasuredJob, {{"cluster.nodes", "2048"},
                                                       {"job.duration", "54 d"},
                                                       {"failures", "llama3"},
                                                       {"replications", "200"}});
  EXPECT_NEAR(run.interruptions().mean(), 419, 5);
  EXPECT_NEAR(run.system_mtbf_s() / kHour, 3.093, 0.001);
  EXPECT_NEAR(run.goodput().mean(), run.daly().goodput(), 0.003);
  const std::map<std::string, double> published = {{"faulty GPU", 148},
                                                   {"GPU HBM3", 72},
                                                   {"software bug", 54},
                                                   {"switch or cable", 35},
                                                   {"silent data corruption", 6}};
  for (const auto& cause : run.causes()) {
    if (!published.contains(cause.name())) continue;
    EXPECT_NEAR(cause.interruptions(), published.at(cause.name()),
                4 * std::sqrt(published.at(cause.name()) / 200));
  }
}

TEST(Run, EveryPresetRuns) {
  for (const char* kind : {"failures", "checkpoint", "recovery"}) {
    for (const std::string& name : CatalogNames(kind)) {
      const schema::RunResult run = RunWith(kMeasuredJob, {{"failures", "meta-rsc1"},
                                                           {kind, name},
                                                           {"checkpoint.size", "1 TB"},
                                                           {"recovery.replicas", "16"}});
      EXPECT_GT(run.goodput().mean(), 0.8) << name;
    }
  }
}

TEST(Run, EveryCheckpointPolicyCanBeNamedInEveryTier) {
  for (const sim::CheckpointPolicy& policy : sim::CheckpointPolicies()) {
    const std::string name(policy.name);
    const schema::RunResult run = RunWith(
        kMeasuredJob, {Source("mttf: 10 y"),
                       {"checkpoint.interval", name},
                       {"checkpoint.tiers", "[{write_time: 1 s, interval: " + name + "}]"}});
    ASSERT_EQ(run.tiers_size(), 2) << name;
    EXPECT_EQ(run.tiers(1).rule(), name);
    EXPECT_EQ(run.breakdown_s().checkpoint() > 0, policy.interval_seconds != nullptr) << name;
  }
}

TEST(Run, CheckpointTimesFollowTheSlowestPath) {
  const auto tier_with = [](const char* checkpoint, const char* storage) {
    return RunWith(kMeasuredJob, {Source("mttf: 1 y"),
                                  {"checkpoint", "null"},
                                  {"checkpoint", checkpoint},
                                  {"cluster.storage.write_bandwidth", storage},
                                  {"cluster.accelerator.host_bandwidth", "10 GB/s"},
                                  {"cluster.nic.bandwidth", "5 GB/s"}})
        .tiers(0);
  };
  // 10 GB for each rank: 1 s over the host link and 2 s over its NIC. Fixed costs come on top.
  EXPECT_DOUBLE_EQ(tier_with("{size: 10240 GB, fixed_write: 0}", "100 GB/s").write_s(), 102.4);
  EXPECT_DOUBLE_EQ(tier_with("{size: 10240 GB}", "100 GB/s").write_s(), 8 + 102.4);
  EXPECT_DOUBLE_EQ(tier_with("{size: 10240 GB}", "100 TB/s").load_s(), 8 + 2);
  const auto async = tier_with("{size: 10240 GB, mode: async}", "1 GB/s");
  EXPECT_DOUBLE_EQ(async.stall_s(), 0.5 + 1);
  EXPECT_EQ(async.interval_s(), 10250);
  EXPECT_DOUBLE_EQ(tier_with("{size: 10240 GB, copies: 3}", "1 GB/s").write_s(), 1 + 4);
}

TEST(Run, TheSearchFindsAnIntervalNoWorseThanTheClosedForms) {
  const Setting source = Source("mttf: 500 h, effect: corruption, found_after: 2 h");
  const auto goodput = [&](const char* interval) {
    return RunWith(kMeasuredJob, {source,
                                  {"checkpoint.interval", interval},
                                  {"checkpoint.keep", "3"},
                                  {"job.duration", "10 d"}})
        .goodput()
        .mean();
  };
  // Three checkpoints at Daly's interval do not reach back past the corruption.
  EXPECT_GT(goodput("best"), goodput("daly") + 0.2);
}

TEST(Run, ASwitchOrARackTakesDownWhatHangsFromIt) {
  const auto peak = [](const char* row) {
    return RunWith(kSyntheticJob,
                   {TraceFile(absl::StrCat("time,node,duration\n1 h,", row, ",1 h\n"))})
        .spares()
        .peak_nodes_down()
        .mean();
  };
  EXPECT_EQ(peak("3"), 1);
  EXPECT_EQ(peak("leaf0"), 2);
  EXPECT_EQ(peak("rack1"), 4);
  EXPECT_EQ(peak("spine0"), 0);
}

TEST(Run, ASlowDeviceCostsWhatTheSlowStepDoes) {
  const auto step_s = [](const std::vector<Setting>& settings) {
    return SimulateWith(kSyntheticJob, settings)->result.step().time_s();
  };
  const double ratio =
      step_s({}) / step_s({{"conditions.slow_ranks", "[{rank: 7, slowdown: 1.5}]"}});
  const schema::RunResult run =
      RunWith(kSyntheticJob,
              {TraceFile("time,node,component,part,slowdown,duration\n1 h,3,gpu,1,1.5,10 h\n")});
  EXPECT_NEAR(run.breakdown_s().degraded(), 10 * kHour * (1 - ratio), 1);
  EXPECT_EQ(run.interruptions().mean(), 0);
}

TEST(Run, FaultsOutsideTheJobDoNotTouchIt) {
  const schema::RunResult run = RunWith(
      kSyntheticJob, {{"job.parallelism.data", "4"}, TraceFile("time,node\n1 h,3\n2 h,4\n")});
  EXPECT_EQ(run.nodes(), 4);
  EXPECT_EQ(run.interruptions().mean(), 1);
  EXPECT_EQ(run.trace().skipped(), 1);
}

TEST(Run, ATraceKeepsItsRatePerNodeOnAnyCluster) {
  for (const int nodes : {128, 512, 1300}) {
    const schema::RunResult run =
        RunWith(kMeasuredJob, {{"cluster.nodes", absl::StrCat(nodes)},
                               {"job.duration", "365 d"},
                               {"failures", "{example_trace: synthetic-year, trace_nodes: 512}"}});
    double faults = 0;
    for (const auto& cause : run.causes()) faults += cause.faults();
    EXPECT_NEAR(faults, 784.0 * nodes / 512, 15);
    EXPECT_EQ(run.trace().chance_outlasted(), 0);
  }
}

TEST(Run, AFittedModelStandsInForItsTrace) {
  const std::vector<Setting> year = {{"cluster.nodes", "512"}, {"job.duration", "365 d"}};
  std::vector<Setting> settings = year;
  settings.push_back({"failures", "{example_trace: synthetic-year, trace_nodes: 512}"});
  const auto replayed = SimulateWith(kMeasuredJob, settings);
  ASSERT_TRUE(replayed.ok());
  const auto fit = FitTrace(replayed->result.scenario().failures());
  ASSERT_TRUE(fit.ok());
  settings.back().value = ToJson(fit->failures());
  const schema::RunResult fitted = RunWith(kMeasuredJob, settings);
  const schema::RunResult& run = replayed->result.run();
  EXPECT_NEAR(fitted.goodput().mean(), run.goodput().mean(), 0.005);
  EXPECT_NEAR(fitted.spares().mean_in_use() / run.spares().mean_in_use(), 1, 0.1);
}

const std::vector<Setting>& EverythingAtOnce() {
  static const std::vector<Setting> kSettings = {
      {"failures.sources", R"([
        {name: '=gpu, "hot"', component: accelerator, mttf: 30 d, repair: 6 h, burst: 2},
        {name: hang, mttf: 40 d, effect: hang, repair: 0, distribution: weibull, shape: 0.7},
        {name: slow, component: accelerator, mttf: 20 d, effect: slow, slowdown: 1.4, repair: 5 h, evict_after: 1 h},
        {name: link, component: link, mttf: 30 d, effect: link_down, repair: 3 h},
        {name: flap, component: nic, mttf: 30 d, effect: flap, repair: 1 h},
        {name: switch, component: switch, mttf: 40 d, repair: 2 h},
        {name: rack, component: rack, mttf: 20 d, effect: maintenance, notice: 1 d, repair: 1 h},
        {name: sdc, mttf: 50 d, effect: corruption, repair: 1 h},
        {name: spot, component: job, mttf: 3 d, effect: preemption, repair: 20 min}])"},
      {"checkpoint", "{stall: 1 s, copies: 2, interval: adaptive, tiers: [{write_time: 1 min}]}"},
      {"recovery", "{spare_nodes: 1, when_empty: shrink, repair_crews: 2}"}};
  return kSettings;
}

TEST(Run, ItsEventLogReplaysToTheSameResult) {
  for (const char* seed : {"1", "2", "3"}) {
    std::vector<Setting> settings = EverythingAtOnce();
    settings.push_back({"seed", seed});
    const auto original = SimulateWith(kSyntheticJob, settings, {.story_of = 0});
    ASSERT_TRUE(original.ok()) << original.status();
    settings.push_back(TraceFile(original->run->story.csv));
    const auto replayed = SimulateWith(kSyntheticJob, settings, {.story_of = 0});
    ASSERT_TRUE(replayed.ok()) << replayed.status();
    EXPECT_GT(original->result.run().breakdown_s().degraded(), 0);
    EXPECT_EQ(ToJson(replayed->result.run().breakdown_s()),
              ToJson(original->result.run().breakdown_s()));
    EXPECT_TRUE(replayed->run->story.csv == original->run->story.csv);
    EXPECT_EQ(replayed->result.run().trace().chance_outlasted(), 0);
  }
}

TEST(Run, IsTheSameOnAnyThreadsAndFromItsResolvedScenario) {
  std::vector<Setting> settings = EverythingAtOnce();
  settings.push_back({"replications", "12"});
  const auto one = SimulateWith(kSyntheticJob, settings);
  ASSERT_TRUE(one.ok()) << one.status();
  const auto again = SimulateWith(ToYaml(one->result.scenario()), {}, {}, 3);
  ASSERT_TRUE(again.ok()) << again.status();
  EXPECT_EQ(ToJson(one->result), ToJson(again->result));
}

TEST(Run, PlansForTheRateThatItsScheduleGivesIt) {
  const auto simulate = [](const char* start) {
    return SimulateWith(kMeasuredJob, {Source("mttf: 1280 h, schedule: s"),
                                       {"job.duration", "10 d"},
                                       {"failures.schedules",
                                        "[{name: s, periods: [{duration: 95 d, rate_factor: 0.5}, "
                                        "{duration: 5 d, rate_factor: 10.5}]}]"},
                                       {"failures.schedule_start", start}})
        .value()
        .result;
  };
  const schema::Result quiet = simulate("0 s");
  EXPECT_NEAR(quiet.run().system_mtbf_s(), 20 * kHour, 1e-3);
  EXPECT_NEAR(quiet.run().young_daly().interval_s(), std::sqrt(2 * 120 * 20 * kHour), 1e-3);
  EXPECT_THAT(quiet.run().daly().note(), HasSubstr("changes over time"));
  EXPECT_THAT(quiet.warnings(), testing::ElementsAre(HasSubstr("times the long-term mean")));
  const schema::Result busy = simulate("90 d");
  EXPECT_NEAR(busy.run().system_mtbf_s(), 10 * kHour / 5.5, 1e-3);
  EXPECT_NEAR(busy.run().causes(0).faults(), 24 * 5.5, 4 * std::sqrt(24 * 5.5 / 20));
  const schema::Result any = simulate("random");
  EXPECT_NEAR(any.run().system_mtbf_s(), 10 * kHour, 1e-3);
  EXPECT_THAT(any.warnings(), testing::ElementsAre(HasSubstr("adaptive")));
}

TEST(Run, RefusesBadInputByKey) {
  const std::tuple<std::vector<Setting>, const char*, const char*> cases[] = {
      {{Source("mttf: 1 min")}, "failures", "a recovery takes"},
      {{Source("mttf: 1 h"), {"job.step_time", "1 h"}}, "failures", "one step takes"},
      {{Source("mttf: 100 h"), {"checkpoint.interval", "never"}},
       "checkpoint.interval",
       "without a checkpoint"},
      {{Source("mttf: 100 d, repair: 20 y"), {"recovery.spare_nodes", "0"}},
       "recovery.spare_nodes",
       "waits"},
      {{{"job.steps", "1T"}}, "job.steps", "100 years"},
      {{Source("name: a")}, "failures.sources[0]", "how often"},
      {{Source("mttf: 1 y, shape: 0.7")}, "failures.sources[0].shape", "no shape"},
      {{Source("mttf: 1 y, distribution: weibull")}, "failures.sources[0].shape", "needs it"},
      {{Source("mttf: 1 y, slowdown: 2")}, "failures.sources[0].slowdown", "no meaning"},
      {{Source("mttf: 1 y, effect: slow, slowdown: 2")}, "failures.sources[0].repair", "how long"},
      {{Source("mttf: 1 y, effect: flap, repair: 1 h")},
       "failures.sources[0].component",
       "nic, link or switch"},
      {{Source("mttf: 1 y, component: switch, tier: spin")}, "failures.sources[0].tier", "spine"},
      {{Source("mttf: 1 y"), {"recovery.spare_nodes", "2"}},
       "failures.sources[0].repair",
       "spare_nodes"},
      {{Source("mttf: 10 s, effect: slow, slowdown: 1.1, repair: 1 h")},
       "failures",
       "would meet 12.8M"},
      {{Source("mttf: 1 y, schedule: a")}, "failures.sources[0].schedule", "none named"},
      {{Source("mttf: 1 y"),
        {"failures.schedules", "[{name: a, periods: [{duration: 1 d, rate_factor: 0}]}]"}},
       "failures.schedules[0].periods",
       "nothing would ever fail"},
      {{Source("mttf: 1 y"),
        {"failures.schedules", "[{name: a, periods: [{duration: 2 d, back_at: 1 d}]}]"}},
       "failures.schedules[0].periods[0].back_at",
       "before the period's end"},
      {{Source("mttf: 1 y"), {"failures.hosts", "a"}}, "failures.hosts", "trace"},
      {{Source("mttf: 1 y"), {"checkpoint", "null"}}, "checkpoint.write_time", "checkpoint.size"},
      {{{"checkpoint", "{mode: blocking, stall: 1 s}"}}, "checkpoint.stall", "async"},
      {{Source("mttf: 1 y"), {"policies", "[{name: a, checkpoint: async}]"}},
       "policies[0].checkpoint.write_time",
       "size"}};
  for (const auto& [settings, key, words] : cases) {
    const absl::Status status = SimulateWith(kMeasuredJob, settings).status();
    EXPECT_EQ(KeyOf(status), key) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(words));
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
