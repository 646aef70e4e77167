// Pipeline schedules: the order in which each stage runs its passes. A schedule says nothing about
// time; waiting, and so the bubble, comes out of the execution.
//
// The model is cut into stages x virtual_stages positions, and chunk c of stage s holds position
// c x stages + s. Under a bidirectional schedule a stage holds two chunks: position s for the
// microbatches that enter at the first stage, and position stages - 1 - s for those that enter at
// the last.
//
// A new schedule is one file that defines a Schedule, declared below and listed in schedule.cc.
// Scenarios can name it once it is among the choices of job.schedule in job.proto.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"

namespace goodputsim::workloads {

enum class PassKind : uint8_t {
  kForward,
  kBackward,
  // The two halves of a backward pass. The previous stage waits only for the first.
  kInputGradient,
  kWeightGradient,
};

struct Action {
  PassKind kind;
  int microbatch;
  int chunk;
  // This forward pass and the backward pass after it run as one: both inputs arrive before either
  // starts, and both outputs leave at the end.
  bool fused = false;
};

struct PipelineShape {
  int positions() const { return stages * virtual_stages; }

  int stages = 1;
  int microbatches = 1;
  int virtual_stages = 1;
  int extra_warm_up = 0;  // Forward passes, for 1F1B.
};

// One microbatch on one stage, over all its virtual stages.
struct PassSeconds {
  double backward() const { return input_gradient + weight_gradient; }

  double forward = 0;
  double input_gradient = 0;
  double weight_gradient = 0;
};

struct Schedule {
  int ChunksPerStage(const PipelineShape& shape) const {
    return bidirectional ? 2 : shape.virtual_stages;
  }
  int PositionOf(const PipelineShape& shape, int stage, int chunk) const {
    return bidirectional && chunk == 1 ? shape.stages - 1 - stage : chunk * shape.stages + stage;
  }

  absl::string_view name;
  // A stage's actions in order. It may stop once it has `enough` of them.
  std::vector<Action> (*order)(const PipelineShape& shape, int stage, size_t enough);
  // The closed form for a stage's idle time, given equal stages and free transfers.
  double (*bubble_seconds)(const PipelineShape& shape, const PassSeconds& pass);
  // Needs an even number of stages, no virtual stages, and an even number of microbatches that is
  // at least twice the stages.
  bool bidirectional = false;
  bool holds_every_microbatch = false;
  bool splits_backward = false;
};

Schedule GPipe();
Schedule OneForwardOneBackward();
Schedule ZeroBubble();
Schedule DualPipe();

std::span<const Schedule> Schedules();
// nullptr if there is none.
const Schedule* FindSchedule(absl::string_view name);

// The most that a stage holds at once, if each forward pass of chunk c leaves `held_by_chunk[c]`
// until its weight gradient is done. The cost does not grow with the number of microbatches.
double PeakHeld(const Schedule& schedule, const PipelineShape& shape, int stage,
                std::span<const double> held_by_chunk);
// By chunk, the forward passes that a stage holds when it first holds the most.
std::vector<int> MostInFlight(const Schedule& schedule, const PipelineShape& shape, int stage);

// For schedules that build on others.
std::vector<Action> OneForwardOneBackwardOrder(const PipelineShape& shape, int stage,
                                               size_t enough);
double FillAndDrainSeconds(const PipelineShape& shape, const PassSeconds& pass);

}  // namespace goodputsim::workloads
