#include "sim/closed_forms/queueing.h"

#include <gtest/gtest.h>

namespace goodputsim::sim {
namespace {

TEST(Queueing, OneServerWaitsHalfAsLongWithAFixedServiceTime) {
  EXPECT_NEAR(PollaczekKhinchineWait(0.8, 1), 4, 1e-12);
  EXPECT_NEAR(PollaczekKhinchineWait(0.8, 0), 2, 1e-12);
  EXPECT_NEAR(ErlangWait(1, 0.8), 4, 1e-12);
}

TEST(Queueing, ErlangCHasItsWorkedValue) {
  EXPECT_NEAR(ErlangC(4, 3.2), 0.59643, 5e-6);
  EXPECT_NEAR(ErlangWait(4, 3.2), 0.74554, 5e-6);
  // Halfin and Whitt's limit for one standard deviation of spare servers.
  EXPECT_NEAR(ErlangC(1'001'000, 1e6), 0.2234, 5e-4);
}

TEST(Queueing, ALimitedQueueLosesRequestsAtAnyLoad) {
  EXPECT_NEAR(SolveLossQueue(1, 5, 0.8).loss, 0.088819, 5e-7);
  EXPECT_NEAR(SolveLossQueue(1, 5, 0.8).wait, 1.5631, 5e-5);
  // All six states are equally likely.
  EXPECT_NEAR(SolveLossQueue(1, 5, 1).loss, 1.0 / 6, 1e-12);
  EXPECT_NEAR(SolveLossQueue(1, 5, 1).wait, 2, 1e-12);
  // The states weigh 1, 2, 2 and 2.
  EXPECT_NEAR(SolveLossQueue(2, 3, 2).loss, 2.0 / 7, 1e-12);
  EXPECT_NEAR(SolveLossQueue(2, 3, 2).wait, 0.2, 1e-12);
  EXPECT_NEAR(SolveLossQueue(1, 10'000, 2).loss, 0.5, 1e-12);
  EXPECT_NEAR(SolveLossQueue(4, 1'000'000'000, 3.2).wait, 0.74554, 5e-6);
}

// An overloaded queue is nearly always full: on average, an arrival that gets in finds it 1 + 1 /
// (load - 1) short of that.
TEST(Queueing, AVeryLongOverloadedQueueIsSolvedWithoutVisitingEachPlace) {
  const LossQueue queue = SolveLossQueue(1, 1'000'000'000'000, 2);
  EXPECT_NEAR(queue.loss, 0.5, 1e-12);
  EXPECT_NEAR(queue.wait, 1e12 - 2, 0.01);
}

TEST(Queueing, TwoChoicesHaveTheirWorkedValue) {
  EXPECT_NEAR(TwoChoicesResponse(0.9), 2.6141, 5e-5);
  EXPECT_EQ(TwoChoicesResponse(0), 1);
}

TEST(Queueing, SpareReplicasRaiseAvailability) {
  EXPECT_NEAR(AtLeastUp(8, 8, 0.99), 0.922745, 5e-7);
  EXPECT_NEAR(AtLeastUp(8, 9, 0.99), 0.996564, 5e-7);
  EXPECT_NEAR(AtLeastUp(8, 10, 0.99), 0.999886, 5e-7);
  EXPECT_EQ(AtLeastUp(0, 8, 0), 1);
  EXPECT_EQ(AtLeastUp(9, 8, 1), 0);
  EXPECT_EQ(AtLeastUp(8, 8, 1), 1);
}

TEST(Queueing, DraftsYieldBetweenOneTokenAndAll) {
  EXPECT_NEAR(SpeculativeYield(4, 0.8), 3.3616, 1e-12);
  EXPECT_EQ(SpeculativeYield(4, 0), 1);
  EXPECT_EQ(SpeculativeYield(4, 1), 5);
  EXPECT_EQ(SpeculativeYield(0, 0.8), 1);
}

}  // namespace
}  // namespace goodputsim::sim
