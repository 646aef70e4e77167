#include "scenarios/studies/plan/plan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/studies/plan/search.h"
#include "scenarios/studies/plan/sizing.h"

namespace goodputsim::scenarios {
namespace {

// Memory is scarce and the network slow, so that no layout wins by default.
constexpr char kTinyCluster[] = R"(
replications: 30
cluster:
  accelerator: {extends: a100-80gb, memory: 3.6 GiB}
  nodes: 2
  accelerators_per_node: 2
  nic: {bandwidth: 50 Gb/s}
job:
  model: {layers: 4, hidden: 2048, heads: 4, vocab: 2048}
  sequence_length: 256
  global_batch: 4
)";

const std::vector<Setting> kUnderFailures = {{"job.steps", "100k"},
                                             {"failures", "{sources: [{mttf: 30 min}]}"},
                                             {"recovery", "instant"},
                                             {"checkpoint.interval", "daly"}};

schema::Scenario Tiny(std::vector<Setting> settings = {}, const std::vector<Setting>& more = {}) {
  settings.insert(settings.end(), more.begin(), more.end());
  return ParseScenario(kTinyCluster, settings).value();
}

// Written without the planner's own list of layouts.
std::vector<schema::Result> EveryLayout(const schema::Scenario& base) {
  std::vector<schema::Result> results;
  schema::Scenario scenario = base;
  schema::Job& job = *scenario.mutable_job();
  schema::Parallelism& degrees = *job.mutable_parallelism();
  for (const int tensor : {1, 2, 4}) {
    for (int stages = 1; tensor * stages <= 4; ++stages) {
      for (const int micro_batch : {1, 2, 4}) {
        for (int variant = 0; variant < (stages > 1 ? 8 : 1); ++variant) {
          for (int zero = 0; zero < (tensor * stages <= 2 ? 4 : 1); ++zero) {
            degrees.set_tensor(tensor);
            degrees.set_pipeline(stages);
            degrees.set_virtual_stages(1 + variant / 4);
            degrees.set_zero(zero);
            job.set_micro_batch(micro_batch);
            job.set_schedule(std::array{"gpipe", "1f1b", "zero_bubble", "dualpipe"}[variant % 4]);
            absl::StatusOr<schema::Result> result = Simulate(scenario, {.threads = 1});
            if (result.ok() && result->memory().verdict() == "fits")
              results.push_back(*std::move(result));
          }
        }
      }
    }
  }
  return results;
}

TEST(Plan, FindsTheWinnerOfAnExhaustiveSearch) {
  const schema::Scenario scenario = Tiny(kUnderFailures, {{"replications", "100"}});
  const std::vector<schema::Result> all = EveryLayout(scenario);
  ASSERT_GT(all.size(), 30);
  for (const char* objective : {"time", "cost", "energy"}) {
    const Metric& metric = *FindMetric(objective);
    double least = std::numeric_limits<double>::infinity();
    for (const schema::Result& result : all)
      least = std::min(least, metric.Score(Summarise(result)));
    const schema::PlanResult plan =
        Plan(scenario, {.objective = objective, .pins = {"recompute", "checkpoint"}, .leaders = 1},
             {})
            .value();
    EXPECT_EQ(metric.Score(plan.candidates(0).summary()), least) << objective;
    EXPECT_LT(plan.search().simulated(), std::ssize(all) / 2);
  }
}

TEST(Plan, PutsWhatFitsBeforeWhatIsTight) {
  const std::vector<std::string> pins = {"recompute", "schedule", "virtual_stages"};
  const schema::Scenario roomy = Tiny({{"cluster.accelerator.memory", "80 GiB"}});
  const schema::PlanResult::Candidate fastest = Plan(roomy, {.pins = pins}, {})->candidates(0);
  const schema::Scenario scarce =
      Tiny({{"cluster.accelerator.memory",
             absl::StrCat(std::llround(fastest.summary().memory_bytes()), " B")}});
  const schema::PlanResult plan = Plan(scarce, {.pins = pins, .leaders = 100}, {}).value();
  EXPECT_EQ(plan.candidates(0).summary().memory_verdict(), "fits");
  const auto tight = [](const auto& candidate) { return IsTight(candidate.summary()); };
  EXPECT_TRUE(std::ranges::is_partitioned(plan.candidates(), std::not_fn(tight)));
  const auto first_tight = std::ranges::find_if(plan.candidates(), tight);
  ASSERT_NE(first_tight, plan.candidates().end());
  EXPECT_EQ(first_tight->summary().time_s(), fastest.summary().time_s());
  EXPECT_THAT(first_tight->loses_because(), testing::HasSubstr("tight"));
}

// Every layout is simulated, whatever its bounds say.
TEST(Plan, FindsTheLeadersOfAnExhaustiveSearchWithUnevenExperts) {
  const std::vector<std::string> pins = {"recompute", "virtual_stages", "micro_batch"};
  for (const char* routing :
       {"{imbalance: 40%}", "{imbalance: 60%, capacity_factor: 1, pad: false}"}) {
    const schema::Scenario scenario =
        Tiny({{"job.model", "{experts: 4, top_k: 2, expert_ffn: 2048}"},
              {"job.routing", routing},
              {"cluster.accelerator.memory", "5 GiB"},
              {"seed", "7"}});
    const LayoutSpace space = LayoutSpace::Of(scenario, Pins::Of(pins).value()).value();
    std::vector<std::pair<bool, double>> all;
    for (const LayoutChoice& grid : space.Grids()) {
      for (const LayoutChoice& variant : space.VariantsOf(grid)) {
        for (const LayoutChoice& layout : space.LayoutsOf(variant)) {
          const Trial trial =
              TryScenario(space.ScenarioOf(layout), *FindMetric("time"), {.threads = 1}).value();
          if (trial.result.memory().fits()) all.push_back(trial.standing());
        }
      }
    }
    std::ranges::sort(all);
    ASSERT_GT(all.size(), 30);
    const schema::PlanResult plan = Plan(scenario, {.pins = pins, .leaders = 3}, {}).value();
    for (int i = 0; i < 3; ++i) EXPECT_EQ(plan.candidates(i).summary().time_s(), all[i].second);
    EXPECT_LT(plan.search().simulated(), std::ssize(all) / 2);
  }
}

TEST(Plan, WhenStoppedGivesALayoutAndHowFarFromTheBestItCanBe) {
  const schema::Scenario scenario = Tiny({{"job.global_batch", "8"}});
  const schema::PlanResult whole = Plan(scenario, {}, {}).value();
  EXPECT_EQ(whole.search().stopped_by(), "");
  EXPECT_FALSE(whole.search().has_gap_fraction());
  for (const int checks : {0, 3, 8}) {
    int left = checks;
    const StopCheck stop = [&] {
      return left-- > 0 ? std::nullopt : std::optional(StopReason::kTimeLimit);
    };
    const schema::PlanResult plan = Plan(scenario, {.stop = stop}, {.threads = 1}).value();
    const schema::PlanResult::Search& search = plan.search();
    EXPECT_EQ(search.stopped_by(), "time_limit");
    EXPECT_EQ(search.layouts(), whole.search().layouts());
    EXPECT_GT(search.left(), 0);
    EXPECT_EQ(plan.candidates(0).summary().memory_verdict(), "fits");
    EXPECT_LE(plan.candidates(0).summary().time_s() * (1 - search.gap_fraction()),
              whole.candidates(0).summary().time_s());
    EXPECT_LT(search.gap_fraction(), 1);
  }
}

TEST(Plan, WhenStoppedSaysThatIntervalsAreLeft) {
  const PlanRequest stopped = {.stop = [] { return StopReason::kInterrupt; }};
  EXPECT_TRUE(Plan(Tiny(kUnderFailures), stopped, {})->search().intervals_left());
  EXPECT_FALSE(Plan(Tiny(), stopped, {})->search().intervals_left());
  EXPECT_FALSE(Plan(Tiny(kUnderFailures), {}, {})->search().intervals_left());
}

TEST(RunUnlessStopped, AbandonsASimulationThatIsUnderWay) {
  for (const bool stops : {false, true}) {
    bool begun = false;
    bool ended = false;
    const StopCheck stop = [&] {
      return begun && stops ? std::optional(StopReason::kInterrupt) : std::nullopt;
    };
    const bool whole = RunUnlessStopped(stop, {.threads = 1}, [&](const Options& options) {
      begun = true;
      ended = Simulate(Tiny(kUnderFailures), options).ok();
    });
    EXPECT_EQ(whole, !stops);
    EXPECT_EQ(ended, !stops);
  }
}

TEST(Plan, ProgressNamesTheBestLayoutSoFar) {
  std::string last;
  const auto progress = [&](absl::string_view activity, double /*fraction*/) {
    last = std::string(activity);
  };
  const schema::PlanResult plan = Plan(Tiny(), {}, {.threads = 1, .progress = progress}).value();
  const std::string time = FindMetric("time")->Format(plan.candidates(0).summary());
  EXPECT_THAT(last, testing::StartsWith("Best so far " + time));
}

TEST(Plan, OnlyPinnedKeysKeepTheirValues) {
  const schema::Scenario scenario =
      Tiny({{"job.parallelism", "{tensor: 4, data: 1, layers_per_stage: [4]}"},
            {"job.recompute", "full"}});
  const schema::PlanResult free = Plan(scenario, {.leaders = 3}, {.threads = 1}).value();
  EXPECT_NE(free.candidates(0).layout().recompute(), "full");
  EXPECT_NE(free.candidates(0).layout().tensor(), 4);
  EXPECT_THAT(free.given().loses_because(), testing::HasSubstr("slower: "));
  EXPECT_EQ(free.SerializeAsString(),
            Plan(scenario, {.leaders = 3}, {.threads = 3})->SerializeAsString());

  const schema::PlanResult pinned =
      Plan(scenario, {.pins = {"job.parallelism", "recompute"}}, {}).value();
  for (const schema::PlanResult::Candidate& candidate : pinned.candidates()) {
    EXPECT_EQ(candidate.layout().tensor(), 4);
    EXPECT_EQ(candidate.layout().recompute(), "full");
  }
  EXPECT_THAT(std::string(Plan(scenario, {.pins = {"job.shedule"}}, {}).status().message()),
              testing::HasSubstr("Did you mean schedule?"));
}

TEST(Plan, TunesTheIntervalAndItsWinnerRunsToTheSameResult) {
  const schema::Scenario scenario = Tiny(kUnderFailures, {{"checkpoint.interval", "20 min"}});
  const schema::PlanResult plan = Plan(scenario, {.leaders = 2}, {}).value();
  const schema::PlanResult::Candidate& winner = plan.candidates(0);
  const double daly_s = winner.result().run().daly().interval_s();
  EXPECT_NEAR(winner.layout().checkpoint_interval_s(), 1.25 * daly_s, 0.76 * daly_s);
  EXPECT_EQ(Simulate(winner.scenario(), {})->SerializeAsString(),
            winner.result().SerializeAsString());
  double parts_s = 0;
  for (const schema::TimePart& part : plan.candidates(1).parts()) parts_s += part.seconds();
  EXPECT_NEAR(parts_s, plan.candidates(1).summary().time_s() - winner.summary().time_s(), 1e-3);
}

TEST(Plan, SaysWhenNothingFitsOrTheSearchWasCutShort) {
  const schema::PlanResult none =
      Plan(Tiny({{"cluster.accelerator.memory", "1 GB"}}), {}, {}).value();
  EXPECT_THAT(std::string(CheckHasWinner(none).message()), testing::HasSubstr("fits in memory"));
  const schema::PlanResult brief = Plan(Tiny(), {.most_simulations = 1}, {}).value();
  EXPECT_GT(brief.search().left(), 0);
  EXPECT_THAT(brief.warnings(0), testing::HasSubstr("stopped after 1"));
}

TEST(PlanSize, AgreesWithPlanningEverySize) {
  const schema::Scenario scenario = Tiny(
      {{"job.steps", "1000"}, {"job.global_batch", "12"}, {"cluster.nic.bandwidth", "800 Gb/s"}});
  const PlanRequest request = {.pins = {"recompute", "micro_batch", "schedule", "virtual_stages"},
                               .leaders = 1};
  std::vector<schema::Summary> by_nodes(1);
  for (int nodes = 1; nodes <= 6; ++nodes) {
    schema::Scenario sized = scenario;
    sized.mutable_cluster()->set_nodes(nodes);
    const schema::PlanResult plan = Plan(sized, request, {}).value();
    by_nodes.push_back(plan.candidates().empty() ? schema::Summary()
                                                 : plan.candidates(0).summary());
  }
  const auto nodes_for = [&](const SizeLimits& limits) {
    return PlanSize(scenario, request, limits, {})
        .value()
        .candidates(0)
        .scenario()
        .cluster()
        .nodes();
  };
  for (const int aim : {2, 5}) {
    const double deadline_s = by_nodes[aim].time_s() * 1.001;
    const auto meets = [&](const auto& one) { return one.fits() && one.time_s() <= deadline_s; };
    EXPECT_EQ(nodes_for({.deadline_s = deadline_s}),
              std::ranges::find_if(by_nodes, meets) - by_nodes.begin());
  }
  const size_t fastest = *BestOf(std::span(by_nodes).first(6), *FindMetric("time"));
  EXPECT_EQ(nodes_for({.max_power_w = by_nodes[6].peak_power_w() - 1}), fastest);
  EXPECT_EQ(nodes_for({.max_capital_dollars = by_nodes[5].capital_dollars()}), fastest);
  PlanRequest stopped = request;
  stopped.stop = [] { return StopReason::kInterrupt; };
  const schema::PlanResult first_size =
      PlanSize(scenario, stopped, {.deadline_s = 1e6}, {}).value();
  EXPECT_EQ(first_size.sizes_size(), 1);
  EXPECT_EQ(first_size.search().stopped_by(), "interrupt");
  EXPECT_FALSE(first_size.search().has_gap_fraction());
  EXPECT_FALSE(PlanSize(scenario, request, {.max_power_w = 1}, {}).ok());
  EXPECT_FALSE(PlanSize(scenario, request, {.deadline_s = 1, .max_power_w = 1e4}, {}).ok());
}

}  // namespace
}  // namespace goodputsim::scenarios
