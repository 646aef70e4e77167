// Finds the settings that reproduce a user's own measurements: nccl-tests logs and tables of steps.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/files/load.h"
#include "scenarios/formats/nccl_tests/nccl_log.h"
#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

inline constexpr char kCalibrationHeading[] = "# Written by goodputsim calibrate.";

struct Calibrated {
  schema::Calibration report;
  std::string yaml;  // The cluster with the fitted settings, for a scenario to extend.
};

// Collectives are fitted first, and steps on top of them.
absl::StatusOr<Calibrated> Calibrate(ScenarioDocument base, const std::vector<std::string>& paths,
                                     NcclLogHints hints, const Options& options);

}  // namespace goodputsim::scenarios
