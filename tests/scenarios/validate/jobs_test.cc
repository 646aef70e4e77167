// Published measurements of fine-tuning and of token exchanges.
#include <gtest/gtest.h>

#include "scenarios/validate/measurements.h"

namespace goodputsim::scenarios {
namespace {

TEST(PublishedJobs, TorchtunesFiveSettingsHaveTheirMemoryWithinFifteenPercent) {
  schema::Validation validation;
  ASSERT_EQ(MeasureFineTuning({}, validation), absl::OkStatus());
  ASSERT_EQ(validation.accuracy(0).points_size(), 5);
  for (const schema::Accuracy::Point& point : validation.accuracy(0).points())
    EXPECT_NEAR(point.predicted_bytes() / point.measured_bytes(), 1, 0.15) << point.id();
  EXPECT_EQ(validation.accuracy(1).points_size(), 5);
}

TEST(PublishedJobs, DeepEpsDispatchAndCombineTakeTheirTimesWithinFifteenPercent) {
  schema::Validation validation;
  ASSERT_EQ(MeasureExpertTraffic({}, validation), absl::OkStatus());
  ASSERT_EQ(validation.accuracy(0).points_size(), 8);
  for (const schema::Accuracy::Point& point : validation.accuracy(0).points()) {
    EXPECT_NEAR(point.predicted_s() / point.measured_s(), 1, 0.15) << point.id();
    EXPECT_NEAR(point.measured_s() / point.predicted_s(), 1, 0.15) << point.id();
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
