// Random streams addressed by seed, purpose and index. Two designs that use the same address meet
// the same draws, whatever else they draw: common random numbers.
//
//   RandomStream stream = MakeRandomStream(seed, "jitter", step);
//   double x = boost::random::normal_distribution<double>(0, 1)(stream);
#pragma once

#include <boost/random/taus88.hpp>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "sim/base/hash.h"

namespace goodputsim {

// Twelve bytes of state, so that a stream for each source and replication is cheap to start.
using RandomStream = boost::random::taus88;

inline RandomStream MakeRandomStream(uint64_t seed, absl::string_view purpose, uint64_t index) {
  uint64_t address = StableHash(seed, index);
  for (const char letter : purpose) address = StableHash(address, static_cast<uint8_t>(letter));
  uint32_t state[3];
  // The three component generators each need a high bit set.
  for (int i = 0; i < 3; ++i) state[i] = static_cast<uint32_t>(StableHash(address, i)) | 0x80U;
  RandomStream stream;
  uint32_t* first = state;
  stream.seed(first, first + 3);
  stream.discard(2);
  return stream;
}

}  // namespace goodputsim
