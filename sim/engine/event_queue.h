// The clock and its pending events. Events leave in order of time and, within an instant, in the
// order in which they were pushed.
//
//   EventQueue<int> queue;
//   queue.Push(Duration::Seconds(1), 7);
//   while (queue.Advance()) while (auto event = queue.PopDue()) Handle(queue.now(), *event);
//
// It is a radix heap. Time never runs backwards, so an event is filed under the highest 6-bit digit
// in which its time differs from now. The first bucket then holds the next event, and advancing
// refiles only that bucket. Pushing and cancelling take constant time, and events of one instant
// always share a bucket, which keeps their order without a sequence number.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/status.h"
#include "sim/base/units.h"

namespace goodputsim::sim {

enum class EventId : int32_t {};

template <typename Payload>
class EventQueue {
 public:
  Duration now() const { return Duration::FromTicks(static_cast<int64_t>(now_)); }

  // The id is valid until the event is popped or cancelled.
  EventId Push(Duration time, Payload payload) {
    GOODPUT_CHECK(time >= now());
    int32_t index = free_;
    if (index == kEnd) {
      index = static_cast<int32_t>(nodes_.size());
      nodes_.emplace_back();
    } else {
      free_ = nodes_[index].next;
    }
    nodes_[index].time = static_cast<uint64_t>(time.ticks());
    nodes_[index].payload = payload;
    File(index);
    return MakeId<EventId>(index);
  }

  void Cancel(EventId id) {
    const auto index = static_cast<int32_t>(id);
    Node& node = nodes_[index];
    const int place = BucketOf(node.time);
    Bucket& bucket = buckets_[place];
    (node.previous == kEnd ? bucket.head : nodes_[node.previous].next) = node.next;
    (node.next == kEnd ? bucket.tail : nodes_[node.next].previous) = node.previous;
    if (bucket.head == kEnd && place != kDue) MarkEmpty(place);
    node.next = free_;
    free_ = index;
  }

  // Takes the next event of the current instant.
  std::optional<Payload> PopDue() {
    const int32_t index = buckets_[kDue].head;
    if (index == kEnd) return std::nullopt;
    Cancel(MakeId<EventId>(index));
    return nodes_[index].payload;
  }

  // Moves the clock to the first instant that has an event, which may be now. False if none does.
  bool Advance() {
    // A cancelled event can leave `earliest` too early; that costs one more round.
    while (buckets_[kDue].head == kEnd) {
      if (levels_in_use_ == 0) return false;
      const int level = std::countr_zero(levels_in_use_);
      const int place = level * kDigits + std::countr_zero(digits_in_use_[level]);
      const Bucket bucket = buckets_[place];
      buckets_[place] = {};
      MarkEmpty(place);
      now_ = bucket.earliest;
      for (int32_t index = bucket.head; index != kEnd;) {
        const int32_t next = nodes_[index].next;
        File(index);
        index = next;
      }
    }
    return true;
  }

 private:
  static constexpr int kBits = 6;
  static constexpr int kDigits = 1 << kBits;
  static constexpr int kLevels = 11;
  static constexpr int kDue = kLevels * kDigits;
  static constexpr int32_t kEnd = -1;

  struct Node {
    uint64_t time = 0;
    int32_t previous = kEnd;
    int32_t next = kEnd;
    Payload payload{};
  };
  struct Bucket {
    int32_t head = kEnd;
    int32_t tail = kEnd;
    uint64_t earliest = 0;
  };

  int BucketOf(uint64_t time) const {
    if (time == now_) return kDue;
    const int level = (63 - std::countl_zero(time ^ now_)) / kBits;
    return level * kDigits + static_cast<int>((time >> (level * kBits)) % kDigits);
  }

  void File(int32_t index) {
    Node& node = nodes_[index];
    const int place = BucketOf(node.time);
    Bucket& bucket = buckets_[place];
    node.previous = bucket.tail;
    node.next = kEnd;
    if (bucket.head == kEnd) {
      bucket.head = index;
      bucket.earliest = node.time;
      if (place != kDue) {
        digits_in_use_[place / kDigits] |= uint64_t{1} << (place % kDigits);
        levels_in_use_ |= 1U << (place / kDigits);
      }
    } else {
      nodes_[bucket.tail].next = index;
      bucket.earliest = std::min(bucket.earliest, node.time);
    }
    bucket.tail = index;
  }

  void MarkEmpty(int place) {
    uint64_t& digits = digits_in_use_[place / kDigits];
    digits &= ~(uint64_t{1} << (place % kDigits));
    if (digits == 0) levels_in_use_ &= ~(1U << (place / kDigits));
  }

  uint64_t now_ = 0;
  uint32_t levels_in_use_ = 0;
  int32_t free_ = kEnd;
  std::array<uint64_t, kLevels> digits_in_use_{};
  std::array<Bucket, kDue + 1> buckets_{};
  std::vector<Node> nodes_;
};

}  // namespace goodputsim::sim
