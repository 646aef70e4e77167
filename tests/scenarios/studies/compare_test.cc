#include "scenarios/studies/compare.h"

#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/studies/headlines.h"
#include "scenarios/studies/paired.h"

namespace goodputsim::scenarios {
namespace {

using testing::HasSubstr;

constexpr char kMeasuredStep[] = R"(
replications: 50
cluster: {accelerator: h100-sxm, nodes: 4}
job: {step_time: 10 s, steps: 10k}
failures: {sources: [{mttf: 20 h}]}
checkpoint: {interval: 10 min, write_time: 10 s}
recovery: instant
)";

constexpr char kSmallModel[] = R"(
cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 2}
job: {model: {layers: 2, hidden: 2048, heads: 2, vocab: 1024}, sequence_length: 256, global_batch: 4}
)";

schema::CompareResult Compared(const char* text, const std::vector<Setting>& changes,
                               const CompareRequest& request = {},
                               const std::vector<Setting>& both = {}) {
  ScenarioDocument base = ScenarioDocument::FromText(text).value();
  EXPECT_TRUE(base.Apply(both).ok());
  return Compare({{"a", base.With().value()}, {"b", base.With(changes).value()}}, request, {})
      .value();
}

TEST(Compare, DoubtsALeadThatMayBeChanceAndCallsATieATie) {
  // Only the luck differs.
  const schema::CompareResult lucky = Compared(kMeasuredStep, {{"seed", "2"}});
  ASSERT_FALSE(lucky.designs(1).differences(0).significant());
  EXPECT_THAT(DoubtsAboutLead(lucky),
              testing::ElementsAre(HasSubstr("by less than the confidence interval")));
  const schema::CompareResult level = Compared(kSmallModel, {{"name", "other"}});
  EXPECT_THAT(DoubtsAboutLead(level), testing::IsEmpty());
  EXPECT_THAT(CompareHeadline(level), testing::EndsWith("(a tie with b)"));
}

TEST(Compare, PairingFindsADifferenceThatEachDesignsOwnIntervalHides) {
  const schema::CompareResult comparison =
      Compared(kMeasuredStep, {{"recovery.restart", "10 s"}}, {}, {{"replications", "200"}});
  const schema::CompareResult::Design& slower = comparison.designs(1);
  const schema::CompareResult::Difference& time = slower.differences(0);
  EXPECT_TRUE(comparison.designs(0).best());
  EXPECT_TRUE(time.significant());
  EXPECT_LT(time.mean(), slower.summary().time_ci95_s());
  // Each interruption costs ten seconds more.
  EXPECT_EQ(slower.parts(0).name(), "restart");
  EXPECT_NEAR(slower.parts(0).seconds(), 10 * slower.result().run().interruptions().mean(), 1);
  double parts_s = 0;
  for (const schema::TimePart& part : slower.parts()) parts_s += part.seconds();
  EXPECT_NEAR(parts_s, time.mean(), 1e-3);
  EXPECT_THAT(slower.changed_keys(), testing::ElementsAre("recovery.restart: 0 s -> 10 s"));
}

TEST(Compare, TheIntervalIsStudentsOnTheDifferences) {
  Sampled first;
  Sampled second;
  for (const auto& [base, own] : {std::pair(100, 101), std::pair(200, 202), std::pair(300, 303)}) {
    first.samples.emplace_back().set_time_s(base);
    second.samples.emplace_back().set_time_s(own);
  }
  first.mean.set_time_s(200);
  second.mean.set_time_s(202);
  const auto difference = PairedDifference(*FindMetric("time"), second, first);
  EXPECT_NEAR(difference.ci95(), 4.303 / std::sqrt(3), 1e-3);
  EXPECT_DOUBLE_EQ(difference.relative(), 0.01);
  EXPECT_FALSE(difference.significant());
}

TEST(Compare, AWindowIsWonByMoreWork) {
  const schema::CompareResult comparison =
      Compared(kMeasuredStep, {{"job.step_time", "5 s"}}, {}, {{"job.duration", "1 d"}});
  EXPECT_EQ(comparison.objective(), "throughput");
  EXPECT_TRUE(comparison.designs(1).best());
  EXPECT_THAT(comparison.designs(1).verdict(), HasSubstr("less than a for the same work"));
}

TEST(Compare, FlagsADifferenceWithinTheModelsErrorBand) {
  const auto small = Compared(kSmallModel, {{"cluster.nic.bandwidth", "401 Gb/s"}}).designs(1);
  EXPECT_TRUE(small.within_model_error());
  EXPECT_THAT(small.verdict(), HasSubstr("error band"));
  const auto large = Compared(kSmallModel, {{"cluster.nic.bandwidth", "1 Gb/s"}}).designs(1);
  EXPECT_FALSE(large.within_model_error());
  EXPECT_EQ(large.parts(0).name(), "data communication");
  // Most of the error is the same for both, and cancels.
  EXPECT_LT(small.model_error_fraction(), small.result().step().error_band().p90_error() / 2);
}

TEST(Compare, AJobThatDoesNotFitIsNeverBest) {
  const schema::CompareResult comparison = Compared(
      kSmallModel, {{"cluster.nic.bandwidth", "4 Tb/s"}, {"cluster.accelerator.memory", "1 GB"}});
  EXPECT_LT(comparison.designs(1).summary().time_s(), comparison.designs(0).summary().time_s());
  EXPECT_TRUE(comparison.designs(0).best());
  EXPECT_FALSE(comparison.designs(1).best());
}

TEST(Compare, PlanningRemovesADifferenceInLayout) {
  const schema::CompareResult comparison =
      Compared(kSmallModel, {{"job.recompute", "full"}}, {.plan = PlanRequest{.leaders = 1}});
  EXPECT_EQ(comparison.designs(1).verdict(), "It takes as long as a.");
}

}  // namespace
}  // namespace goodputsim::scenarios
