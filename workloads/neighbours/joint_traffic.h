// The traffic of several placed steps and of the background, on one system.
#pragma once

#include <span>

#include "sim/program/traffic.h"
#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

// The groups are those of the steps, one after another. Only links that can fill are left. With
// `reduces`, neither are those that cannot fill before another does.
sim::Traffic JoinTraffic(std::span<const PlacedStep* const> steps, const PlacedStep& background,
                         bool reduces);

}  // namespace goodputsim::workloads
