#include "sim/closed_forms/shared_cluster.h"

#include <gtest/gtest.h>

#include "sim/closed_forms/queueing.h"

namespace goodputsim::sim {
namespace {

constexpr double kPerNodeDay = 6.5e-3;

TEST(SharedClusterForms, EqualGangsOfTenHoursWaitAsErlangSays) {
  struct Row {
    int servers;
    double load, chance, wait_h;
  };
  for (const Row& row : {Row{1, 0.8, 0.8, 40},
                         {4, 0.8, 0.5964, 7.455},
                         {8, 0.8, 0.4576, 2.860},
                         {16, 0.8, 0.3049, 0.953},
                         {16, 0.95, 0.7802, 9.752}}) {
    EXPECT_NEAR(ErlangC(row.servers, row.servers * row.load), row.chance, 5e-5);
    EXPECT_NEAR(10 * ErlangWait(row.servers, row.servers * row.load), row.wait_h, 5e-4);
  }
}

TEST(SharedClusterForms, EttrCountsRestartsAndWaits) {
  const double small_s = 86'400 / (128 * kPerNodeDay);
  const double large_s = 86'400 / (2048 * kPerNodeDay);
  EXPECT_NEAR(ExactEttr({small_s, 3600, 300, 300, 0}), 0.9032, 5e-5);
  EXPECT_NEAR(ExactEttr({small_s, 3600, 300, 300, 1800}), 0.8878, 5e-5);
  EXPECT_NEAR(ExactEttr({large_s, 3600, 0, 300, 0}), 0.7144, 5e-5);
  EXPECT_NEAR(ExactEttr({large_s, 300, 0, 300, 0}), 0.9329, 5e-5);
}

TEST(SharedClusterForms, OnePoolNeedsFewerSparesThanEight) {
  EXPECT_EQ(8 * SparesToCover(256 * kPerNodeDay * 2, 0.99), 64);
  EXPECT_EQ(SparesToCover(2048 * kPerNodeDay * 2, 0.99), 39);
  // exp(-0.01) is just above 99%, and exp(-0.011) just below.
  EXPECT_EQ(SparesToCover(0.01, 0.99), 0);
  EXPECT_EQ(SparesToCover(0.011, 0.99), 1);
}

}  // namespace
}  // namespace goodputsim::sim
