// Lays a pattern out message by message: the plain path that streaming is tested against.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "sim/network/flow_system.h"
#include "sim/program/traffic.h"
#include "workloads/collectives/pattern.h"
#include "workloads/execution/group_routes.h"

namespace goodputsim::workloads {

// About 200 bytes each.
inline constexpr int64_t kMaxConnections = 20'000'000;

// Appends the connections to `traffic`. `scratch` is for as many links as the cluster has.
absl::StatusOr<sim::Range> AddMessages(const Pattern& pattern, const GroupRoutes& group_routes,
                                       Bytes size, sim::ShareSum& scratch, sim::Traffic& traffic);

}  // namespace goodputsim::workloads
