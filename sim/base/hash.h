// A hash that is the same in every process, for ECMP, seeds and folding. Abseil's is not.
#pragma once

#include <bit>
#include <cstdint>

namespace goodputsim {

// The SplitMix64 finaliser (Steele, Lea and Flood, 2014): each input bit reaches every output bit.
constexpr uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

// An odd number whose multiples lie far apart: 2^64 over the golden ratio.
inline constexpr uint64_t kHashStep = 0x9e3779b97f4a7c15U;

// Hashes a sequence of integers; the order matters.
template <typename... Integers>
constexpr uint64_t StableHash(Integers... values) {
  uint64_t hash = 0;
  ((hash = Scramble(hash + kHashStep + static_cast<uint64_t>(values))), ...);
  return hash;
}

// For hashing a sum, which differs in its last bits from that of the same terms in another order.
constexpr uint64_t RoundedBits(double value) {
  return (std::bit_cast<uint64_t>(value) + 0x5a5) >> 12;
}

}  // namespace goodputsim
