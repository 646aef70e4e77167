#include "sim/engine/event_queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "tests/sim/base/dice.h"

namespace goodputsim::sim {
namespace {

using ::testing::ElementsAre;

std::vector<int> Drain(EventQueue<int>& queue) {
  std::vector<int> order;
  while (queue.Advance()) order.push_back(queue.Pop());
  return order;
}

TEST(EventQueue, OrdersByTimeAndThenByArrival) {
  EventQueue<int> queue;
  EXPECT_FALSE(queue.Advance());
  queue.Push(Sec(2), 3);
  queue.Push(Sec(1), 1);
  queue.Push(Sec(2), 4);
  queue.Push(Sec(1), 2);
  queue.Push(Duration(), 0);
  EXPECT_THAT(Drain(queue), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(queue.now(), Sec(2));
}

TEST(EventQueue, AnEventForNowFollowsThoseAlreadyDue) {
  EventQueue<int> queue;
  queue.Push(Sec(1), 0);
  queue.Push(Sec(1), 1);
  queue.Push(Sec(1) + Duration::FromTicks(1), 3);
  ASSERT_TRUE(queue.Advance());
  EXPECT_EQ(queue.Pop(), 0);
  queue.Push(queue.now(), 2);
  EXPECT_THAT(Drain(queue), ElementsAre(1, 2, 3));
}

TEST(EventQueue, TheClockDoesNotStopAtACancelledEvent) {
  EventQueue<int> queue;
  const EventId early = queue.Push(Sec(1), 0);
  queue.Push(Sec(1) + Duration::FromTicks(5), 1);
  queue.Cancel(queue.Push(Sec(9), 2));
  queue.Cancel(early);
  ASSERT_TRUE(queue.Advance());
  EXPECT_EQ(queue.now(), Sec(1) + Duration::FromTicks(5));
  EXPECT_THAT(Drain(queue), ElementsAre(1));
}

TEST(EventQueue, KeepsItsOrderWhenMostEventsAreCancelled) {
  EventQueue<int> queue;
  std::vector<int> expected;
  for (int i = 0; i < 10'000; ++i) {
    const EventId id = queue.Push(Sec(i % 4), i);
    if (i % 25 != 0) queue.Cancel(id);
  }
  for (int second = 0; second < 4; ++second) {
    for (int i = 0; i < 10'000; i += 25) {
      if (i % 4 == second) expected.push_back(i);
    }
  }
  EXPECT_EQ(Drain(queue), expected);
}

TEST(EventQueue, OverflowSaturatesAndComesLast) {
  EventQueue<int> queue;
  queue.Push(Duration::Never() + Duration::Never(), 2);
  queue.Push(Sec(1e9), 3);
  queue.Push(Sec(50 * 86400), 1);
  queue.Push(Duration::FromTicks(1), 0);
  EXPECT_THAT(Drain(queue), ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(queue.now().never());
}

TEST(EventQueue, AgreesWithASortedMap) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    EventQueue<int> queue;
    std::map<std::pair<Duration, int>, EventId> pending;
    for (int step = 0; step < 2000; ++step) {
      const int action = pending.empty() ? 0 : dice.Between(0, 5);
      if (action < 3) {
        const int64_t digits = dice.Between(0, 3);
        const Duration time = queue.now() + Duration::FromTicks(digits << dice.Between(0, 50));
        pending[{time, step}] = queue.Push(time, step);
      } else if (action == 3) {
        const auto victim =
            std::next(pending.begin(), dice.Between(0, static_cast<int>(pending.size()) - 1));
        queue.Cancel(victim->second);
        pending.erase(victim);
      } else {
        ASSERT_TRUE(queue.Advance());
        ASSERT_EQ(queue.now(), pending.begin()->first.first);
        ASSERT_EQ(queue.Pop(), pending.begin()->first.second);
        pending.erase(pending.begin());
      }
    }
    EXPECT_EQ(Drain(queue).size(), pending.size());
  }
}

}  // namespace
}  // namespace goodputsim::sim
