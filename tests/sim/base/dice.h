// Seeded draws, and a short way to write a time.
#pragma once

#include <boost/random/uniform_int_distribution.hpp>

#include "sim/base/random.h"
#include "sim/base/units.h"

namespace goodputsim::sim {

class Dice {
 public:
  explicit Dice(int seed) : stream_(MakeRandomStream(seed, "test", 0)) {}
  int Between(int low, int high) {
    return boost::random::uniform_int_distribution<int>(low, high)(stream_);
  }
  bool OneIn(int count) { return Between(1, count) == 1; }

 private:
  RandomStream stream_;
};

inline Duration Sec(double seconds) { return Duration::Seconds(seconds); }

}  // namespace goodputsim::sim
