// The share of a job's ranks that compute, over the course of a step. Their power follows it.
#pragma once

#include <vector>

#include "sim/program/outcome.h"

namespace goodputsim::workloads {

// A rank of each program, so of each pipeline stage. Of very many programs, an even sample.
std::vector<RankId> RankOfEachProgram(const sim::Workload& workload);

// For each of so many equal slices of the step: the mean over the recorded ranks of the share of
// it in which they compute. Empty if nothing was recorded.
std::vector<double> BusyShares(const sim::Outcome& outcome, int slices);

}  // namespace goodputsim::workloads
