// Many first-in, first-out lists that share one pool of memory. Items lie side by side in chunks,
// so walking a list rarely misses the cache, and an empty list holds no memory.
#pragma once

#include <cstdint>
#include <vector>

namespace goodputsim::sim {

template <typename Item>
class ChunkedLists {
 public:
  // Positions of the first item, and of the place for the next one.
  struct List {
    bool empty() const { return front == back; }
    uint32_t front = 0;
    uint32_t back = 0;
  };

  [[gnu::always_inline]] void PushBack(List& list, const Item& item) {
    if (list.empty()) list.front = list.back = TakeChunk();
    items_[list.back] = item;
    if (EndsChunk(list.back)) {
      const uint32_t chunk = TakeChunk();
      next_[list.back / kChunk] = chunk;
      list.back = chunk;
    } else {
      ++list.back;
    }
  }

  const Item& Front(const List& list) const { return items_[list.front]; }

  Item PopFront(List& list) {
    const uint32_t at = list.front;
    list.front = After(at);
    if (EndsChunk(at)) FreeChunk(at);
    if (list.empty()) FreeChunk(list.back);
    return items_[at];
  }

 private:
  static constexpr uint32_t kChunk = 32;
  static constexpr uint32_t kNoChunk = UINT32_MAX;

  static bool EndsChunk(uint32_t at) { return at % kChunk == kChunk - 1; }
  uint32_t After(uint32_t at) const { return EndsChunk(at) ? next_[at / kChunk] : at + 1; }

  uint32_t TakeChunk() {
    if (free_ == kNoChunk) Grow();
    const uint32_t chunk = free_;
    free_ = next_[chunk / kChunk];
    return chunk;
  }
  void FreeChunk(uint32_t at) {
    next_[at / kChunk] = free_;
    free_ = at - at % kChunk;
  }
  [[gnu::noinline]] void Grow() {
    free_ = static_cast<uint32_t>(items_.size());
    items_.resize(items_.size() + kChunk);
    next_.push_back(kNoChunk);
  }

  std::vector<Item> items_;
  std::vector<uint32_t> next_;  // By chunk: where its list, or the list of free chunks, goes on.
  uint32_t free_ = kNoChunk;
};

}  // namespace goodputsim::sim
