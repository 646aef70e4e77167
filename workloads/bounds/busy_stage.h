// A lower bound on a step from one rank's passes, at a cost that does not grow with the
// microbatches.
//
// Take any two of the rank's passes. The step is no shorter than the first one's microbatch needs
// to get there, plus all passes from the first to the second, plus the rest of the second one's
// way. The passes at which a rank is apt to wait are tried: its first and its first backward pass,
// and its last forward and last backward pass.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "workloads/bounds/least_passes.h"
#include "workloads/bounds/least_times.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

// What the bound needs of a stage's order. It depends only on the schedule and the pipeline's
// shape.
struct StageOrder {
  // A pass, with the number of passes of each chunk and kind that come before it.
  struct Mark {
    int chunk = 0;
    PassKind kind = PassKind::kForward;
    size_t place = 0;
    std::vector<ByPassKind> before;
  };

  static StageOrder Of(const Strategy& strategy, int stage);

  std::array<Mark, 2> starts;
  std::array<Mark, 2> ends;
  std::vector<ByPassKind> all;
  std::vector<int> rounds;  // By chunk: how often ZeRO 2 and 3 reduce its gradients.
};

// Both without the step's serial time.
struct BusyStage {
  double step_s = 0;
  double passes_end_s = 0;  // The optimizer step follows.
};

// `units` are priced for a rank of `stage` with this slowdown.
BusyStage BoundByPasses(const StagedModel& model, const Strategy& strategy, int stage,
                        const StageOrder& order, std::span<const LeastUnit> units, double slowdown,
                        const MicrobatchPath& path);

// Under ZeRO 2 and 3, for how long the busier of the rank's groups of peers carries what its passes
// gather and reduce. 0 under other ZeRO stages.
double PeerTrafficSeconds(const StagedModel& model, const Strategy& strategy,
                          const StageOrder& order, RankTimes times);

}  // namespace goodputsim::workloads
