// Whether a benchmark is one of the scenario's service, and can be simulated.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

// The runs to fit. One file may hold runs of several services, so the others are left out with a
// warning. It is an error if none is left, or if a run shows that the scenario must be wrong.
absl::StatusOr<std::vector<ServingBenchmark>> SelectBenchmarks(
    std::span<const ServingBenchmark> runs, const ResolvedService& service, Warnings& warnings);

}  // namespace goodputsim::scenarios
