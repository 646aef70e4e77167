// Fits a serving engine's costs to benchmarks of the service that a scenario describes.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "scenarios/files/load.h"
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"
#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// Of those that belong to the scenario.
inline constexpr size_t kMaxFittedBenchmarks = 100;

struct ServingCalibration {
  schema::Calibration report;
  // As written, with the fitted engine. An empty load has become that of the first run.
  schema::Scenario scenario;
};

// Each run's load replaces the scenario's. Errors are located already.
absl::StatusOr<ServingCalibration> CalibrateServing(const ScenarioDocument& document,
                                                    std::span<const ServingBenchmark> benchmarks,
                                                    const Options& options);

}  // namespace goodputsim::scenarios
