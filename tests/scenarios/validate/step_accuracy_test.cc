// Simulated steps against closed forms and published runs.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/calibrate/kernel_fit.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/step/error_band.h"
#include "scenarios/simulate/step/step_traits.h"
#include "scenarios/validate/forms.h"
#include "scenarios/validate/measurements.h"

namespace goodputsim::scenarios {
namespace {

TEST(StepForms, HoldOrPartForTheStatedCause) {
  const std::vector<schema::Check> checks = CheckStepForms({}).value();
  for (const schema::Check& check : checks) EXPECT_TRUE(check.passed()) << check.DebugString();
  // 30 ms x 4 microbatches, and 2 x 127 / 128 GB at a quarter of 50 GB/s.
  EXPECT_NEAR(checks.back().simulated(), 0.12 + 2 * 127.0 / 128 / 12.5, 0.002);
}

TEST(Checks, FailWhenAFigureMissesItsLimit) {
  EXPECT_FALSE(Compare("", "", CheckUnit::kSeconds, 3, 2, 0.001, "a cause").passed());
  schema::Validation validation;
  for (const double value : {0.84, 0.9, 0.96}) AddClaim("", value, 0.85, 0.95, validation);
  EXPECT_FALSE(validation.claims(0).met());
  EXPECT_TRUE(validation.claims(1).met());
  EXPECT_FALSE(validation.claims(2).met());
  for (const double error : {0.04, 0.05}) {
    schema::Accuracy accuracy;
    *accuracy.add_slices() = SummariseErrors("all", "all", {-error});
    SetTargets(0.045, 0.13, accuracy);
    EXPECT_EQ(accuracy.slices(0).met(), error < 0.045);
  }
}

TEST(PublishedRuns, CountAsValidated) {
  for (const schema::StepFit::Run& run : RecordedStepFit().runs()) {
    EXPECT_TRUE(UncoveredTraits(run.traits(), RecordedStepFit()).empty()) << run.id();
  }
}

TEST(PublishedRuns, LeaveNoConstantNearTheEndOfItsRange) {
  constexpr double kMargin = 1.05;
  std::vector<Constant> constants = PresetConstants();
  for (Constant& constant : KernelConstants()) {
    constant.presets = {kTimedAccelerator};
    constants.push_back(constant);
  }
  for (const Constant& constant : constants) {
    const std::string preset = constant.presets.empty() ? "pytorch" : constant.presets[0];
    const double value = constant.ValueIn(
        ParseScenario("cluster: {accelerator: h200}", {{constant.section(), preset}}).value());
    EXPECT_GT(value, constant.min * kMargin) << constant.path;
    EXPECT_LT(value, constant.max / kMargin) << constant.path;
  }
}

TEST(TimedKernels, ThoseLeftOutDoNotMoveTheFit) {
  std::vector<TimedKernel> kernels = TimedKernels().value();
  const std::vector<double> values = FitKernels(kernels, TimedScenario().value());
  for (TimedKernel& kernel : kernels) kernel.seconds *= kernel.left_out ? 2 : 1;
  EXPECT_EQ(FitKernels(kernels, TimedScenario().value()), values);
  const auto left_out =
      static_cast<double>(std::ranges::count(kernels, true, &TimedKernel::left_out));
  EXPECT_NEAR(left_out / static_cast<double>(kernels.size()), 1 / 3.0, 0.02);
}

}  // namespace
}  // namespace goodputsim::scenarios
