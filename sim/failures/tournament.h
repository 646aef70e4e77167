// The earliest of some times on the fault clock, which change one by one. They play a knockout
// tournament, so that a change replays only the matches of its own entry.
//
// The times lie 1,000 ticks apart, which leaves their nine lowest bits to the entry's number. One
// comparison so settles a match, without a branch, and of equal times the first entry wins.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/base/units.h"

namespace goodputsim::sim {

class Tournament {
 public:
  static constexpr size_t kMostEntries = 512;

  explicit Tournament(size_t entries)
      : leaves_(std::bit_ceil(entries)), keys_(2 * leaves_, INT64_MAX) {}

  // Some entry must have been set.
  size_t winner() const { return static_cast<size_t>(keys_[1] & kEntryBits); }

  void Set(size_t entry, RunDuration time) {
    int64_t key = (time.ticks() & ~kEntryBits) | static_cast<int64_t>(entry);
    int64_t* keys = keys_.data();
    for (size_t place = leaves_ + entry; place > 1; place /= 2) {
      keys[place] = key;
      key = std::min(key, keys[place ^ 1]);
    }
    keys[1] = key;
  }

 private:
  static constexpr int64_t kEntryBits = kMostEntries - 1;

  size_t leaves_;
  std::vector<int64_t> keys_;  // Place p holds the winner of the places 2p and 2p + 1.
};

}  // namespace goodputsim::sim
