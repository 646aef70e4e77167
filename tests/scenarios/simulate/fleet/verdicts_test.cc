// Jobs that never start, queues that never settle, and scenarios that are refused.
#include <map>

#include "scenarios/schema/options.pb.h"
#include "scenarios/simulate/fleet/choices.h"
#include "sim/fleet/policy.h"
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(FleetVerdicts, AJobThatCanNeverStartIsNamedAndBlocksNobody) {
  const std::string text =
      SharedBy(8, {Holds("stuck", 6, 0, 500, "group: g"), Holds("b", 1, 1, 9)});
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"jobs[0].nodes=9"}, "the cluster has 8"},
      {{"scheduler.groups=[{name: g, hosts: 'node[0-3]'}]"}, "its partition has 4"},
      {{"scheduler.groups=[{name: g, hosts: 'node[0-5]'}]", "jobs[0].hosts=node[1-6]"}, "outside"},
      {{"scheduler.groups=[{name: g, quota: 4}, {name: h, quota: 4, lend: 1}]"}, "quota"},
      {{"scheduler={placement: block, block_sizes: [3]}", "jobs[0].segment=2", "jobs[0].nodes=8"},
       "blocks"},
      {{"scheduler.maintenance=[{start: 100 s, duration: 10 s, every: 400 s}]"}, "maintenance"}};
  for (const auto& [settings, reason] : cases) {
    const schema::Result result = TryFleet(text, settings).value();
    EXPECT_EQ(Told(result.fleet(), "start"), "b@1") << reason;
    EXPECT_EQ(result.fleet().jobs(0).state(), "never_starts");
    EXPECT_THAT(result.warnings(), Contains(testing::AllOf(HasSubstr("stuck"), HasSubstr(reason))));
  }
}

// Jobs of 2 nodes for 1 h on average, of which 4 run at once.
std::string StreamAt(double load, int count) {
  return SharedBy(9, {absl::StrCat("{nodes: 2, arrivals: {rate: ", 4 * load, "/h, count: ", count,
                                   "}, runtime: {mean: 1 h, distribution: exponential}}")});
}

TEST(FleetVerdicts, AStreamAboveCapacityIsUnstable) {
  // Below nine nodes' worth, but one of them is of no use.
  for (const double load : {1.0, 1.05, 2.0}) {
    const schema::Result result = TryFleet(StreamAt(load, 100)).value();
    EXPECT_FALSE(result.fleet().stable()) << load;
    EXPECT_NEAR(result.fleet().offered_load(), load, 1e-9);
    EXPECT_THAT(result.warnings(), Contains(HasSubstr("unstable")));
  }
  EXPECT_FALSE(
      FleetOf(StreamAt(0.6, 100), {"jobs[0].group=g", "scheduler.groups=[{name: g, quota: 4}]"})
          .stable());
}

TEST(FleetVerdicts, BlockingCanMakeALoadBelowCapacityUnstable) {
  // In strict order the two take turns, which is 2 h of the cluster for every 1.5 h. With backfill
  // the small ones run side by side.
  const std::string text =
      SharedBy(8, {"{nodes: 8, arrivals: {rate: 16/d, count: 300, burstiness: 0}, runtime: 1 h}",
                   "{nodes: 1, arrivals: {rate: 16/d, count: 300, burstiness: 0}, runtime: 1 h}"});
  EXPECT_NEAR(FleetOf(text).offered_load(), 0.75, 1e-9);
  EXPECT_FALSE(FleetOf(text).stable());
  EXPECT_TRUE(FleetOf(text, {"scheduler.policy=easy"}).stable());
}

TEST(FleetVerdicts, AStableStreamIsNotCalledUnstable) {
  for (int seed = 0; seed < 24; ++seed) {
    const double load = 0.8 + 0.05 * (seed % 4);
    EXPECT_TRUE(
        FleetOf(StreamAt(load, seed < 12 ? 50 : 400), {absl::StrCat("seed=", seed)}).stable())
        << seed;
  }
}

TEST(FleetVerdicts, NorIsOneThatComesInBursts) {
  for (int seed = 0; seed < 40; ++seed) {
    EXPECT_TRUE(
        FleetOf(StreamAt(0.9, 100), {absl::StrCat("seed=", seed), "jobs[0].arrivals.burstiness=3"})
            .stable())
        << seed;
  }
}

TEST(FleetVerdicts, OnlyAHeavyLoadIsNearSaturation) {
  const schema::Result heavy = TryFleet(StreamAt(0.95, 2000)).value();
  EXPECT_TRUE(heavy.fleet().near_saturation());
  EXPECT_THAT(heavy.warnings(), Contains(HasSubstr("near saturation")));
  EXPECT_LT(heavy.fleet().sensitivity().lighter_wait_s(), heavy.fleet().wait_s().mean());
  EXPECT_GT(heavy.fleet().sensitivity().heavier_wait_s(), heavy.fleet().wait_s().mean());
  const schema::FleetResult light = FleetOf(StreamAt(0.5, 2000));
  EXPECT_FALSE(light.near_saturation());
  // B = 2/21 for 4 servers at a load of 2, so C = 4/23, and the wait is C / 2.
  EXPECT_EQ(light.erlang().servers(), 4);
  EXPECT_NEAR(light.erlang().wait_chance(), 4.0 / 23, 1e-12);
  EXPECT_NEAR(light.erlang().wait_s(), 3600 * 2.0 / 23, 1e-9);
}

TEST(FleetRefusals, NameTheKey) {
  const std::string text =
      SharedBy(8, {Holds("a", 4, 0, 10), "{name: b, nodes: 2, job: {step_time: 1 s, steps: 10}}"});
  const std::pair<const char*, const char*> refusals[] = {
      {"job.step_time=1 s", "job"},
      {"cluster.placement=random", "cluster.placement"},
      {"jobs=[{runtime: 1 h}]", "jobs[0].nodes"},
      {"jobs=[{nodes: 1}]", "jobs[0].runtime"},
      {"jobs[1].name=a", "jobs[1].name"},
      {"jobs[1].runtime=1 h", "jobs[1].runtime"},
      {"jobs[1].job.parallelism.data=3", "jobs[1].job.parallelism"},
      {"jobs[1].recovery.quarantine.after=2", "jobs[1].recovery.quarantine"},
      {"jobs[0].hosts=node[0-2]", "jobs[0].hosts"},
      {"jobs[0].hosts=node[6-9]", "jobs[0].hosts"},
      {"jobs[0].segment=2", "jobs[0].segment"},
      {"jobs[0].min_nodes=5", "jobs[0].min_nodes"},
      {"jobs[0].arrivals.rate=1/h", "jobs[0].arrivals"},
      {"jobs[0].arrivals={rate: 1000/s, duration: 10 d}", "jobs[0].arrivals"},
      {"jobs[0].runtime={mean: 1 h, distribution: weibull}", "jobs[0].runtime.shape"},
      {"scheduler.block_sizes=[4]", "scheduler.block_sizes"},
      {"scheduler={placement: block, block_sizes: [4, 6]}", "scheduler.block_sizes"},
      {"scheduler.groups=[{name: g}, {name: G}]", "scheduler.groups[1].name"},
      {"scheduler.groups=[{name: g, borrow: 1}]", "scheduler.groups[0].borrow"},
      {"scheduler.groups=[{name: g, quota: 1, lend: 2}]", "scheduler.groups[0].lend"},
      {"scheduler.groups=[{name: g, hosts: 'node[0-3]'}, {name: h, hosts: 'node[3-4]'}]",
       "scheduler.groups[1].hosts"},
      {"scheduler.maintenance=[{start: 0, duration: 2 h, every: 1 h}]",
       "scheduler.maintenance[0].every"}};
  for (const auto& [setting, key] : refusals) {
    const absl::Status status = TryFleet(text, {setting}).status();
    EXPECT_EQ(KeyOf(status), key) << setting << ": " << status;
  }
}

TEST(FleetChoices, EachEnumHasTheWordsOfItsKeys) {
  const auto choices = [](const std::string& key) {
    const google::protobuf::FileDescriptor& file = *schema::Scenario::descriptor()->file();
    return file.pool()
        ->FindFieldByName(file.package() + "." + key)
        ->options()
        .GetExtension(schema::key)
        .choices();
  };
  const std::map<std::string, std::vector<std::string>> words_by_key = {
      {"Preemption.order", WordsOf<VictimOrder>()},
      {"Preemption.victims", WordsOf<Victims>()},
      {"Preemption.when", WordsOf<PreemptsWhen>()},
      {"Runtime.distribution", WordsOf<Distribution>()},
      {"Scheduler.at_limit", WordsOf<AtLimit>()},
      {"Scheduler.on_failure", WordsOf<OnFailure>()},
      {"Scheduler.placement", WordsOf<FleetPlacement>()}};
  for (const auto& [key, words] : words_by_key)
    EXPECT_THAT(choices(key), testing::ElementsAreArray(words)) << key;
  for (const std::string& policy : choices("Scheduler.policy"))
    EXPECT_NE(sim::FindSchedulingPolicy(policy), nullptr) << policy;
}

}  // namespace
}  // namespace goodputsim::scenarios
