// Whether a benchmark is one of the scenario's service, and can be simulated.
//
// A run is left out if it names another accelerator, engine or size of model, or speculates when
// the scenario does not. So is one with a ramped rate, a trace's times, cached prefixes, over 5% of
// failures, or a pace that both its rate and its concurrency set. A TPOT below the time to read the
// weights is refused. An overloaded run is fitted without its TTFT.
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
