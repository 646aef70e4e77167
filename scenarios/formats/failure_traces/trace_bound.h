// The keys `from` and `to`, which select a part of a trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace goodputsim::scenarios {

// In microseconds: since 1970 if the trace is `dated`, and else an offset. nullopt for no text.
// A trace without times takes either kind.
absl::StatusOr<std::optional<int64_t>> ParseTraceBound(const char* key, const std::string& text,
                                                       std::optional<bool> dated);

}  // namespace goodputsim::scenarios
