// Files of format 1, which every later version must still read. Once released, they never change.
#include <gmock/gmock.h>

#include "scenarios/api/goodputsim.h"
#include "scenarios/files/serialize.h"

namespace goodputsim {
namespace {

TEST(Format1, TheStoredResultReopensAndBothScenariosReproduceIt) {
  const std::string folder = "tests/scenarios/files/format_1/";
  schema::Result stored;
  ASSERT_EQ(scenarios::ReadJsonFile(folder + "result.json", stored), absl::OkStatus());
  // 8 microbatches through 4 stages of 30 ms each.
  EXPECT_NEAR(stored.step().time_s(), (8 + 4 - 1) * 0.030, 1e-4);
  for (const char* file : {"scenario.yaml", "result.json"}) {
    const auto result = RunScenario(folder + file);
    ASSERT_TRUE(result.ok()) << result.status();
    EXPECT_NEAR(result->step().time_s(), stored.step().time_s(), 1e-4);
    EXPECT_NEAR(result->run().goodput().mean(), stored.run().goodput().mean(),
                3 * stored.run().goodput().ci95());
  }
}

TEST(Format1, ANewerScenarioOrResultIsRefusedByName) {
  for (const char* text : {"novelty: 1\nformat: 2\n",
                           R"({"format": 2, "version": "9.0", "scenario": {"format": 1}})"}) {
    EXPECT_THAT(RunScenarioText(text).status().ToString(),
                ::testing::ContainsRegex("has format 2, but goodputsim .* reads up to format 1"));
  }
}

}  // namespace
}  // namespace goodputsim
