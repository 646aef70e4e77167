// When and how one tier of checkpoints is written.
//
// Every mode is a stall, then a write behind the job's back, after which the checkpoint counts.
// A blocking checkpoint is all stall. A write that slows training is the same as a longer stall and
// a shorter write: 60 s at half speed end when, and at the step where, 30 s of each do.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sim/base/units.h"

namespace goodputsim::sim {

inline constexpr int kMaxTiers = 4;
// More steps than any run has, and still safe to add to.
inline constexpr int64_t kEndlessSteps = INT64_MAX / 4;

struct Interruption {
  int64_t number = 1;
  double gap_s = 0;  // Since the one before, or the start.
  double planned_mtbf_s = 0;
};

// A tier's interval is its first one times a stretch, which starts at 1. Returns the next stretch.
using AdaptInterval = double (*)(double stretch, const Interruption& latest);

struct TierPolicy {
  double interval_s = INFINITY;  // Of useful compute.
  AdaptInterval adapt = nullptr;
  bool on_notice = false;
  RunDuration stall;
  RunDuration background;
  RunDuration load;
  int64_t keep = kEndlessSteps;
  int copies = 0;  // For a tier in nodes' memory: how many nodes hold a node's state.
  bool adjacent_peers = false;
  // Under an erasure code `copies` is the number of all shards, and this many restore the state.
  int data_shards = 1;
  // What the first save after the processes start takes on top.
  RunDuration first_stall = {};
  RunDuration first_background = {};
  // The first checkpoint at or past each multiple of this many steps outlasts `keep`.
  int64_t keep_every = kEndlessSteps;

  bool in_memory() const { return copies > 0; }
  bool has_dearer_first() const { return first_stall + first_background > RunDuration(); }
  bool saves_are_alike() const { return !has_dearer_first() && keep_every == kEndlessSteps; }

  // Whole steps: at least one, and enough for a write to end before the next begins.
  int64_t IntervalSteps(RunDuration step_time, double stretch = 1) const {
    const double steps = interval_s * stretch / step_time.seconds();
    if (!(steps < static_cast<double>(kEndlessSteps))) return kEndlessSteps;
    const int64_t for_write = (background.ticks() + step_time.ticks() - 1) / step_time.ticks();
    return std::max({int64_t{1}, for_write, static_cast<int64_t>(std::llround(steps))});
  }
  // The time of those steps. Infinite if the tier has no periodic checkpoints.
  double UsedIntervalSeconds(double step_s) const {
    const RunDuration step = std::max(RunDuration::Seconds(step_s), RunDuration::FromTicks(1));
    const int64_t steps = IntervalSteps(step);
    return steps == kEndlessSteps ? INFINITY : static_cast<double>(steps) * step.seconds();
  }
};

}  // namespace goodputsim::sim
