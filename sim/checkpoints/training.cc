#include "sim/checkpoints/training.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace goodputsim::sim {

Training::Training(std::span<const TierPolicy> policies, RunDuration step_time, int64_t total_steps,
                   Stride stride, std::vector<Landing>* journal, int replicas)
    : policies_(policies),
      healthy_step_time_(step_time),
      total_steps_(total_steps),
      last_step_(total_steps),
      replicas_(replicas),
      stride_(stride),
      store_(policies, journal),
      step_time_(step_time),
      step_left_(step_time) {
  stretch_.fill(1);
  const auto stop_cost = [&](int tier) {
    const TierPolicy& policy = policies_[tier];
    return std::tuple(policy.in_memory(), policy.stall + policy.background);
  };
  for (int tier = 0; tier < tiers(); ++tier) {
    interval_steps_[tier] = policies_[tier].IntervalSteps(step_time);
    if (stop_cost(tier) < stop_cost(stop_tier_)) stop_tier_ = tier;
    saves_are_alike_ = saves_are_alike_ && policies_[tier].saves_are_alike();
  }
  ForgetSavePlans();
  Resume();
}

Training::Pause Training::Advance(RunDuration& now, RunDuration until) {
  while (true) {
    const RunDuration stall = std::min(stall_left_, until - now);
    now += stall;
    stalled_ += stall;
    stall_left_ -= stall;
    LandWrites(now);
    if (stall_left_ > RunDuration()) return Pause::kTimeUp;
    if (step_spent_ == RunDuration()) {
      if (done_.step == last_step_) return Pause::kFinished;
      if (std::exchange(pause_wanted_, false)) return Pause::kAtBoundary;
      if (BeginRequestedWrite(now) || BeginDueWrite(now)) continue;
      if (stop_wanted_) return Pause::kStopped;
      if (stride_ == Stride::kJump && !spoiled_) Jump(now, until);
    }
    if (now == until) {
      LandWrites(now);
      return Pause::kTimeUp;
    }
    if (spoiled_ && step_left_ <= until - now) {
      now += step_left_;
      step_spent_ += std::exchange(step_left_, RunDuration());
      LandWrites(now);
      return Pause::kSpoiled;
    }
    Compute(now, until);
  }
}

void Training::LandWrites(RunDuration now) {
  for (int tier = 0; tier < tiers(); ++tier) store_.Land(tier, now);
}

bool Training::BeginDueWrite(RunDuration now) {
  // A job that is stopping writes only the checkpoint that it stops on.
  if (stop_wanted_) return false;
  for (int tier = 0; tier < tiers(); ++tier) {
    if (due_step_[tier] > done_.step) continue;
    const TierPolicy& policy = policies_[tier];
    if (!first_save_due_[tier]) {
      BeginWrite(tier, now, policy.stall, policy.background);
      return true;
    }
    const RunDuration background = policy.background + policy.first_background;
    BeginWrite(tier, now, policy.stall + policy.first_stall, background);
    const int64_t step_ticks = healthy_step_time_.ticks();
    due_step_[tier] =
        std::max(due_step_[tier], done_.step + (background.ticks() + step_ticks - 1) / step_ticks);
    return true;
  }
  return false;
}

// The job is about to go down, so it waits for the whole write.
bool Training::BeginRequestedWrite(RunDuration now) {
  if (!stop_wanted_ && save_by_.never()) return false;
  for (int tier = 0; tier < tiers(); ++tier) {
    const RunDuration write =
        policies_[tier].stall + policies_[tier].background + FirstSaveExtra(tier);
    const bool for_notice =
        policies_[tier].on_notice && !save_by_.never() && now + write <= save_by_;
    const bool for_stop = stop_wanted_ && tier == stop_tier_;
    if (!(for_notice || for_stop) || store_.newest(tier).step == done_.step) continue;
    BeginWrite(tier, now, write, RunDuration());
    return true;
  }
  save_by_ = RunDuration::Never();
  return false;
}

void Training::BeginWrite(int tier, RunDuration now, RunDuration stall, RunDuration background) {
  store_.BeginWrite(tier, done_, now, now + stall + background);
  stall_left_ = stall;
  first_save_due_[tier] = false;
  due_step_[tier] = done_.step + interval_steps_[tier];
}

// Computes up to the next boundary at which something happens, or up to `until`.
void Training::Compute(RunDuration& now, RunDuration until) {
  const RunDuration available = until - now;
  if (available < step_left_) {
    step_spent_ += available;
    step_left_ -= available;
    now = until;
    return;
  }
  int64_t steps = last_step_ - done_.step;
  for (int tier = 0; tier < tiers(); ++tier) steps = std::min(steps, due_step_[tier] - done_.step);
  if (stride_ == Stride::kStep || stop_wanted_ || pause_wanted_ || !save_by_.never() || steps < 1)
    steps = 1;
  RunDuration taken = step_left_ + step_time_.Times(steps - 1);
  RunDuration into_next;
  if (taken > available) {
    steps = 1 + (available - step_left_).ticks() / step_time_.ticks();
    taken = step_left_ + step_time_.Times(steps - 1);
    into_next = available - taken;
  }
  done_ = After(steps, step_spent_ + taken);
  now += taken + into_next;
  step_spent_ = into_next;
  step_left_ = step_time_ - into_next;
}

int64_t Training::CheckpointsThrough(int tier, int64_t step) const {
  return step < due_step_[tier] ? 0 : (step - due_step_[tier]) / interval_steps_[tier] + 1;
}

RunDuration Training::FirstSaveExtra(int tier) const {
  const TierPolicy& policy = policies_[tier];
  return first_save_due_[tier] ? policy.first_stall + policy.first_background : RunDuration();
}

// A first save, and one that is kept for good, are left to the plain loop.
int64_t Training::LastStepOfLikeSaves() const {
  int64_t unlike = kEndlessSteps;
  for (int tier = 0; tier < tiers(); ++tier) {
    const int64_t lasting = std::max(due_step_[tier], store_.NextLastingStep(tier));
    unlike = std::min(unlike, first_save_due_[tier] ? due_step_[tier] : lasting);
  }
  return unlike - 1;
}

void Training::Jump(RunDuration& now, RunDuration until) {
  auto ticks_per_step = static_cast<double>(step_time_.ticks());
  RunDuration available = until - now;
  int64_t first_due = kEndlessSteps;
  for (int tier = 0; tier < tiers(); ++tier) {
    ticks_per_step += static_cast<double>(policies_[tier].stall.ticks()) /
                      static_cast<double>(interval_steps_[tier]);
    available -= policies_[tier].stall;
    first_due = std::min(first_due, due_step_[tier]);
  }
  constexpr double kBelowRounding = 1 - 1e-12;
  const auto fitting = static_cast<int64_t>(static_cast<double>(available.ticks()) /
                                            ticks_per_step * kBelowRounding);
  // No checkpoint follows the last step.
  int64_t target = std::min(done_.step + fitting, last_step_ - 1);
  if (!saves_are_alike_) target = std::min(target, LastStepOfLikeSaves());
  if (target < first_due) return;

  const auto milestone = [&](int64_t step) {
    return After(step - done_.step, step_time_.Times(step - done_.step));
  };
  std::array<int64_t, kMaxTiers> counts = {};
  for (int tier = 0; tier < tiers(); ++tier) {
    counts[tier] = CheckpointsThrough(tier, target);
    if (counts[tier] == 0) continue;
    const TierPolicy& policy = policies_[tier];
    const int64_t last = due_step_[tier] + (counts[tier] - 1) * interval_steps_[tier];
    RunDuration begun =
        now + step_time_.Times(last - done_.step) + policy.stall.Times(counts[tier] - 1);
    for (int other = 0; other < tiers(); ++other) {
      if (other == tier) continue;
      begun +=
          policies_[other].stall.Times(CheckpointsThrough(other, other < tier ? last : last - 1));
    }
    store_.Land(tier, begun);
    if (counts[tier] > 1) {
      store_.AddCompleted(tier, counts[tier] - 1, milestone(last - interval_steps_[tier]));
    }
    store_.BeginWrite(tier, milestone(last), begun, begun + policy.stall + policy.background);
  }
  now += step_time_.Times(target - done_.step);
  done_ = milestone(target);
  for (int tier = 0; tier < tiers(); ++tier) {
    const RunDuration stalls = policies_[tier].stall.Times(counts[tier]);
    now += stalls;
    stalled_ += stalls;
    due_step_[tier] += counts[tier] * interval_steps_[tier];
  }
}

void Training::SetStepTime(RunDuration step_time) {
  step_time = std::max(step_time, healthy_step_time_);
  // Rounded up, so that no step comes out shorter than a healthy one.
  const __int128 scaled = static_cast<__int128>(step_left_.ticks()) * step_time.ticks();
  step_left_ = RunDuration::FromTicks(
      static_cast<int64_t>((scaled + step_time_.ticks() - 1) / step_time_.ticks()));
  step_time_ = step_time;
}

void Training::LowerHealthyStepTime(RunDuration step_time) {
  healthy_step_time_ = std::min(healthy_step_time_, step_time);
  for (int tier = 0; tier < tiers(); ++tier) {
    interval_steps_[tier] = policies_[tier].IntervalSteps(healthy_step_time_, stretch_[tier]);
  }
}

void Training::AdaptIntervals(const Interruption& latest) {
  for (int tier = 0; tier < tiers(); ++tier) {
    if (policies_[tier].adapt == nullptr) continue;
    stretch_[tier] = policies_[tier].adapt(stretch_[tier], latest);
    interval_steps_[tier] = policies_[tier].IntervalSteps(healthy_step_time_, stretch_[tier]);
  }
}

void Training::RequestSaveBy(RunDuration deadline) { save_by_ = std::min(save_by_, deadline); }

RunDuration Training::SaveLeadTime() const {
  RunDuration lead = step_time_ - RunDuration::FromTicks(1);
  for (int tier = 0; tier < tiers(); ++tier) {
    const TierPolicy& policy = policies_[tier];
    if (policy.on_notice) lead += policy.stall + policy.background + FirstSaveExtra(tier);
  }
  return lead;
}

RunDuration Training::DropStep() {
  spoiled_ = false;
  step_left_ = step_time_;
  return std::exchange(step_spent_, RunDuration());
}

void Training::SetAbsent(int replicas) {
  absent_ = replicas;
  FindLastStep();
}

void Training::FindLastStep() {
  if (total_steps_ == kEndlessSteps) return;
  const double shares_left =
      static_cast<double>(total_steps_ - done_.step) * replicas_ + done_.missing;
  const double steps_left = std::ceil(shares_left / (replicas_ - absent_));
  last_step_ =
      done_.step + static_cast<int64_t>(std::min(steps_left, static_cast<double>(kEndlessSteps)));
}

int64_t Training::FullSteps(const Milestone& at) const {
  return std::min(total_steps_, at.step - static_cast<int64_t>(std::ceil(at.missing / replicas_)));
}

RunDuration Training::UsefulTime() const {
  const int64_t steps = FullSteps(done_);
  const double rest = static_cast<double>(done_.step - steps) - done_.missing / replicas_;
  const RunDuration part = steps == total_steps_ ? RunDuration() : healthy_step_time_.Scaled(rest);
  return healthy_step_time_.Times(steps) + part;
}

void Training::ForgetSavePlans() {
  for (int tier = 0; tier < tiers(); ++tier) {
    first_save_due_[tier] = policies_[tier].has_dearer_first();
  }
}

RunDuration Training::Halt() {
  store_.AbandonWrites();
  stall_left_ = RunDuration();
  save_by_ = RunDuration::Never();
  stop_wanted_ = pause_wanted_ = false;
  return DropStep();
}

RunDuration Training::RollBack() {
  const RunDuration unfinished = Halt();
  const Milestone& restored = store_.newest(store_.TierToRestore());
  const RunDuration lost = done_.compute + unfinished - restored.compute;
  done_ = restored;
  if (replicas_ > 1) FindLastStep();
  return lost;
}

void Training::Resume() {
  for (int tier = 0; tier < tiers(); ++tier) {
    due_step_[tier] = std::max(store_.newest(tier).step + interval_steps_[tier], done_.step + 1);
  }
}

RunDuration Training::ResumeUntilCrash(RunDuration from, RunDuration until) {
  if (tiers() > 1) {
    Resume();
    Advance(from, until);
    return RollBack();
  }
  WholeIntervals intervals = TakeIntervals();
  const int64_t lost = intervals.RunUntilCrash((until - from).ticks());
  PutBack(intervals);
  return RunDuration::FromTicks(lost);
}

void Training::PutBack(WholeIntervals intervals) {
  const int64_t steps = intervals.landed() * interval_steps_[0];
  done_ = After(steps, step_time_.Times(steps));
  stalled_ += intervals.stalled();
  store_.AddCompleted(0, intervals.landed(), done_);
}

}  // namespace goodputsim::sim
