// A job between interruptions: steps, and checkpoints at their boundaries.
//
// Advance jumps over whole runs of intervals. With a step time T, and tiers that stall s_i every
// k_i steps, n steps take at most n (T + sum s_i / k_i) + sum s_i. That gives an n that surely
// fits, and where each tier stands after it follows by division. The plain loop does the rest, so
// the cost does not depend on the distance, and the outcome is the same to the tick.
//
// While replicas are absent, a step takes as long and does less: with 2 of 30 away, 15 steps count
// as 14 full ones. The job ends with the step that completes its number of full ones.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/checkpoints/checkpoint_store.h"
#include "sim/checkpoints/tier_policy.h"
#include "sim/checkpoints/whole_intervals.h"

namespace goodputsim::sim {

// How far Advance goes at a time. All three give the same outcome. With kJump, a run also takes
// its shortcut from crash to crash.
enum class Stride : uint8_t { kJump, kCheckpoint, kStep };

class Training {
 public:
  enum class Pause : uint8_t { kTimeUp, kFinished, kStopped, kAtBoundary, kSpoiled };

  Training(std::span<const TierPolicy> policies, RunDuration step_time, int64_t total_steps,
           Stride stride, std::vector<Landing>* journal, int replicas = 1);

  // Moves `now` up to `until`, or less far if the job finishes or stops as requested. Whatever
  // ends exactly at `until` has ended.
  Pause Advance(RunDuration& now, RunDuration until);

  // The rest of the step under way goes at the new pace, which is no faster than the healthy one.
  void SetStepTime(RunDuration step_time);
  // After a RollBack, for a job that has moved to quicker nodes.
  void LowerHealthyStepTime(RunDuration step_time);
  // The new intervals hold from the next Resume on.
  void AdaptIntervals(const Interruption& latest);

  // At the next step boundary, the on-notice tiers write what they can complete by `deadline`.
  void RequestSaveBy(RunDuration deadline);
  // How long before the deadline to ask, so as to save at the last step boundary that leaves time.
  RunDuration SaveLeadTime() const;
  // At the next step boundary, save to storage and stop.
  void RequestStop(bool wanted) { stop_wanted_ = wanted; }

  // Pauses once at the next step boundary.
  void RequestPause() { pause_wanted_ = true; }
  // The step under way, or else the next, runs to its end and pauses there without counting.
  void SpoilStep() { spoiled_ = true; }
  // Forgets the step under way. Returns the lost work.
  RunDuration DropStep();
  // From the next step on. At least one replica remains.
  void SetAbsent(int replicas);
  // The processes start anew, so each tier's next save is a first one.
  void ForgetSavePlans();
  // Completes the writes that end by `now`, while the job does not advance.
  void LandWrites(RunDuration now);

  // Drops writes under way, and the step. Returns the lost work.
  RunDuration Halt();
  // Drops writes under way and falls back to the store's best checkpoint. Returns the lost work.
  RunDuration RollBack();
  // Schedules the next checkpoints after a RollBack.
  void Resume();

  // After a RollBack: what is left to compute.
  RunDuration work_left() const { return step_time_.Times(total_steps_ - done_.step); }
  // After a RollBack: Resume, Advance and RollBack again, for less time than the work left.
  RunDuration ResumeUntilCrash(RunDuration from, RunDuration until);
  // The same many times over, for a job with one tier: take these out, run them and put them back.
  WholeIntervals TakeIntervals() const {
    return {policies_[0], step_time_.Times(interval_steps_[0]), work_left()};
  }
  void PutBack(WholeIntervals intervals);

  CheckpointStore& store() { return store_; }
  const CheckpointStore& store() const { return store_; }
  int64_t step() const { return done_.step; }
  const Milestone& done() const { return done_; }
  // The whole batches that were trained on by then, and the time that they take when all is well.
  int64_t FullSteps(const Milestone& at) const;
  RunDuration UsefulTime() const;
  RunDuration step_time() const { return step_time_; }
  RunDuration kept_compute() const { return done_.compute; }
  RunDuration unfinished_step() const { return step_spent_; }
  RunDuration stalled() const { return stalled_; }

 private:
  int tiers() const { return static_cast<int>(policies_.size()); }
  void FindLastStep();
  Milestone After(int64_t steps, RunDuration compute) const {
    return {done_.step + steps, done_.compute + compute,
            done_.missing + static_cast<double>(steps) * absent_};
  }
  RunDuration FirstSaveExtra(int tier) const;
  int64_t LastStepOfLikeSaves() const;
  bool BeginDueWrite(RunDuration now);
  bool BeginRequestedWrite(RunDuration now);
  void BeginWrite(int tier, RunDuration now, RunDuration stall, RunDuration background);
  void Compute(RunDuration& now, RunDuration until);
  void Jump(RunDuration& now, RunDuration until);
  int64_t CheckpointsThrough(int tier, int64_t step) const;

  std::span<const TierPolicy> policies_;
  RunDuration healthy_step_time_;
  int64_t total_steps_;  // Full ones.
  int64_t last_step_;    // If no replica comes or goes.
  int replicas_;
  int absent_ = 0;
  bool saves_are_alike_ = true;
  Stride stride_;
  int stop_tier_ = 0;
  CheckpointStore store_;

  RunDuration step_time_;
  Milestone done_;
  RunDuration step_spent_;  // Zero at a step boundary.
  RunDuration step_left_;
  RunDuration stall_left_;
  RunDuration stalled_;
  std::array<double, kMaxTiers> stretch_ = {};
  std::array<int64_t, kMaxTiers> interval_steps_ = {};
  std::array<int64_t, kMaxTiers> due_step_ = {};
  RunDuration save_by_ = RunDuration::Never();
  std::array<bool, kMaxTiers> first_save_due_ = {};
  bool stop_wanted_ = false;
  bool pause_wanted_ = false;
  bool spoiled_ = false;
};

}  // namespace goodputsim::sim
