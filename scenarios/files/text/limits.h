// The limits on what goodputsim reads and simulates. Each lies well above what users bring, and
// input past one is refused at once. bench/reading/limits.py measures how soon. Input from a pipe,
// or a gzip file that understates its size, is read up to the limit first.
#pragma once

#include <cstdint>

namespace goodputsim::scenarios {

inline constexpr int64_t kMaxDocumentBytes = int64_t{4} << 20;  // Scenario, study, model config.
inline constexpr int64_t kMaxFileBytes = int64_t{1} << 30;      // Trace, table, log, result.
inline constexpr int64_t kMaxDecompressedBytes = int64_t{1} << 30;
inline constexpr int kMaxNesting = 64;
inline constexpr int64_t kMaxDocumentValues = 400'000;  // With aliases expanded.
inline constexpr int64_t kMaxJsonValues = 20'000'000;
inline constexpr int kMaxExtendsDepth = 16;
inline constexpr int kMaxExtendedFiles = 1'000;  // Presets and files read for one scenario.
inline constexpr int kMaxTableColumns = 1'000;
inline constexpr int64_t kMaxTableCells = 100'000'000;
inline constexpr int64_t kMaxHostListNames = int64_t{1} << 20;
inline constexpr int64_t kMaxRanks = int64_t{1} << 22;
inline constexpr int64_t kMaxEvents = 10'000'000'000;  // In one step.
inline constexpr int64_t kMaxSweepPoints = 100'000;

}  // namespace goodputsim::scenarios
