// The keys that say what a job trains and how: optimizer, lora, offload and their kin.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"
#include "workloads/layers/transformer_job.h"

namespace goodputsim::scenarios {

bool Offloads(const schema::Job& job, Offloaded what);
inline bool IsPure16Bit(const schema::Job& job) {
  return job.has_master_weights() && !job.master_weights();
}

// After the job's other keys are resolved. Refuses what cannot be combined, and warns of what no
// measurement covers.
absl::Status CheckTrainingMethod(const schema::Scenario& scenario, Warnings& warnings);

workloads::Optimizer OptimizerOf(const schema::Job& job);
workloads::Lora LoraOf(const schema::Job& job);
workloads::Offload OffloadOf(const schema::Scenario& scenario);

}  // namespace goodputsim::scenarios
