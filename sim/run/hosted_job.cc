#include "sim/run/hosted_job.h"

#include <algorithm>

namespace goodputsim::sim {

HostedJob::HostedJob(const RunModel& model, Hosting hosting, int host_cause)
    : state_(model, 0, nullptr), host_cause_(host_cause) {
  state_.hosting_ = std::move(hosting);
}

bool HostedJob::finished() const {
  return state_.phase_ == JobState::Phase::kDone || state_.now_ == state_.model_.window;
}

bool HostedJob::NeedsHost() const {
  return finished() || state_.hosting_->asks_for_nodes || !state_.hosting_->removals.empty();
}

void HostedJob::Run(RunDuration until, bool wholly, int64_t most_timers) {
  until = std::min({until, state_.model_.window, kLongestRun});
  while (!NeedsHost()) {
    auto& timers = state_.timers_;
    if (!timers.empty() && timers.top().time <= state_.now_) {
      const JobState::Timer timer = timers.top();
      timers.pop();
      state_.OnTimer(timer);
      state_.Settle();
      --most_timers;
      continue;
    }
    const RunDuration next = std::min(state_.NextTimerOrRepair(), until);
    if (most_timers <= 0 || (next == state_.now_ && !wholly)) return;
    const auto before = std::pair(state_.now_, state_.phase_);
    state_.AdvanceTo(next);
    if (state_.now_ == until && before == std::pair(state_.now_, state_.phase_)) return;
  }
}

void HostedJob::AdvanceTo(RunDuration until, bool wholly) { Run(until, wholly, INT64_MAX); }

RunDuration HostedJob::NextEvent() const {
  // A part that is slow in episodes sets timers without end.
  constexpr int64_t kMostTimersAhead = 32;
  HostedJob ahead = *this;
  ahead.Run(kLongestRun, /*wholly=*/true, kMostTimersAhead);
  return ahead.state_.now_ < kLongestRun ? ahead.state_.now_ : RunDuration::Never();
}

void HostedJob::Meet(const Fault& fault) {
  const Effect effect = state_.KindOf(fault).effect;
  if (IsAnnounced(effect)) return state_.SaveBefore(fault);
  host().host_removes = StopsAtOnce(effect);
  state_.OnFault(fault);
  host().host_removes = false;
  state_.Settle();
}

void HostedJob::Fail(const Fault& announced) {
  host().host_removes = true;
  state_.FailHardware(announced, RunDuration());
  host().host_removes = false;
  state_.Settle();
}

void HostedJob::Inherit(const Fault& fault) {
  state_.Degrade(fault);
  state_.Settle();
}

void HostedJob::Vacate(int position) {
  if (state_.pool_.is_empty(position)) return;
  state_.pool_.Vacate(position, state_.now_);
  if (!state_.in_use_.empty()) state_.in_use_[position] = false;
  if (state_.replica_set_) state_.RestartAbsentReplicas();
  state_.Settle();
}

void HostedJob::Fill(int position) {
  if (!state_.pool_.is_empty(position)) return;
  state_.pool_.Fill(position, state_.now_);
  state_.UseReturnedNode();
  state_.Settle();
}

void HostedJob::SetSpares(int spares) {
  state_.pool_.set_spares(spares);
  if (!state_.degraded_.empty()) state_.Settle();
}

void HostedJob::UpdatePace() { state_.UpdatePace(); }

void HostedJob::Evict() {
  LoseMemory();
  state_.Enter(JobState::Phase::kWaiting, RunDuration::Never());
  host().queued = true;
  host().asks_for_nodes = false;
}

void HostedJob::RequestStop() {
  host().stop_wanted = true;
  state_.Settle();
}

void HostedJob::LoseMemory() {
  for (const auto& [tier, copies] : state_.memory_tiers_) state_.training_.store().Erase(tier);
  state_.Interrupt(host_cause_, RunDuration(), state_.FullRelaunch());
}

void HostedJob::Move(int filled, RunDuration healthy_step_time) {
  NodePool& pool = state_.pool_;
  while (pool.vacancies() > 0) pool.Fill(pool.empty_positions().front(), state_.now_);
  for (int position = filled; position < state_.model_.nodes; ++position)
    pool.Vacate(position, state_.now_);
  state_.degraded_.clear();
  state_.replicas_ = state_.PossibleReplicas();
  if (state_.phase_ == JobState::Phase::kTraining) state_.launched_replicas_ = state_.replicas_;
  state_.ChooseNodesInUse();
  state_.training_.LowerHealthyStepTime(healthy_step_time);
  state_.UpdatePace();
}

void HostedJob::Restart() {
  host().queued = host().stop_wanted = false;
  host().may_restart = true;
  state_.Settle();
}

}  // namespace goodputsim::sim
