// Random streams addressed by seed, purpose and index. Two designs that use the same address meet
// the same draws, whatever else they draw: common random numbers.
//
//   RandomStream stream = MakeRandomStream(seed, "jitter", step);
//   double x = boost::random::normal_distribution<double>(0, 1)(stream);
#pragma once

#include <array>
#include <boost/random/taus88.hpp>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "sim/base/hash.h"

namespace goodputsim {

// Twelve bytes of state, so that a stream for each source and replication is cheap to start.
using RandomStream = boost::random::taus88;

// The streams of several indices, in little more time than one.
template <size_t kCount>
std::array<RandomStream, kCount> MakeRandomStreams(uint64_t seed, absl::string_view purpose,
                                                   uint64_t first_index) {
  using Pair = RandomStream::base1_type;
  std::array<uint64_t, kCount> addresses;
  for (size_t i = 0; i < kCount; ++i) addresses[i] = StableHash(seed, first_index + i);
  for (const char letter : purpose) {
#pragma GCC unroll 2
    for (size_t i = 0; i < kCount; ++i) {
      addresses[i] = StableHash(addresses[i], static_cast<uint8_t>(letter));
    }
  }
  std::array<RandomStream, kCount> streams;
  for (size_t i = 0; i < kCount; ++i) {
    // The three component generators each need a high bit set.
    const auto word = [&](int n) {
      return static_cast<uint32_t>(StableHash(addresses[i], n)) | 0x80U;
    };
    streams[i] = RandomStream(Pair(Pair::base1_type(word(0)), Pair::base2_type(word(1))),
                              RandomStream::base2_type(word(2)));
    streams[i].discard(2);
  }
  return streams;
}

inline RandomStream MakeRandomStream(uint64_t seed, absl::string_view purpose, uint64_t index) {
  return MakeRandomStreams<1>(seed, purpose, index)[0];
}

}  // namespace goodputsim
