#include <gmock/gmock.h>

#include "scenarios/api/goodputsim.h"

namespace goodputsim {
namespace {

constexpr char kPipeline[] = R"(cluster: {accelerator: h100-sxm, accelerators: 1}
job:
  synthetic: {forward: 10 ms, backward: 20 ms}
  microbatches: 4
)";

TEST(Api, AResultsScenarioGivesTheSameResult) {
  const auto result = RunScenarioText(kPipeline, {{"job.microbatches", "5"}});
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_NEAR(result->step().time_s(), 5 * 0.030, 1e-12);
  EXPECT_EQ(ResultToJson(*RunScenario(result->scenario())), ResultToJson(*result));
  EXPECT_EQ(ResultToJson(*RunScenarioText(ResultToJson(*result))), ResultToJson(*result));
}

TEST(Api, RunsAService) {
  const auto result = RunScenarioText(R"(
cluster: {accelerator: h100-sxm, nodes: 1}
serving: {synthetic: {service_time: 2 s}, replicas: 1, load: {concurrency: 1, requests: 5}}
)");
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_NEAR(result->serving().duration_s(), 5 * 2, 1e-6);
  EXPECT_FALSE(result->has_step());
  EXPECT_EQ(ResultToJson(*RunScenario(result->scenario())), ResultToJson(*result));
}

TEST(Api, ErrorsOfEveryLayerAreLocated) {
  EXPECT_THAT(
      RunScenarioText(std::string(kPipeline) + "  parallelism: {pipeline: 64}").status().ToString(),
      ::testing::HasSubstr("scenario:5: job.parallelism"));
  schema::Scenario scenario = RunScenarioText(kPipeline)->scenario();
  scenario.mutable_cluster()->set_nodes(-1);
  EXPECT_TRUE(absl::IsInvalidArgument(RunScenario(scenario).status()));
}

}  // namespace
}  // namespace goodputsim
