// How far a job can shrink before it runs out of memory. Fewer replicas hold larger shards, and may
// keep more microbatches in flight.
#pragma once

#include <optional>

#include "scenarios/schema/step_result.pb.h"
#include "scenarios/simulate/step/step.h"

namespace goodputsim::scenarios {

struct ShrinkLimit {
  int least_replicas = 0;
  // The next size down.
  int too_few_replicas = 0;
  schema::MemoryResult memory;
};

// Empty if the job fits, however tightly, at every size down to `min_replicas`. One that overflows
// as it starts may shrink while it needs no more than that.
std::optional<ShrinkLimit> FindShrinkLimit(const SimulatedStep& step, int min_replicas);

schema::MemoryResult MemoryOnReplicas(const SimulatedStep& step, int replicas);

}  // namespace goodputsim::scenarios
