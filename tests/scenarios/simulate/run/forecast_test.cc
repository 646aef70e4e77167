// Forecasts with the model's error, dates, and what a run warns of.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/random.h"

namespace goodputsim::scenarios {
namespace {

using testing::HasSubstr;

constexpr char kModelRun[] = R"(
cluster: {accelerator: h100-sxm, nodes: 2}
job: {model: llama3-8b, sequence_length: 4096, global_batch: 64, steps: 100k}
)";

constexpr char kTenDays[] = R"(
cluster: {accelerator: h100-sxm, nodes: 128}
job: {step_time: 8.64 s, steps: 100k}
)";

absl::StatusOr<schema::Result> ResultOf(const char* text, const std::vector<Setting>& settings) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text, settings));
  return Simulate(scenario, {.threads = 1});
}

TEST(Forecast, WithoutFailuresIsTheStepsBand) {
  const schema::Result result = ResultOf(kModelRun, {}).value();
  const schema::StepResult::ErrorBand& band = result.step().error_band();
  const schema::Range& wall = result.run().forecast().wall_time_s();
  EXPECT_NEAR(wall.p05() / band.low_s(), 1e5, 0.01);
  EXPECT_NEAR(wall.p50() / result.step().time_s(), 1e5, 0.01);
  EXPECT_NEAR(wall.p95() / band.high_s(), 1e5, 0.01);
  EXPECT_NEAR(result.cost().forecast().dollars().p95() / result.cost().dollars(),
              band.high_s() / result.step().time_s(), 1e-6);
  for (const auto& [seconds, chance] : {std::pair(wall.p05(), 0.05), {wall.p95(), 0.95}}) {
    const schema::RunResult run =
        ResultOf(kModelRun, {{"recovery.deadline", absl::StrFormat("%.3f s", seconds)}})->run();
    EXPECT_NEAR(run.forecast().deadline_chance(), chance, 1e-6);
    EXPECT_EQ(run.deadline().chance(), std::round(chance));
  }
}

TEST(Forecast, InAFixedWindowSpreadsTheStepsAndNotTheTime) {
  const schema::Result result = ResultOf(kModelRun, {{"job.duration", "10 d"}}).value();
  const schema::RunForecast& forecast = result.run().forecast();
  EXPECT_EQ(forecast.wall_time_s().p05(), forecast.wall_time_s().p95());
  EXPECT_NEAR(forecast.steps().p05(), 864000 / result.step().error_band().high_s(), 1);
  EXPECT_NEAR(forecast.steps().p95(), 864000 / result.step().error_band().low_s(), 2);
}

TEST(Forecast, OfAMeasuredStepIsFailuresOnly) {
  const schema::RunResult run =
      ResultOf(kTenDays, {{"failures", "llama3"}, {"checkpoint.write_time", "1 min"}})->run();
  EXPECT_FALSE(run.forecast().has_model_error());
  EXPECT_GT(run.wall_time_s().p95(), run.wall_time_s().p05());
  EXPECT_EQ(run.forecast().wall_time_s().p95(), run.wall_time_s().p95());
}

TEST(Forecast, CountsDatesFromTheStart) {
  for (const char* deadline : {"2028-03-01", "1 March 2028", "2028/03/01 01:00 +01:00"}) {
    const schema::RunResult run = ResultOf(kTenDays, {{"job.start_date", "2028-02-19 12:00"},
                                                      {"recovery.deadline", deadline}})
                                      ->run();
    EXPECT_EQ(run.deadline().time_s(), 10.5 * 86400) << deadline;  // 2028 is a leap year.
    EXPECT_EQ(run.forecast().finish_date().p50(), "2028-02-29T12:00:00Z");
    EXPECT_EQ(run.forecast().deadline_chance(), 1);
  }
  const Setting date = {"recovery.deadline", "2028-03-01"};
  EXPECT_EQ(ResultOf(kTenDays, {date, {"recovery.deadline", "1 d"}})->run().deadline().time_s(),
            86400);
  EXPECT_THAT(std::string(ResultOf(kTenDays, {date}).status().message()),
              HasSubstr("job.start_date"));
  EXPECT_THAT(
      std::string(ResultOf(kTenDays, {date, {"job.start_date", "2028-04-01"}}).status().message()),
      HasSubstr("not after"));
  EXPECT_FALSE(ResultOf(kTenDays, {{"job.start_date", "2027-02-29"}}).ok());
}

TEST(Forecast, MoreFailuresNeverShortenARun) {
  RandomStream random = MakeRandomStream(1, "more failures", 0);
  const auto pick = [&](const std::vector<std::string>& list) {
    return list[random() % list.size()];
  };
  for (int trial = 0; trial < 12; ++trial) {
    const std::vector<Setting> settings = {
        {"seed", absl::StrCat(trial)},
        {"checkpoint", pick({"{write_time: 1 min}", "{write_time: 5 min, interval: 2 h}",
                             "{stall: 5 s, write_time: 2 min, interval: adaptive}"})},
        {"recovery", pick({"fast", "{restart: 10 min}", "{spare_nodes: 2}"})}};
    const std::string effect = pick({"crash", "hang"});
    double shorter_s = 0;
    for (const char* mttf : {"800 d", "400 d", "100 d"}) {
      std::vector<Setting> all = settings;
      all.push_back({"failures.sources", absl::StrCat("[{component: node, repair: 1 d, effect: ",
                                                      effect, ", mttf: ", mttf, "}]")});
      const double seconds = ResultOf(kTenDays, all).value().run().wall_time_s().mean();
      EXPECT_GT(seconds, 0.995 * shorter_s) << trial;
      shorter_s = seconds;
    }
  }
}

TEST(RunWarnings, NameWhatTheAnswerRestsOn) {
  const auto warnings = [](const char* text, const std::vector<Setting>& settings) {
    return absl::StrJoin(ResultOf(text, settings).value().warnings(), "\n");
  };
  const Setting often = {"failures.sources", "[{component: node, mttf: 2 d, repair: 1 h}]"};
  EXPECT_THAT(
      warnings(kTenDays, {often, {"checkpoint.write_time", "5 s"}, {"recovery.restart", "10 min"}}),
      HasSubstr("idle hardware"));
  EXPECT_THAT(warnings(kTenDays, {often, {"checkpoint.size", "1 GB"}}),
              HasSubstr("fixed cost of a checkpoint is unvalidated: "));
  // One node in place of two holds twice the shard of 16 bytes a weight: 7.5 GiB more.
  const std::vector<Setting> shrinking = {
      often, {"job.parallelism.zero", "3"}, {"recovery", "{spare_nodes: 0, when_empty: shrink}"}};
  std::vector<Setting> small = shrinking;
  const double peak = ResultOf(kModelRun, shrinking)->memory().peak_bytes();
  small.push_back({"cluster.accelerator.memory", absl::StrFormat("%.0f B", 1.1 * peak)});
  EXPECT_THAT(warnings(kModelRun, small),
              testing::AllOf(HasSubstr("does not shrink below"), HasSubstr("is TIGHT")));
  EXPECT_THAT(warnings(kModelRun, shrinking), testing::Not(HasSubstr("Shrunk")));
}

}  // namespace
}  // namespace goodputsim::scenarios
