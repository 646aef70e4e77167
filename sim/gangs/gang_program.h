// Programs as gangs run them: each operation is some work, and then one use of a port.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/gangs/bundled_traffic.h"
#include "sim/gangs/gangs.h"
#include "sim/gangs/lanes.h"
#include "sim/program/program.h"
#include "sim/program/usage.h"

namespace goodputsim::sim {

struct GangOperation {
  // A port is the gang's own if it holds one group, of all its ranks and no others, whose transfers
  // take a fixed time and are awaited all at once. They then need neither a queue nor the network.
  enum class Kind : uint8_t { kNothing, kOwnPost, kOwnWait, kPost, kWait };

  Work work;
  double ticks = 0;      // Of a transfer on an own port.
  int32_t argument = 0;  // The canonical transfer, or `leave`.
  uint16_t port = 0;
  Kind kind = Kind::kNothing;
  Activity activity = Activity::kCompute;  // Of the port.
};

struct GangProgram {
  std::vector<std::vector<GangOperation>> blocks;
  std::optional<size_t> own_port;         // Of several, the busiest.
  std::array<Work, kActivityCount> work;  // Of a whole step.
};

std::vector<GangProgram> CompileForGangs(const Workload& workload, const Usage& usage,
                                         const Gangs& gangs, const BundledTraffic& bundled);

}  // namespace goodputsim::sim
