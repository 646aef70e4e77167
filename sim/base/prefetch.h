// Asks the processor to fetch an object into its cache. It changes no result.
#pragma once

namespace goodputsim {

// For objects of up to two cache lines. The address need not be valid.
template <typename T>
void Prefetch(const T* object) {
  __builtin_prefetch(object);
  if constexpr (sizeof(T) > alignof(T)) {
    __builtin_prefetch(reinterpret_cast<const char*>(object) + sizeof(T) - 1);
  }
  // Without this g++ sees no effect, and removes whole functions that only prefetch.
  asm volatile("");
}

}  // namespace goodputsim
