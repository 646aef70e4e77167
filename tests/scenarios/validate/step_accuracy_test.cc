// Simulated steps against closed forms and published runs.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>

#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/explanation.h"
#include "scenarios/validate/forms.h"
#include "scenarios/validate/validate.h"

namespace goodputsim::scenarios {
namespace {

TEST(StepForms, HoldOrPartForTheStatedCause) {
  const std::vector<schema::Check> checks = CheckStepForms({}).value();
  for (const schema::Check& check : checks) EXPECT_TRUE(check.passed()) << check.DebugString();
  EXPECT_FALSE(checks.back().parts_because().empty());
  EXPECT_GT(checks.back().simulated(), 1.05 * checks.back().expected());
}

TEST(PublishedRuns, MeetTheTargetsAndLieInsideTheStatedBand) {
  const schema::Accuracy accuracy = MeasureStepAccuracy({}).value();
  const schema::Accuracy::Slice& all = accuracy.slices(0);
  EXPECT_EQ(all.rows(), 114);
  EXPECT_LE(all.median_error(), 0.04);
  EXPECT_LE(all.p90_error(), 0.12);
  std::map<std::string, int> slices;
  for (const schema::Accuracy::Slice& slice : accuracy.slices()) ++slices[slice.by()];
  EXPECT_EQ(slices, (std::map<std::string, int>{
                        {"all", 1}, {"source", 10}, {"accelerator", 5}, {"parallelism", 6}}));

  // The band is that of sources left out of the fit, so it can be no narrower than the fit's.
  const schema::StepResult::ErrorBand band = ErrorBandOf(schema::Scenario(), 1).value();
  EXPECT_GE(band.median_error(), all.median_error());
  EXPECT_GE(band.p90_error(), all.p90_error());
  EXPECT_LE(band.median_error(), 0.08);
}

TEST(PublishedRuns, CountAsValidatedAndUseConstantsWithinTheirRanges) {
  const std::vector<MeasuredStep> steps = PublishedSteps().value();
  for (const MeasuredStep& step : steps) {
    EXPECT_TRUE(ErrorBandOf(step.resolved, 1)->outside_validation().empty()) << step.id;
  }
  for (const Constant& constant : PresetConstants()) {
    const auto user = std::ranges::find_if(
        steps, [&](const MeasuredStep& step) { return constant.AppliesTo(step.resolved); });
    ASSERT_NE(user, steps.end()) << constant.path;
    EXPECT_GE(constant.ValueIn(user->resolved), constant.min * (1 - 1e-9)) << constant.path;
    EXPECT_LE(constant.ValueIn(user->resolved), constant.max * (1 + 1e-9)) << constant.path;
  }
}

TEST(PublishedRuns, TheLlamaExampleIsNearItsPublishedStep) {
  const Resolved resolved = Resolve(LoadScenario("llama3-405b-16k").value().value).value();
  const SimulatedStep step = SimulateOneStep(resolved, {}).value();
  EXPECT_NEAR(step.result.time_s(), 6.7, 0.15 * 6.7);
  EXPECT_TRUE(step.memory.fits());
}

}  // namespace
}  // namespace goodputsim::scenarios
