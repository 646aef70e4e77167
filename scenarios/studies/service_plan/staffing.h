// How many replicas one layout needs: for the limits, and then for the availability. Each function
// gives nothing if no number within `most_accelerators`, the cluster and the pins will do.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "scenarios/studies/service_plan/probe.h"
#include "scenarios/studies/service_plan/space.h"

namespace goodputsim::scenarios {

// Another max_batch_tokens is taken to do with no less than this share of the replicas that the
// capacity asks for at the usual one.
inline constexpr double kLeastShareOfCapacityBound = 0.85;

// With another max_batch_tokens, if that saves a replica.
absl::StatusOr<std::optional<PoolLayout>> StaffPool(const ServiceSpace& space, PoolProbe& usual,
                                                    sim::PoolRole role, int64_t most_accelerators);

// `fewest` has what each pool needs by itself.
absl::StatusOr<std::optional<ServiceLayout>> StaffTwoPools(const ServiceSpace& space,
                                                           const ServiceLayout& fewest,
                                                           int64_t most_accelerators);

// A pool whose replicas are pinned gets those, and what it does not need of them is spare.
absl::StatusOr<std::optional<ServiceLayout>> WithSpares(const ServiceSpace& space,
                                                        const ServiceLayout& needed);

}  // namespace goodputsim::scenarios
