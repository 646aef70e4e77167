// Lower bounds on a step that count its traffic.
//
// A step's time is a longest path through sums and maxima, so it can only fall when a dependency is
// dropped or a duration shortened. Keep one rank of each stage, let it wait for no other member of
// its groups, and give each transfer its least time: what remains is a lone pipeline that needs no
// network solver, and that no execution of the whole job can beat.
#pragma once

#include "workloads/bounds/least_times.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct LeastPrices {
  LeastTimes& times;
  GroupTimer& timer;
  // False where experts may drop tokens: their work and traffic then have no lower bound but 0.
  bool counts_routed_work = true;
};

// One microbatch through the whole model.
struct LeastMicrobatch {
  double elapsed_s = 0;
  double compute_s = 0;
};

// Sets the cost of each unit's forward and backward pass to the least time that it takes on any
// stage, with the traffic within it. LowerBoundSeconds then counts that traffic too.
LeastMicrobatch PriceAtLeast(const Strategy& strategy, const LeastPrices& prices,
                             StagedModel& model);

// `model` and `closed_forms` are those from which the job's programs are built.
double LonePipelineSeconds(const StagedModel& model, const Strategy& strategy,
                           const TransferSeconds& closed_forms, const LeastPrices& prices);

}  // namespace goodputsim::workloads
