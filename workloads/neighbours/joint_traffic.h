// The traffic of several placed steps and of the background, on one system.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/program/traffic.h"
#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

// For each link of one system, those of another that it stands for.
using LinkMap = std::vector<absl::InlinedVector<LinkId, 2>>;

// Each route keeps its rate alone, even if it loses links.
void AppendRoutes(const sim::FlowSystem& part, const LinkMap& joint, sim::FlowSystem& system);

// The groups are those of the steps, one after another. Only links that can fill are left. With
// `reduces`, neither are those that cannot fill before another does.
sim::Traffic JoinTraffic(std::span<const PlacedStep* const> steps, const PlacedStep& background,
                         bool reduces);

// Equal for traffic that is the same but for a thousandth of any flow's time.
uint64_t HashTraffic(const sim::Traffic& traffic);

}  // namespace goodputsim::workloads
