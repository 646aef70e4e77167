// Adds up, for each of many things, a share of the time that passes, and remembers who is to blame.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace goodputsim::sim {

class Tally {
 public:
  struct Total {
    int32_t index;
    double seconds;
    int32_t cause;
  };

  // From now on, the thing loses `share` of the time because of `cause`.
  void Set(size_t index, double now_s, double share, int32_t cause) {
    if (index >= entries_.size()) {
      if (share <= 0) return;
      entries_.resize(index + 1);
    }
    Entry& entry = entries_[index];
    entry.Advance(now_s);
    entry.share = share;
    entry.cause = cause;
  }

  // Those that have lost any.
  std::vector<Total> Totals(double until_s) const {
    std::vector<Total> totals;
    for (size_t i = 0; i < entries_.size(); ++i) {
      Entry entry = entries_[i];
      entry.Advance(until_s);
      if (entry.seconds > 0)
        totals.push_back({static_cast<int32_t>(i), entry.seconds, entry.leader});
    }
    return totals;
  }

 private:
  struct Entry {
    // Boyer and Moore's vote finds the cause of more than half, if there is one.
    void Advance(double now_s) {
      const double more = share > 0 && now_s > since_s ? share * (now_s - since_s) : 0;
      since_s = now_s;
      seconds += more;
      lead += cause == leader ? more : -more;
      if (lead >= 0) return;
      leader = cause;
      lead = -lead;
    }

    double since_s = 0;
    double share = 0;
    double seconds = 0;
    double lead = 0;
    int32_t cause = -1;
    int32_t leader = -1;
  };

  std::vector<Entry> entries_;
};

}  // namespace goodputsim::sim
