// Stretches of training that each start from the newest checkpoint and end in a crash, for a job
// with one tier. Its j-th checkpoint has stalled the job by j (interval + stall), and lands a
// write's time later, so one division says what a stretch keeps.
//
// With 100 s between stalls of 20 s, 350 s hold two checkpoints and half of the third stall: 200 s
// are kept, 50 s are stalls and 100 s are lost.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/base/units.h"
#include "sim/checkpoints/tier_policy.h"

namespace goodputsim::sim {

class WholeIntervals {
 public:
  // `interval` is no shorter than the tier's write, and `work` is what the job has left to do.
  WholeIntervals(const TierPolicy& policy, RunDuration interval, RunDuration work)
      : interval_(interval.ticks()),
        stall_(policy.stall.ticks()),
        background_(policy.background.ticks()),
        work_(work.ticks()) {}

  bool MayFinishWithin(int64_t ticks) const { return ticks >= work_; }

  // One stretch, in which the job cannot finish. Returns the ticks of work that are lost.
  int64_t RunUntilCrash(int64_t ticks) {
    const int64_t periods = ticks / (interval_ + stall_);
    const int64_t rest = ticks % (interval_ + stall_);
    const int64_t stalled = periods * stall_ + std::max<int64_t>(0, rest - interval_);
    const int64_t landed = std::max<int64_t>(0, periods - (rest < background_ ? 1 : 0));
    stalled_ += stalled;
    landed_ += landed;
    work_ -= landed * interval_;
    return ticks - stalled - landed * interval_;
  }

  // Over all stretches.
  int64_t landed() const { return landed_; }
  RunDuration stalled() const { return RunDuration::FromTicks(stalled_); }

 private:
  // Plain ticks, for no sum can pass the length of the run.
  int64_t interval_;
  int64_t stall_;
  int64_t background_;
  int64_t work_;
  int64_t stalled_ = 0;
  int64_t landed_ = 0;
};

}  // namespace goodputsim::sim
