// The clock of a simulation, and its timers. The caller owns the engine and writes the loop:
//
//   Engine engine;
//   MaxMinNetwork network(engine, system);
//   engine.SetTimer(Duration::Seconds(1), {kArrival, 7});
//   while (std::optional<Event> event = engine.Next()) {
//     if (event->kind == kArrival) network.Start(route, 1e9, limit, {kSent, event->index});
//   }
//
// Timers ring in order of time and, within an instant, in the order in which they were set,
// whether the caller set them or the network.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/status.h"
#include "sim/base/units.h"
#include "sim/engine/event_queue.h"

namespace goodputsim::sim {

// What happens, and to whom. The engine does not read it.
struct Event {
  int32_t kind = 0;
  uint32_t index = 0;
};

class Engine {
 public:
  // Something that changes between events, as flows drain. It sets timers with a `subject`.
  class Model {
   public:
    virtual ~Model() = default;
    // Sets the timers of the model's next events. Called whenever nothing more is due now.
    virtual void ScheduleNextEvents() = 0;
    // The timer of `subject` rings. Returns whether the caller is to get the timer's event.
    virtual bool Advance(int32_t subject) = 0;
  };
  static constexpr int32_t kNoSubject = -1;
  struct Timer {
    Event event;
    int32_t subject = kNoSubject;
  };

  // An engine has at most one model, which must live for as long as the engine runs.
  void Attach(Model& model) {
    GOODPUT_CHECK(model_ == nullptr);
    model_ = &model;
  }

  Duration now() const { return queue_.now(); }

  // `at` is now or later. The id is valid until the timer rings or is cancelled.
  [[gnu::always_inline]] EventId SetTimer(Duration at, Event event, int32_t subject = kNoSubject) {
    return queue_.Push(at, {event, subject});
  }
  void Cancel(EventId timer) { queue_.Cancel(timer); }

  // Moves the clock to the next event and returns it. Empty if none is pending.
  [[gnu::always_inline]] std::optional<Event> Next() {
    while (true) {
      if (!queue_.AnyDue()) {
        if (model_ != nullptr) model_->ScheduleNextEvents();
        if (!queue_.Advance()) return std::nullopt;
      }
      Timer timer = queue_.Pop();
      if (timer.subject == kNoSubject || model_->Advance(timer.subject)) return timer.event;
    }
  }

 private:
  EventQueue<Timer> queue_;
  Model* model_ = nullptr;
};

}  // namespace goodputsim::sim
