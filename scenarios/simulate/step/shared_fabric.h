// What a step shares its fabric with, and what congestion does to it.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/step/step.h"
#include "workloads/step/step_samples.h"

namespace goodputsim::scenarios {

// If storage is on the fabric, the job's input flows from it, evenly over the step's closed form.
absl::Status AddInputTraffic(const schema::Scenario& resolved, const workloads::Job& job,
                             std::span<const AcceleratorId> placement, workloads::Network& network);

// Completes step.traffic. With storage on the fabric, that takes a second step, beside a
// checkpoint.
absl::Status DescribeCongestion(const schema::Scenario& resolved,
                                const workloads::StepSamples& samples, const Options& options,
                                SimulatedStep& step);

}  // namespace goodputsim::scenarios
