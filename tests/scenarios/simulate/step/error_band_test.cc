#include "scenarios/simulate/step/error_band.h"

#include <cmath>

#include "scenarios/simulate/step/step_traits.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

TEST(ErrorBand, WidensWithDistanceAndOverheadAndReachesPastANearMiss) {
  schema::StepTraits step =
      TraitsOf(ResolveWith(kSmallModel, {})->scenario, StepOf(kSmallModel).result);
  step.set_overhead(0.5);
  schema::CalibratedStep run;
  *run.mutable_traits() = step;
  run.mutable_traits()->set_ranks(32 * step.ranks());
  schema::BandShape shape;
  shape.set_floor(0.02);
  shape.set_per_distance(0.03);
  shape.set_per_overhead(0.12);
  shape.set_below(1);
  shape.set_above(2);
  Neighbourhood near(step);
  near.Add("far", run);
  EXPECT_DOUBLE_EQ(near.distance(), 1);
  EXPECT_NEAR(near.Band(shape).below, 0.07, 1e-12);  // 2, 3 and 6 make 7.
  EXPECT_NEAR(near.Band(shape).above, 0.14, 1e-12);

  *run.mutable_traits() = step;
  run.set_error(-0.2);
  near.Add("same", run);
  EXPECT_EQ(near.nearest(), "same");
  EXPECT_GT(near.Band(shape).above, std::log(1 / 0.8));
  EXPECT_LT(near.Band(shape).below, 0.07);
}

TEST(ErrorBand, IsWiderFarFromAnyMeasuredRun) {
  const auto width = [](const Texts& settings) {
    return LogBandOf(StepOf(kSmallModel, settings).result).width();
  };
  EXPECT_GT(width({"cluster.accelerator=v100-32gb", "job.framework=huggingface"}), 1.5 * width({}));
  EXPECT_GT(width({"cluster.nic.bandwidth=10 Gb/s"}), 1.5 * width({}));
}

TEST(ErrorBand, OfADifferenceIsNoneForEqualStepsAndIndependentForUnlikeOnes) {
  EXPECT_EQ(ErrorOfDifference({0.1, 0.2}, {0.1, 0.2}, 0, 2), 0);
  EXPECT_NEAR(ErrorOfDifference({0.3, 0.3}, {0.4, 0.4}, 1000, 2), 0.5, 1e-12);
}

}  // namespace
}  // namespace goodputsim::scenarios
