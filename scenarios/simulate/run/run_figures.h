// What a run's checkpoints are planned from: how often it fails, and the job's step and size.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "workloads/memory/checkpoint_bytes.h"

namespace goodputsim::scenarios {

struct FailureRates {
  double mtbf_s = INFINITY;  // Between interruptions of the job.
  double detection_s = 0;    // The mean over them.
  // Between those that checkpoints in memory do not survive. Unset: the same as mtbf_s.
  std::optional<double> memory_mtbf_s = {};
  // Between those that no replica's state survives. Set only if the job can recover from a peer.
  std::optional<double> state_mtbf_s = {};

  // Between those that need a checkpoint.
  double FallbackMtbfSeconds() const { return std::max(mtbf_s, state_mtbf_s.value_or(0)); }
};

// What a run needs to know of the job.
struct JobFigures {
  double step_s = 0;
  double tokens_per_step = 0;  // Needed if the job's length is in tokens.
  double work_s = 0;           // The failure-free time of its steps, or its window.
  int64_t ranks = 1;
  int64_t nodes = 1;
  workloads::CheckpointBytes checkpoint_bytes = {};
  // Where storage shares the fabric: the most that its NICs carry, and what a write does to a step.
  double storage_bytes_per_s = INFINITY;
  double write_slowdown = 1;
  // Under local steps.
  double round_s = 0;
  double sync_s = 0;
};

}  // namespace goodputsim::scenarios
