#include "scenarios/studies/budget/budget.h"

#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/budget/model_family.h"
#include "scenarios/studies/compare.h"

namespace goodputsim::scenarios {
namespace {

// 5.76e23 FLOP.
constexpr char kChinchilla[] = R"(
cluster: {accelerator: {peak_flops: {bf16: 1000 TFLOP/s}}, accelerators: 1024}
job: {sequence_length: 2048, global_batch: 1024}
budget: {deadline: 1125000 s, mfu: 50%})";

constexpr char kSmallBudget[] = R"(
replications: 10
cluster: {accelerator: h100-sxm, nodes: 2}
job: {model: llama3-8b, sequence_length: 2048, global_batch: 64}
failures: {sources: [{mttf: 2 d}]}
budget: {deadline: 5 d})";

absl::StatusOr<SpentBudget> Spend(const std::string& text, const std::vector<Setting>& settings) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text, settings));
  return SpendBudget(scenario, {});
}

schema::BudgetResult Spent(const std::string& text, const std::vector<Setting>& settings = {}) {
  return Spend(text, settings).value().result.value_or(schema::BudgetResult());
}

TEST(Budget, AtAConstantMfuItFindsTheLawsOptimum) {
  const schema::BudgetResult hoffmann = Spent(kChinchilla, {{"budget.scaling_law", "hoffmann"}});
  EXPECT_NEAR(hoffmann.chosen().parameters() / 32.19e9, 1, 0.005);
  EXPECT_NEAR(hoffmann.chosen().tokens() / 2.982e12, 1, 0.005);
  EXPECT_NEAR(hoffmann.closed_form().parameters() / 32.19e9, 1, 0.0005);
  EXPECT_NEAR(hoffmann.closed_form().loss(), 1.931, 0.0005);
  const schema::BudgetResult besiroglu = Spent(kChinchilla);
  EXPECT_NEAR(besiroglu.chosen().parameters() / 72.25e9, 1, 0.005);
  EXPECT_NEAR(besiroglu.chosen().tokens() / 1.329e12, 1, 0.005);
  EXPECT_EQ(besiroglu.chosen().nodes(), 128);
  EXPECT_EQ(besiroglu.limited_by(), "deadline");
}

TEST(Budget, ASymmetricLawOfYourOwnSplitsEvenly) {
  const schema::BudgetResult result =
      Spent(kChinchilla, {{"budget.scaling_law", "{e: 1, a: 400, b: 400, alpha: 0.3, beta: 0.3}"}});
  EXPECT_NEAR(result.chosen().parameters() / std::sqrt(5.76e23 / 6), 1, 0.005);
}

TEST(Budget, ALawIsWholeAndNamedForWhatItIs) {
  EXPECT_FALSE(
      Spend(kChinchilla, {{"budget.scaling_law", "{e: 1, a: 400, b: 400, alpha: 0.3}"}}).ok());
  EXPECT_EQ(Spent(kChinchilla, {{"budget.scaling_law", "{extends: hoffmann, e: 1}"}})
                .given()
                .scaling_law()
                .name(),
            "hoffmann with your changes");
}

TEST(Budget, ItTakesADateAndNamesTheKeysThatItReplaces) {
  const SpentBudget spent = Spend(kChinchilla, {{"job.start_date", "2027-01-01"},
                                                {"budget.deadline", "2027-01-31"},
                                                {"job.optimizer", "sgd"}})
                                .value();
  EXPECT_NEAR(spent.result.value_or(schema::BudgetResult()).chosen().time_s(), 30 * 86400, 60);
  EXPECT_THAT(spent.warnings, testing::Contains(testing::EndsWith("no effect: job.optimizer.")));
}

TEST(Budget, MoneyAndADeadlineDecideTheCluster) {
  // At $2 an hour, the money lasts 256 nodes exactly until the deadline.
  const schema::BudgetResult result =
      Spent(kChinchilla, {{"budget.dollars", "1280000"}, {"cost.rental_price", "2"}});
  EXPECT_EQ(result.chosen().nodes(), 256);
  EXPECT_NEAR(result.closed_form().flops() / (2 * 5.76e23), 1, 1e-3);
}

TEST(Budget, FailuresCanMakeASmallerClusterBetter) {
  const schema::BudgetResult result = Spent(kChinchilla, {{"failures", "{sources: [{mttf: 12 h}]}"},
                                                          {"replications", "4"},
                                                          {"checkpoint.write_time", "1 min"},
                                                          {"budget.deadline", "3 d"}});
  // Recovery takes 7 min, and 128 nodes fail every 5.6.
  EXPECT_LT(result.chosen().nodes(), 128);
  EXPECT_LT(result.chosen().goodput(), 0.9);
}

TEST(Budget, TheChosenScenarioKeepsTheBudgetAndIsTheBestTried) {
  for (const std::vector<Setting>& settings :
       {std::vector<Setting>{}, {{"budget.dollars", "1500"}, {"budget.max_nodes", "4"}}}) {
    const SpentBudget spent = Spend(kSmallBudget, settings).value();
    const schema::BudgetResult budget = spent.result.value_or(schema::BudgetResult());
    const schema::Result run = Simulate(spent.scenario, {}).value();
    const double used = std::max(run.run().wall_time_s().mean() / (5 * 86400),
                                 settings.empty() ? 0 : run.cost().dollars() / 1500);
    EXPECT_LE(used, 1);
    EXPECT_GT(used, 0.99);
    EXPECT_EQ(run.memory().verdict(), "fits");
    const auto parameters = static_cast<double>(run.model().parameters());
    EXPECT_NEAR(budget.chosen().loss(),
                1.817 + 482.01 / std::pow(parameters, 0.3478) +
                    2085.43 / std::pow(run.scenario().job().tokens(), 0.3658),
                1e-9);
    const double peak_flops = 989e12 * static_cast<double>(run.ranks());
    EXPECT_NEAR(
        budget.closed_form().flops() /
            (peak_flops * run.step().mfu() * budget.chosen().goodput() * budget.chosen().time_s()),
        1, 1e-6);
    for (const auto& other : budget.tried()) {
      EXPECT_TRUE(!other.note().empty() || other.loss() > budget.chosen().loss() - 1e-3);
    }
  }
}

TEST(Budget, AComparisonRanksByLoss) {
  const auto design = [](const char* name, const char* mfu) {
    return Design{name,
                  ScenarioDocument::FromText(kChinchilla)->With({{"budget.mfu", mfu}}).value()};
  };
  const schema::CompareResult comparison =
      Compare({design("slow", "30%"), design("fast", "50%")}, {}, {}).value();
  EXPECT_EQ(comparison.objective(), "loss");
  EXPECT_TRUE(comparison.designs(1).best());
  EXPECT_EQ(comparison.designs(1).parts_size(), 0);
  Design other = design("other law", "30%");
  *other.loaded.value.mutable_budget()->mutable_scaling_law() =
      ParseSection<schema::ScalingLaw>("hoffmann", "scaling_law").value();
  const schema::CompareResult unlike = Compare({design("slow", "30%"), other}, {}, {}).value();
  EXPECT_FALSE(unlike.designs(0).best() || unlike.designs(1).best());
}

TEST(Budget, AFamilyComesWithinALayerOfAnySize) {
  const schema::Model pattern =
      PatternOfFamily(ParseSection<schema::Model>("llama3-70b", "model").value()).value();
  EXPECT_EQ(ParametersOf(ModelOfSize(pattern, ParametersOf(pattern))), ParametersOf(pattern));
  for (const double parameters : {1e9, 7e9, 3e10, 4e11, 2e12}) {
    const schema::Model model = ModelOfSize(pattern, parameters);
    EXPECT_NEAR(ParametersOf(model) / parameters, 1, 1.0 / static_cast<double>(model.layers()));
  }
}

TEST(Budget, WhatCannotBeSpentIsRefusedByName) {
  const auto key = [](const Setting& setting) {
    return KeyOf(Spend(kSmallBudget, {setting}).status());
  };
  EXPECT_EQ(key({"budget.deadline", "null"}), "budget");
  EXPECT_EQ(key({"job.model", "mixtral-8x7b"}), "job.model");
  EXPECT_EQ(key({"job.step_time", "1 s"}), "budget");
  EXPECT_EQ(key({"job.global_batch", "null"}), "job");
  EXPECT_EQ(key({"job.phases", "[{steps: 1}]"}), "job.phases");
  EXPECT_EQ(KeyOf(Simulate(ParseScenario(kSmallBudget).value(), {}).status()), "budget");
}

}  // namespace
}  // namespace goodputsim::scenarios
