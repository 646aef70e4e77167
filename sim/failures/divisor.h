// Division of 32-bit numbers by one that is known beforehand, as a multiplication.
//
// With m = floor((2^64 - 1) / d), m (n + 1) / 2^64 lies less than 2^-32 below (n + 1) / d, and so
// rounds down to n / d.
#pragma once

#include <cstdint>

namespace goodputsim::sim {

class Divisor {
 public:
  // From 1 to 2^32.
  explicit constexpr Divisor(uint64_t divisor) : inverse_(UINT64_MAX / divisor) {}

  friend constexpr uint32_t operator/(uint32_t number, Divisor divisor) {
    return static_cast<uint32_t>(
        static_cast<__uint128_t>(divisor.inverse_) * (uint64_t{number} + 1) >> 64);
  }

 private:
  uint64_t inverse_;
};

}  // namespace goodputsim::sim
