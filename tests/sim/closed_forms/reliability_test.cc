// Worked values from Machine Learning Systems, volume 2, and from a separate Monte Carlo study.
#include "sim/closed_forms/reliability.h"

#include <gtest/gtest.h>

#include <cmath>

namespace goodputsim::sim {
namespace {

TEST(ReliabilityForms, MatchTheWorkedValues) {
  const struct {
    CheckpointProblem problem;
    double young_s, exact_s, segment_s, first_order;
  } rows[] = {{{13932, 24.5, 384.5}, 826.24, 809.985, 884.048, 0.9131},
              {{18000, 900, 0}, 5692.10, 5108.590, 7133.015, 0.6838},
              {{6480, 300, 300}, 1971.80, 1777.082, 2564.610, 0.6494},
              {{600, 600, 300}, 848.53, 504.843, 5248.271, -0.9142}};
  for (const auto& row : rows) {
    EXPECT_NEAR(YoungDalyInterval(row.problem), row.young_s, 0.01);
    EXPECT_NEAR(DalyInterval(row.problem), row.exact_s, 0.001);
    EXPECT_NEAR(DalyGoodput(row.problem, row.exact_s), row.exact_s / row.segment_s, 1e-6);
    EXPECT_NEAR(YoungDalyGoodput(row.problem, row.young_s), row.first_order, 1e-4);
  }
}

TEST(ReliabilityForms, StayFiniteAtTheExtremes) {
  EXPECT_EQ(DalyInterval({1000, 0, 0}), 0);
  EXPECT_NEAR(DalyInterval({1e15, 1, 0}), std::sqrt(2e15), 1);
  EXPECT_NEAR(DalyInterval({1, 1e6, 0}), 1, 1e-9);
  EXPECT_TRUE(std::isinf(DalyInterval({INFINITY, 0, 0})));
  EXPECT_EQ(DalyGoodput({1, 1e6, 0}, 1), 0);
}

TEST(ReliabilityForms, NoCheckpointFollowsTheLastSegment) {
  EXPECT_DOUBLE_EQ(DalyWallSeconds({INFINITY, 20, 36}, 100, 300), 340);
  EXPECT_DOUBLE_EQ(DalyWallSeconds({INFINITY, 20, 36}, 100, 310), 370);
  EXPECT_DOUBLE_EQ(DalyWallSeconds({100, 20, 0}, INFINITY, 100), 100 * (std::exp(1) - 1));
}

TEST(ReliabilityForms, SurvivalMatchesTheBook) {
  EXPECT_NEAR(1 - SurvivalProbability(40.4, 24), 0.448, 0.001);
  EXPECT_NEAR(Availability(1000, 10), 1000.0 / 1010, 1e-4);
}

TEST(ReliabilityForms, SparePoolHasItsKnownLimits) {
  // No spares: independent nodes, each up 99% of the time.
  EXPECT_NEAR(SolveSparePool({100, 0, 99, 1}).share_complete, std::pow(0.99, 100), 1e-12);
  // Plenty: Little's law.
  EXPECT_NEAR(SolveSparePool({2048, 500, 256, 1}).mean_in_use, 8, 1e-9);
  // One node, one spare, one crew: the states weigh 4, 2 and 1.
  EXPECT_NEAR(SolveSparePool({1, 1, 2, 1, 1}).share_complete, 6.0 / 7, 1e-12);
}

}  // namespace
}  // namespace goodputsim::sim
