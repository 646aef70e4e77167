// The conditions that act on ranks: slow ranks, mixed nodes and jitter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/job_kind.h"
#include "sim/program/program.h"

namespace goodputsim::scenarios {

absl::Status CheckImperfections(const schema::Scenario& scenario, int64_t ranks);

// Whether the accelerator is in one of the mixed nodes.
bool Holds(const schema::Cluster& cluster, const schema::MixedNodes& mixed,
           AcceleratorId accelerator);

// Slow ranks and mixed nodes.
void SlowDownRanks(const schema::Scenario& scenario, const PreparedJob& job,
                   std::span<const AcceleratorId> placement, std::vector<sim::Rank>& ranks);

// Multiplies each rank's slowdown by a normal draw with mean 1. A rank meets the same draw for a
// given seed and step, whatever the size of the job.
void Jitter(const schema::Scenario& scenario, int step, std::vector<sim::Rank>& ranks);

// conditions.sampled_steps, or as many as a fixed amount of work allows.
int SampledSteps(const schema::Conditions& conditions, const sim::Workload& workload);

// For each stage, the least memory of any of its ranks. With no placement, of any mixed node.
std::vector<double> CapacityByStage(const schema::Scenario& scenario,
                                    const workloads::Layout& layout,
                                    std::span<const AcceleratorId> placement);

}  // namespace goodputsim::scenarios
