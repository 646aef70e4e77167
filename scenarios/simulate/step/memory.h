// A job's memory beside what its accelerators hold. It takes no programs or routes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "topology/cluster/cluster.h"
#include "workloads/step/rank_conditions.h"

namespace goodputsim::scenarios {

// Without the remedies. With no placement, every rank has the least capacity of any accelerator.
schema::MemoryResult MemoryOf(const workloads::Job& job,
                              const workloads::RankConditions& conditions,
                              std::span<const AcceleratorId> placement = {});
// For a job with a model.
absl::StatusOr<schema::MemoryResult> EstimateMemory(const schema::Scenario& resolved);

// What would make the job fit.
// Each is a change that was tried and fits, as arguments for --set with the peak that it gives:
// "job.recompute=full (61.2 GiB)". Single changes if any is enough, the least disruptive first;
// otherwise one combination. Offload and narrower formats come only where nothing else is enough.
// Empty if nothing was found.
std::vector<std::string> FindMemoryRemedies(const schema::Scenario& resolved,
                                            const topology::Cluster& cluster);

}  // namespace goodputsim::scenarios
