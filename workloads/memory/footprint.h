// The memory that a rank needs at its peak.
//
// Weights, gradients and the optimizer's state are held throughout. Activations are what each layer
// saves for its backward pass (Korthikanti et al., 2022), times what the schedule keeps in flight.
// On top of these comes the largest of three moments: the loss, a layer's backward pass, and the
// optimizer step, by which the activations are gone. That is what is allocated. A caching allocator
// reserves more: blocks that one moment freed seldom have the sizes that the next one asks for.
//
// Frozen weights have neither gradients nor state. What is offloaded counts for the host instead.
#pragma once

#include <cstdint>
#include <span>

#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

// The driver's context, library workspaces and NCCL's buffers, which no allocator counts.
inline constexpr double kRuntimeBytes = 2.0 * (1 << 30);

enum class PeakMoment : uint8_t { kLoss, kBackward, kOptimizer };
enum class MemoryVerdict : uint8_t { kFits, kTight, kDoesNotFit };

struct MemoryFootprint {
  double peak_bytes() const { return reserved_bytes + kRuntimeBytes; }
  // With less than `low_bytes` it runs out, and with `high_bytes` it fits, given the model's error.
  double low_bytes() const;
  double high_bytes() const;
  MemoryVerdict VerdictFor(double capacity_bytes) const;

  double weight_bytes = 0;
  double gradient_bytes = 0;
  double optimizer_bytes = 0;
  double activation_bytes = 0;
  double allocated_bytes = 0;
  double reserved_bytes = 0;
  PeakMoment moment = PeakMoment::kBackward;
  double host_bytes = 0;
  double node_host_bytes = 0;  // If all of a node's ranks are like this one.
};

// For a rank of `stage` whose experts get `load` times the tokens that they were priced for.
MemoryFootprint FootprintOf(const StagedModel& model, const Strategy& strategy, int stage,
                            double load = 1);
// The same at a moment when the stage holds `in_flight[c]` microbatches of chunk c. It is no more.
MemoryFootprint FootprintWith(const StagedModel& model, const Strategy& strategy, int stage,
                              double load, std::span<const int> in_flight);

// On any stage. A chunk counts as 1 / virtual_stages.
double PeakMicrobatchesInFlight(const Strategy& strategy);

}  // namespace goodputsim::workloads
