// A service's clock and events.
//
// A trace can last for months, and so a tick of the engine stands for a nanosecond here. The flow
// network reads the same ticks as picoseconds, and is given a thousandth of each flow's bytes.
#pragma once

#include <cstdint>

#include "sim/base/units.h"
#include "sim/engine/engine.h"

namespace goodputsim::sim {

enum class ServiceEvent : uint8_t {
  kArrival,
  kWake,
  kStepEnd,
  kKvSent,
  kKvLanded,
  kFault,
  kOutageMark,
  kReroute,
  kAutoscale,
  kStarted,
  kSample,
};

class ServiceClock {
 public:
  static constexpr double kFlowScale = 1e-3;

  static Event EventOf(ServiceEvent kind, size_t index) {
    return {static_cast<int32_t>(kind), static_cast<uint32_t>(index)};
  }

  RunDuration now() const { return RunDuration::FromTicks(engine_.now().ticks()); }
  EventId SetTimer(RunDuration at, ServiceEvent kind, size_t index = 0) {
    return engine_.SetTimer(Duration::FromTicks(at.ticks()), EventOf(kind, index));
  }
  Engine& engine() { return engine_; }

 private:
  Engine engine_;
};

}  // namespace goodputsim::sim
