// The pending events of an engine. Events leave in order of time and, within an instant, in the
// order in which they were pushed.
//
//   EventQueue<int> queue;
//   queue.Push(Duration::Seconds(1), 7);
//   while (queue.Advance()) Handle(queue.now(), queue.Pop());
//
// It is a radix heap. Time never runs backwards, so an event is filed under the highest 6-bit digit
// in which its time differs from now: in decimal, at time 120, 125 would go under "ones: 5", and
// both 170 and 178 under "tens: 7". The first bucket then holds the next event, and advancing
// refiles only that bucket. Pushing and cancelling take constant time, and events of one instant
// always share a bucket, which keeps their order without a sequence number.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "sim/base/units.h"
#include "sim/engine/chunked_lists.h"

namespace goodputsim::sim {

enum class EventId : int32_t {};

template <typename Payload>
class EventQueue {
 public:
  Duration now() const { return Duration::FromTicks(static_cast<int64_t>(now_)); }

  // The id is valid until the event is popped or cancelled.
  [[gnu::always_inline]] EventId Push(Duration time, Payload payload) {
    GOODPUT_CHECK(time >= now());
    if (free_ids_.empty()) {
      free_ids_.push_back(MakeId<EventId>(cancelled_.size()));
      cancelled_.push_back(0);
    }
    const EventId id = free_ids_.back();
    free_ids_.pop_back();
    ++pending_;
    File({static_cast<uint64_t>(time.ticks()), payload, id});
    return id;
  }

  // The event stays in its bucket until that is refiled, or until most events are cancelled ones.
  void Cancel(EventId id) {
    cancelled_[Index(id)] = 1;
    --pending_;
    if (cancelled_.size() - free_ids_.size() < 2 * pending_ + buckets_.size()) return;
    for (int place = 0; place <= kDue; ++place) Refile(Take(place));
  }

  bool AnyDue() {
    auto& due = buckets_[kDue].events;
    while (!due.empty() && ForgetIfCancelled(lists_.Front(due).id)) lists_.PopFront(due);
    return !due.empty();
  }

  // Takes the next event of the current instant, once AnyDue or Advance has returned true.
  Payload Pop() {
    const Event event = lists_.PopFront(buckets_[kDue].events);
    free_ids_.push_back(event.id);
    --pending_;
    return event.payload;
  }

  // Moves the clock to the first instant that has an event, which may be now. False if none does.
  bool Advance() {
    if (pending_ == 0) return false;
    // A cancelled event can leave `earliest` too early; that costs one more round.
    while (!AnyDue()) {
      const int level = std::countr_zero(levels_in_use_);
      const int place = level * kDigits + std::countr_zero(digits_in_use_[level]);
      const Bucket bucket = Take(place);
      now_ = bucket.earliest;
      if (bucket.latest == now_) {
        buckets_[kDue].events = bucket.events;
      } else {
        Refile(bucket);
      }
    }
    return true;
  }

 private:
  static constexpr int kBits = 6;
  static constexpr int kDigits = 1 << kBits;
  static constexpr int kLevels = 11;
  static constexpr int kDue = kLevels * kDigits;

  struct Event {
    uint64_t time;
    Payload payload;
    EventId id;
  };
  struct Bucket {
    typename ChunkedLists<Event>::List events;
    uint64_t earliest = UINT64_MAX;
    uint64_t latest = 0;
  };

  [[gnu::always_inline]] void File(const Event& event) {
    if (event.time == now_) return lists_.PushBack(buckets_[kDue].events, event);
    const int level = (63 - std::countl_zero(event.time ^ now_)) / kBits;
    const int digit = static_cast<int>((event.time >> (level * kBits)) % kDigits);
    digits_in_use_[level] |= uint64_t{1} << digit;
    levels_in_use_ |= 1U << level;
    Bucket& bucket = buckets_[level * kDigits + digit];
    bucket.earliest = std::min(bucket.earliest, event.time);
    bucket.latest = std::max(bucket.latest, event.time);
    lists_.PushBack(bucket.events, event);
  }

  Bucket Take(int place) {
    uint64_t& digits = digits_in_use_[place / kDigits];
    digits &= ~(uint64_t{1} << (place % kDigits));
    levels_in_use_ &= ~(static_cast<uint32_t>(digits == 0) << (place / kDigits));
    return std::exchange(buckets_[place], {});
  }

  void Refile(Bucket bucket) {
    while (!bucket.events.empty()) {
      const Event event = lists_.PopFront(bucket.events);
      if (!ForgetIfCancelled(event.id)) File(event);
    }
  }

  [[gnu::always_inline]] bool ForgetIfCancelled(EventId id) {
    if (cancelled_[Index(id)] == 0) [[likely]] {
      return false;
    }
    cancelled_[Index(id)] = 0;
    free_ids_.push_back(id);
    return true;
  }

  uint64_t now_ = 0;
  size_t pending_ = 0;
  uint32_t levels_in_use_ = 0;
  std::array<uint64_t, kLevels + 1> digits_in_use_{};  // The last, for kDue, stays empty.
  std::array<Bucket, kDue + 1> buckets_{};
  ChunkedLists<Event> lists_;
  std::vector<uint8_t> cancelled_;  // By id.
  std::vector<EventId> free_ids_;
};

}  // namespace goodputsim::sim
