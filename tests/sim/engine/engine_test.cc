#include "sim/engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "tests/sim/base/dice.h"

namespace goodputsim::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

// The time in seconds and the index of each event.
std::vector<std::pair<double, uint32_t>> RunToTheEnd(Engine& engine) {
  std::vector<std::pair<double, uint32_t>> events;
  while (const auto event = engine.Next())
    events.emplace_back(engine.now().seconds(), event->index);
  return events;
}

TEST(Engine, RunsWithoutAModelAndGoesOnAfterItsLastTimer) {
  Engine engine;
  engine.SetTimer(Sec(2), {0, 1});
  engine.SetTimer(Sec(1), {0, 2});
  engine.Cancel(engine.SetTimer(Sec(9), {0, 3}));
  EXPECT_THAT(RunToTheEnd(engine), ElementsAre(Pair(1, 2), Pair(2, 1)));
  engine.SetTimer(engine.now() + Sec(1), {0, 4});
  EXPECT_THAT(RunToTheEnd(engine), ElementsAre(Pair(3, 4)));
}

// Takes three steps of a second each, and shows the caller only the last.
struct Countdown : Engine::Model {
  explicit Countdown(Engine& engine) : engine(engine) { engine.Attach(*this); }
  void ScheduleNextEvents() override {
    if (left > 0 && !std::exchange(pending, true))
      engine.SetTimer(engine.now() + Sec(1), {0, 7}, left);
  }
  bool Advance(int32_t subject) override {
    pending = false;
    left = subject - 1;
    return left == 0;
  }

  Engine& engine;
  int32_t left = 3;
  bool pending = false;
};

TEST(Engine, AModelCanKeepEventsToItself) {
  Engine engine;
  Countdown countdown(engine);
  engine.SetTimer(Sec(1.5), {0, 1});
  EXPECT_THAT(RunToTheEnd(engine), ElementsAre(Pair(1.5, 1), Pair(3, 7)));
}

}  // namespace
}  // namespace goodputsim::sim
