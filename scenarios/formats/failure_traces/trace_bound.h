// The keys `from` and `to`, which select a part of a trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace goodputsim::scenarios {

// In microseconds: since 1970 if the trace is dated, and else offsets. nullopt for no text.
struct TraceBounds {
  std::optional<int64_t> from_us;
  std::optional<int64_t> to_us;
};

// The keys `from` and `to` of `section`. A trace without times takes dates or offsets.
absl::StatusOr<TraceBounds> ParseTraceBounds(const std::string& section, const std::string& from,
                                             const std::string& to, std::optional<bool> dated);

}  // namespace goodputsim::scenarios
