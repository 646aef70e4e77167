// The clocks of a gang's ranks, two to a machine word. Times are in ticks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace goodputsim::sim {

using LanePair = double __attribute__((vector_size(16)));

inline size_t PairsFor(size_t lanes) { return (lanes + 1) / 2; }
inline double LaneOf(const LanePair* pairs, size_t lane) { return pairs[lane / 2][lane % 2]; }
inline void SetLane(LanePair* pairs, size_t lane, double value) {
  pairs[lane / 2][lane % 2] = value;
}
inline LanePair Later(LanePair one, LanePair other) { return one > other ? one : other; }
inline double Latest(LanePair pair) { return std::max(pair[0], pair[1]); }

// Time that differs from rank to rank only by its speed and load.
struct Work {
  double fixed = 0;
  double paced = 0;
  double loaded = 0;
};

// Sums over ranks of the time until a transfer starts, and from then until it ends.
struct Waited {
  LanePair before = {};
  LanePair during = {};
};

// A view of three rows of `pairs` pairs. An odd gang's last lane has no speed and no weight, and so
// never leads. With kPairs other than 0, that is the number, and the loops unroll.
template <size_t kPairs>
class Lanes {
 public:
  enum Row : uint8_t { kTime, kSlowdown, kLoadedSlowdown, kRows };

  Lanes(LanePair* rows, const LanePair* weights, size_t pairs)
      : rows_(rows), weights_(weights), pairs_(pairs) {}

  size_t pairs() const { return kPairs > 0 ? kPairs : pairs_; }
  LanePair* row(Row row) const { return rows_ + row * pairs(); }

  // Returns the latest clock.
  [[gnu::always_inline]] double Do(const Work& work) const {
    LanePair* const time = row(kTime);
    const Work own = work;
    if (own.loaded != 0) {
      for (size_t i = 0; i < pairs(); ++i) time[i] += own.loaded * row(kLoadedSlowdown)[i];
    }
    LanePair latest = {};
    const size_t count = pairs();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      time[i] += own.fixed + own.paced * row(kSlowdown)[i];
      latest = Later(latest, time[i]);
    }
    return Latest(latest);
  }

  // Pair i waits for a transfer that is ready at ready(i) and ends at finish(i).
  template <typename Ready, typename Finish>
  [[gnu::always_inline]] Waited WaitFor(Ready ready, Finish finish) const {
    LanePair* const time = row(kTime);
    Waited waited;
    const size_t count = pairs();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const LanePair begun = Later(time[i], ready(i));
      const LanePair ended = Later(time[i], finish(i));
      waited.before += weights_[i] * (begun - time[i]);
      waited.during += weights_[i] * (ended - begun);
      time[i] = ended;
    }
    return waited;
  }

 private:
  LanePair* rows_;
  const LanePair* weights_;  // The ranks that each lane stands for.
  size_t pairs_;
};

}  // namespace goodputsim::sim
