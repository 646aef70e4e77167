// job.local_steps and job.outer_step: their defaults, their checks and their plain values.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"
#include "workloads/training/strategy.h"

namespace goodputsim::scenarios {

// Comes before the job's kind resolves it, and gives each site whole replicas by default.
absl::Status ResolveLocalSteps(schema::Scenario& scenario, Warnings& warnings);
// Comes after.
absl::Status CheckLayoutOfSites(const schema::Job& job);

workloads::LocalSteps LocalStepsOf(const schema::Job& job);

}  // namespace goodputsim::scenarios
