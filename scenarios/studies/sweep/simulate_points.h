// Simulates many points on threads, each exactly as a single run would be.
//
// Points that differ only in run settings (failures, checkpoints, recovery, prices, the job's
// length) form a group, which simulates its step once and frees it after its last point. The first
// point of each group is started a few groups ahead of the others, so that no thread waits for a
// step and only a few steps are in memory at once.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/sweep/points.h"

namespace goodputsim::scenarios {

// Called from any thread. An error that it returns stops the work.
using PointCallback = std::function<absl::Status(int64_t point, absl::StatusOr<schema::Result>)>;

// Returns the number of steps that were simulated.
absl::StatusOr<int64_t> SimulatePoints(const Points& points, std::vector<int64_t> which,
                                       const Options& options, const PointCallback& finished);

}  // namespace goodputsim::scenarios
