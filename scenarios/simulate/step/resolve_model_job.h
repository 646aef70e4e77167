// The defaults and checks of a job with a model.
#pragma once

#include <string>

#include "scenarios/schema/choices.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/job_kind.h"

namespace goodputsim::scenarios {

absl::StatusOr<JobMaker> ResolveModelJob(schema::Scenario& scenario, Warnings& warnings);

// 0 if the accelerator lacks the format.
double PeakFlops(const schema::Accelerator& accelerator, const std::string& precision);

// What they are priced as: native, flash2 or portable.
AttentionKernels AttentionKernelsOf(const schema::Scenario& scenario);

}  // namespace goodputsim::scenarios
