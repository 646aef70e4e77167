#include "scenarios/validate/forms.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace goodputsim::scenarios {
namespace {

TEST(RunForms, AllHoldFromFiveToSeventyPercentWaste) {
  const auto checks = CheckRunForms(Options());
  ASSERT_TRUE(checks.ok());
  std::set<std::string> groups;
  std::set<double> daly_wastes;
  for (const schema::Check& check : *checks) {
    EXPECT_TRUE(check.passed()) << check.DebugString();
    groups.insert(check.group());
    if (check.group() == "Goodput against Daly's exact form")
      daly_wastes.insert(1 - check.expected());
    if (check.group() == "Goodput against first-order Young-Daly") {
      EXPECT_GT(check.simulated(), 0.92);
    }
  }
  EXPECT_EQ(groups.size(), 6);
  ASSERT_FALSE(daly_wastes.empty());
  EXPECT_NEAR(*daly_wastes.begin(), 0.05, 0.002);
  EXPECT_NEAR(*daly_wastes.rbegin(), 0.70, 0.01);
}

}  // namespace
}  // namespace goodputsim::scenarios
