// The memory that a rank needs at its peak.
//
// Activations are what each layer saves for its backward pass (Korthikanti et al., 2022), times
// what the schedule keeps in flight. Buffers are what one pass needs on top (logits, a recomputed
// layer), whole weights and gradients of sharded layers, and the runtime's own share.
#pragma once

#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct MemoryFootprint {
  double weight_bytes = 0;
  double gradient_bytes = 0;
  double optimizer_bytes = 0;
  double activation_bytes = 0;
  double buffer_bytes = 0;
};

// For a rank of `stage` whose experts get `load` times the tokens that they were priced for.
MemoryFootprint FootprintOf(const StagedModel& model, const Strategy& strategy, int stage,
                            double load = 1);

// On any stage. A chunk counts as 1 / virtual_stages.
double PeakMicrobatchesInFlight(const Strategy& strategy);

}  // namespace goodputsim::workloads
