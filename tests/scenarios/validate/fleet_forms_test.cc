#include <gtest/gtest.h>

#include "scenarios/validate/forms.h"

namespace goodputsim::scenarios {
namespace {

// It is among RunForms because it is too long a run for ASan.
TEST(RunForms, ThoseOfSharedClustersAllHold) {
  const auto checks = CheckFleetForms(Options());
  ASSERT_TRUE(checks.ok()) << checks.status();
  EXPECT_EQ(checks->size(), 18);
  for (const schema::Check& check : *checks) EXPECT_TRUE(check.passed()) << check.DebugString();
}

}  // namespace
}  // namespace goodputsim::scenarios
