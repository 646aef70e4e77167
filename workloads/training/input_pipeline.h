// Reading the training data, in the steady state.
//
// With `prefetch` batches read ahead, prefetch + 1 buffers go round a loop: a request's latency,
// the storage, the step. The storage and the accelerators each serve one batch at a time, so a
// batch comes round every max(step, read, (latency + read + step) / (prefetch + 1)).
#pragma once

#include <algorithm>

namespace goodputsim::workloads {

struct InputPipeline {
  // How long each step waits for its batch.
  double StallSeconds(double step_s) const {
    const double loop_s = (latency_s + read_s + step_s) / (prefetch + 1);
    return std::max({step_s, read_s, loop_s}) - step_s;
  }

  double read_s = 0;  // For one step's batch.
  double latency_s = 0;
  int prefetch = 1;
};

}  // namespace goodputsim::workloads
