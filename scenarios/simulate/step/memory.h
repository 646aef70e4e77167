// A job's memory beside what its accelerators hold. It takes no programs or routes.
#pragma once

#include <span>

#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "workloads/step/rank_conditions.h"

namespace goodputsim::scenarios {

// Without the remedies. With no placement, every rank has the least capacity of any accelerator.
schema::MemoryResult MemoryOf(const workloads::Job& job,
                              const workloads::RankConditions& conditions,
                              std::span<const AcceleratorId> placement = {});
// For a job with a model.
absl::StatusOr<schema::MemoryResult> EstimateMemory(const schema::Scenario& resolved);

}  // namespace goodputsim::scenarios
