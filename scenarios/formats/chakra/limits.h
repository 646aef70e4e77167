// The limits on Chakra traces, beside those on one file in scenarios/files/text/limits.h.
#pragma once

#include <cstdint>

namespace goodputsim::scenarios {

inline constexpr int64_t kMaxChakraRecordBytes = int64_t{64} << 20;
inline constexpr int64_t kMaxChakraBytes = int64_t{4} << 30;  // All files, decompressed.
inline constexpr int64_t kMaxChakraNodes = 20'000'000;        // In all files.
// Low enough that every export can be read back.
inline constexpr int64_t kMaxExportedNodes = 5'000'000;
inline constexpr int64_t kMaxExportedRanks = 65'536;

}  // namespace goodputsim::scenarios
