// Finds the settings that reproduce a user's own measurements: training logs, tables of steps,
// benchmarks of a service and the output of nccl-tests.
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

struct CalibrationRequest {
  // First a scenario, a launch file, or a log that prints its arguments. Then the measurements.
  std::vector<std::string> paths;
  std::vector<Setting> settings = {};
  NcclLogHints hints = {};
};

struct Calibrated {
  schema::Calibration report;
  std::string yaml;      // The cluster with the fitted settings, for a scenario to extend.
  bool has_job = false;  // It is a whole scenario, as for a log, a launch file or a benchmark.
};

// Collectives are fitted first, and steps or benchmarks on top of them. Errors are located already.
absl::StatusOr<Calibrated> Calibrate(const CalibrationRequest& request, const Options& options);

}  // namespace goodputsim::scenarios
