// How a plan is cut short.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

enum class StopReason : uint8_t { kMaxSimulations, kTimeLimit, kInterrupt };

// As in PlanResult.search.stopped_by.
constexpr const char* NameOf(StopReason reason) {
  return std::array{"max_simulations", "time_limit", "interrupt"}[static_cast<size_t>(reason)];
}

// Asked often, from any thread. Once it has given a reason, it must keep giving one. May be empty.
using StopCheck = std::function<std::optional<StopReason>()>;

inline std::optional<StopReason> ReasonToStop(const StopCheck& check) {
  return check ? check() : std::nullopt;
}

// Calls `work` with these options, and abandons it at its first report of progress after `stop` has
// given a reason. Returns whether it came to its end.
bool RunUnlessStopped(const StopCheck& stop, Options options,
                      const std::function<void(const Options&)>& work);

}  // namespace goodputsim::scenarios
