// Lower bounds on a step that count its traffic.
//
// A step's time is a longest path through sums and maxima, so it can only fall when a dependency is
// dropped or a duration shortened. Keep one rank of each stage, let it wait for no other member of
// its groups but the one whose experts have the heaviest load, and give each transfer its least
// time: what remains is a lone pipeline that needs no network solver, and that no execution of the
// whole job can beat. busy_stage.h drops the other stages too.
#pragma once

#include <functional>

#include "workloads/bounds/lone_program.h"

namespace goodputsim::workloads {

// Of each stage's rank number `index`. A stage that is not `in_full` runs only its passes.
double LonePipelineSeconds(const LoneJob& job, int index,
                           const std::function<bool(int stage)>& in_full);

}  // namespace goodputsim::workloads
