// The defaults and checks of a job with a model.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "scenarios/context/options.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

absl::Status ResolveModelJob(schema::Scenario& scenario, Warnings& warnings);

// 0 if the accelerator lacks the format.
double PeakFlops(const schema::Accelerator& accelerator, const std::string& precision);

}  // namespace goodputsim::scenarios
