#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "scenarios/validate/measurements.h"

namespace goodputsim::scenarios {
namespace {

TEST(MeasureRecovery, MeetsThePublishedRunsAndTheCasesWorkedByHand) {
  schema::Validation validation;
  const absl::Status status = MeasureRecovery(Options(), validation);
  ASSERT_TRUE(status.ok()) << status;
  EXPECT_EQ(validation.claims_size(), 4);
  for (const schema::Claim& claim : validation.claims()) {
    EXPECT_TRUE(claim.met()) << claim.DebugString();
    EXPECT_THAT(claim.name(), testing::HasSubstr("not a forecast"));
  }
  EXPECT_EQ(validation.checks_size(), 10);
  for (const schema::Check& check : validation.checks()) {
    EXPECT_TRUE(check.passed()) << check.DebugString();
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
