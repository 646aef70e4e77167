// Numbers that are due in whole slots of time. The near future is a wheel of lists, so that filing
// one costs a store; the rest waits in a heap. Nothing can be cancelled.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace goodputsim::sim {

class SlotQueue {
 public:
  int64_t now() const { return now_; }

  // `slot` is now or later.
  void Push(int64_t slot, uint32_t item) {
    if (slot - now_ >= kSlots) return later_.emplace(slot, item);
    const int64_t place = slot & (kSlots - 1);
    uint64_t& word = in_use_[place / kWord];
    if (const uint64_t bit = uint64_t{1} << (place % kWord); (word & bit) == 0) {
      word |= bit;
      if (free_lists_.empty()) AddList();
      list_of_[place] = free_lists_.back();
      free_lists_.pop_back();
    }
    lists_[list_of_[place]].push_back(item);
  }

  // Replaces `items` with those that are due now, in the order in which they came. False if none
  // is.
  bool TakeDue(std::vector<uint32_t>& items) {
    const int64_t place = now_ & (kSlots - 1);
    const uint64_t bit = uint64_t{1} << (place % kWord);
    if ((in_use_[place / kWord] & bit) == 0) return false;
    in_use_[place / kWord] &= ~bit;
    items.clear();
    items.swap(lists_[list_of_[place]]);
    free_lists_.push_back(list_of_[place]);
    return true;
  }

  // Moves to the first slot that has an item, which may be now. False if none has.
  bool Advance() {
    if (free_lists_.size() < lists_.size()) {
      while (true) {
        const int64_t place = now_ & (kSlots - 1);
        const uint64_t ahead = in_use_[place / kWord] >> (place % kWord);
        now_ += ahead != 0 ? std::countr_zero(ahead) : kWord - place % kWord;
        if (ahead != 0) break;
      }
    } else if (later_.empty()) {
      return false;
    } else {
      now_ = later_.top().first;
    }
    for (; !later_.empty() && later_.top().first - now_ < kSlots; later_.pop())
      Push(later_.top().first, later_.top().second);
    return true;
  }

 private:
  static constexpr int64_t kWord = 64;
  static constexpr int64_t kSlots = 1 << 13;
  using Item = std::pair<int64_t, uint32_t>;

  void AddList() {
    free_lists_.push_back(static_cast<uint16_t>(lists_.size()));
    lists_.emplace_back();
  }

  int64_t now_ = 0;
  std::array<uint64_t, kSlots / kWord> in_use_{};
  std::array<uint16_t, kSlots> list_of_{};
  std::vector<std::vector<uint32_t>> lists_;
  std::vector<uint16_t> free_lists_;
  std::priority_queue<Item, std::vector<Item>, std::greater<>> later_;
};

}  // namespace goodputsim::sim
