// How a cap on an accelerator's power slows its kernels.
//
// Speed follows a monotone cubic through measured points, which are taken as shares of the rated
// power where the accelerator is not the one that was measured. Volta has a V100's curve, and
// all others an H100's. Fewer than three points of a user's own are joined by lines.
#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

struct PowerPoint {
  double watts = 0;
  double speed = 0;
};

// Of an H100 that trains Llama 3 8B, from the lowest cap up to its rated power.
std::span<const PowerPoint> MeasuredH100Curve();

struct CappedAccelerator {
  double busy_w = 0;
  double speed = 1;
  std::string curve = {};  // Where the speed comes from. Empty if the cap does not bind.
  // Nine times in ten, the log of the real speed is off by less than this.
  double error = 0;
};

// For a cluster that CheckPowerLimit has accepted.
CappedAccelerator UnderPowerLimit(const schema::Cluster& cluster,
                                  const schema::Accelerator& accelerator);

absl::Status CheckPowerLimit(const schema::Scenario& scenario, Warnings& warnings);

}  // namespace goodputsim::scenarios
