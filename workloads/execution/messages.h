// Lays a pattern out message by message: the plain path that streaming is tested against.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "sim/program/traffic.h"
#include "workloads/collectives/pattern.h"
#include "workloads/execution/group_routes.h"
#include "workloads/execution/route_writer.h"
#include "workloads/execution/streaming.h"

namespace goodputsim::workloads {

// About 200 bytes each.
inline constexpr int64_t kMaxConnections = 20'000'000;

int64_t CountConnections(const Pattern& pattern, int members);

// Appends the connections to the traffic of `writer`. `paces` are those of the pattern's edges.
absl::StatusOr<sim::Range> AddMessages(const Pattern& pattern, std::span<const EdgePace> paces,
                                       const GroupRoutes& group_routes, Bytes size,
                                       double window_bytes, RouteWriter& writer);

}  // namespace goodputsim::workloads
