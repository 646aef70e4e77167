#include "sim/run/replication.h"

#include <algorithm>
#include <numeric>

#include "sim/run/job_state.h"

namespace goodputsim::sim {

JobState::JobState(const RunModel& model, std::vector<RunEvent>* log)
    : model_(model),
      failures_(*model.failures),
      log_(log),
      training_(model.tiers, model.step_time, model.steps, model.stride,
                log != nullptr ? &landings_ : nullptr),
      pool_(model.nodes, model.recovery.spares, model.recovery.repair_crews),
      replicas_(model.replicas),
      slowness_by_cause_(failures_.causes) {
  outcome_.causes.resize(failures_.causes);
  for (int tier = 0; tier < std::ssize(model.tiers); ++tier) {
    const TierPolicy& policy = model.tiers[tier];
    if (!policy.in_memory()) continue;
    memory_tiers_.emplace_back(tier, PeerCopies(model.nodes, policy.copies, policy.adjacent_peers));
  }
}

RunOutcome JobState::Run(FaultStream& faults) && {
  Log([] { return RunEvent{.kind = RunEvent::Kind::kStart}; });
  const RunDuration end = std::min(model_.window, kLongestRun);
  int64_t met = 0;
  while (met <= model_.max_faults) {
    if (IsInRoutineOutage()) {
      met += RunRoutineCycles(faults, std::min(NextTimerOrRepair(), end), model_.max_faults - met);
    }
    const Fault& next = faults.Peek()[0];
    // Even phases of no length wait until all that happens at this instant has happened.
    const RunDuration until = std::min({next.time, NextTimerOrRepair(), end});
    if (until > now_) AdvanceTo(until);
    TakeBackNodes();
    if (phase_ == Phase::kDone || now_ == end) break;
    if (!timers_.empty() && timers_.top().time <= now_) {
      const Timer timer = timers_.top();
      timers_.pop();
      OnTimer(timer);
    } else if (next.time <= now_) {
      OnFault(next);
      faults.Skip(1);
      ++met;
    }
    if (phase_ == Phase::kWaiting) phase_end_ = now_;
    if (phase_ == Phase::kTraining) ReviewPlannedStop();
  }
  if (met > model_.max_faults) {
    outcome_.ending = RunOutcome::Ending::kTooManyFaults;
  } else if (phase_ != Phase::kDone && now_ != model_.window) {
    outcome_.ending = RunOutcome::Ending::kTooLong;
  }
  Finish();
  return std::move(outcome_);
}

// The next timer, or the next repair if anything waits for one. Else the pool catches up later.
RunDuration JobState::NextTimerOrRepair() {
  return std::min(timers_.empty() ? RunDuration::Never() : timers_.top().time,
                  AwaitsRepairs() ? pool_.NextReturn() : RunDuration::Never());
}

// Stops early when the job finishes, or when NextTimerOrRepair may have changed.
void JobState::AdvanceTo(RunDuration until) {
  while (phase_ != Phase::kTraining) {
    const RunDuration spent = std::min(phase_end_, until) - now_;
    TimeIn(phase_) += spent;
    outage_cost_ += spent;
    now_ += spent;
    if (now_ < phase_end_ || !EndPhase()) return;
  }
  Train(until);
}

void JobState::Train(RunDuration until) {
  const RunDuration computed_before = now_ - training_.stalled();
  const Training::Pause pause = training_.Advance(now_, until);
  if (training_.step_time() > model_.step_time) {
    const double wasted = 1 - model_.step_time.seconds() / training_.step_time().seconds();
    slowness_by_cause_[slowness_cause_] +=
        wasted * (now_ - training_.stalled() - computed_before).seconds();
  }
  if (log_ != nullptr) RecordLandings();
  if (pause == Training::Pause::kFinished) phase_ = Phase::kDone;
  if (pause == Training::Pause::kStopped) Interrupt(planned_stop_cause_, RunDuration());
}

// Returns false if NextTimerOrRepair may have changed.
bool JobState::EndPhase() {
  switch (phase_) {
    case Phase::kDetection:
    case Phase::kWaiting:
      return TryRestart();
    case Phase::kRestart:
      Enter(Phase::kLoad, model_.tiers[training_.store().TierToRestore()].load);
      break;
    case Phase::kLoad:
      for (auto& [tier, copies] : memory_tiers_) copies.Refill();
      Enter(Phase::kWarmup, model_.recovery.warmup);
      break;
    default:
      Resume();
  }
  return true;
}

void JobState::Enter(Phase phase, RunDuration length) {
  phase_ = phase;
  phase_end_ = now_ + length;
}

bool JobState::TryRestart() {
  bool evicted = false;
  if (pool_.vacancies() > 0 || !degraded_.empty()) {
    TakeBackNodes();
    // The job is down anyway, so this costs nothing.
    while (EvictOne()) evicted = true;
  }
  const int replicas = PossibleReplicas();
  if (replicas > 0 && (replicas != model_.replicas || !in_use_.empty() || evicted)) {
    replicas_ = replicas;
    ChooseNodesInUse();
    UpdatePace();
  }
  if (replicas == 0 || cut_off_ || now_ < blocked_until_) {
    if (phase_ != Phase::kWaiting) Log([] { return RunEvent{.kind = RunEvent::Kind::kWait}; });
    phase_ = Phase::kWaiting;
    phase_end_ = now_ < blocked_until_ ? blocked_until_ : RunDuration::Never();
    return !evicted;
  }
  ++launches_;
  growth_planned_ = growth_due_ = false;
  Enter(Phase::kRestart, model_.recovery.restart);
  Log([] { return RunEvent{.kind = RunEvent::Kind::kRestart}; });
  return !evicted;
}

void JobState::Resume() {
  phase_ = Phase::kTraining;
  training_.Resume();
  if (training_.step() > 0) ++outcome_.tiers[training_.store().TierToRestore()].restores;
  Log([&] {
    RunEvent event = {.kind = RunEvent::Kind::kResume, .cause = outage_cause_};
    event.cost = outage_cost_;
    return event;
  });
  ReviewPlannedStop();
}

void JobState::Interrupt(int cause, RunDuration detection) {
  const int64_t step_before = training_.step();
  const RunDuration lost = training_.RollBack();
  outcome_.totals.breakdown.lost_work += lost;
  const bool again = interrupted_at_ == now_ && phase_ == Phase::kDetection;
  const bool counts = !again && phase_ != Phase::kWaiting;
  if (counts) {
    ++outcome_.totals.interruptions;
    ++outcome_.causes[cause].interruptions;
    AdaptIntervals(outcome_.totals.interruptions,
                   interrupted_at_.never() ? now_ : now_ - interrupted_at_);
    if (outage_cost_ > RunDuration()) {
      outcome_.causes[outage_cause_].lost_s += outage_cost_.seconds();
    }
    outage_cause_ = cause;
    outage_cost_ = RunDuration();
    interrupted_at_ = now_;
    Enter(Phase::kDetection, detection);
  } else if (again) {
    // Whichever of the faults is noticed first ends the wait for all.
    phase_end_ = std::min(phase_end_, now_ + detection);
  }
  outage_cost_ += lost;
  if (!counts && lost == RunDuration()) return;
  Log([&] {
    RunEvent event = {.kind = RunEvent::Kind::kInterrupt, .cause = cause};
    if (training_.step() > 0) event.tier = training_.store().TierToRestore();
    event.count = step_before - training_.step();
    event.cost = lost;
    return event;
  });
}

void JobState::AdaptIntervals(int64_t interruptions, RunDuration gap) {
  if (model_.assumed_mtbf_s <= 0) return;
  training_.AdaptIntervals({interruptions, gap.seconds(), model_.assumed_mtbf_s});
}

void JobState::TakeBackNodes() {
  if (!AwaitsRepairs()) return;
  while (pool_.NextReturn() <= now_) {
    const int position = pool_.TakeBack();
    Log([&] { return RunEvent{.kind = RunEvent::Kind::kRepaired, .node = position}; });
    if (position < 0 || growth_planned_ || phase_ <= Phase::kWaiting) continue;
    if (!GrowthPays()) continue;
    growth_planned_ = true;
    SetTimer({.time = now_ + model_.recovery.grow_after,
              .action = Timer::Action::kGrow,
              .handle = launches_});
  }
}

// 0 if the job has to wait.
int JobState::PossibleReplicas() const {
  if (pool_.vacancies() == 0) return model_.replicas;
  if (!model_.recovery.shrink) return 0;
  const int64_t filled = model_.nodes - pool_.vacancies();
  auto replicas = static_cast<int>(filled * model_.replicas / model_.nodes);
  replicas -= replicas % model_.replica_multiple;
  return replicas >= model_.recovery.min_replicas ? replicas : 0;
}

// More replicas need not be faster, when the batch does not divide among them.
bool JobState::GrowthPays() const {
  const int replicas = PossibleReplicas();
  if (replicas <= replicas_) return false;
  return model_.paces->PaceOf({}, replicas).step_time <
         model_.paces->PaceOf({}, replicas_).step_time;
}

// A shrunken job takes the lowest filled positions, and the others stand idle.
void JobState::ChooseNodesInUse() {
  in_use_.clear();
  if (replicas_ == model_.replicas) return;
  const int64_t needed =
      (int64_t{replicas_} * model_.nodes + model_.replicas - 1) / model_.replicas;
  in_use_.assign(model_.nodes, true);
  for (const int node : pool_.empty_positions()) in_use_[node] = false;
  int64_t idle = model_.nodes - pool_.vacancies() - needed;
  for (int node = model_.nodes - 1; idle > 0; --node) {
    idle -= in_use_[node] ? 1 : 0;
    in_use_[node] = false;
  }
}

void JobState::Finish() {
  RunTotals& totals = outcome_.totals;
  Breakdown& parts = totals.breakdown;
  totals.wall_time = now_;
  totals.steps = training_.step();
  totals.pool = pool_.UsageUntil(now_);
  totals.corrupt = training_.store().tainted();
  parts.useful = model_.step_time.Times(training_.step());
  parts.degraded = training_.kept_compute() - parts.useful;
  parts.checkpoint = training_.stalled();
  parts.lost_work += training_.unfinished_step();
  parts.detection = TimeIn(Phase::kDetection);
  parts.waiting = TimeIn(Phase::kWaiting);
  parts.restart = TimeIn(Phase::kRestart);
  parts.load = TimeIn(Phase::kLoad);
  parts.warmup = TimeIn(Phase::kWarmup);

  if (totals.interruptions > 0) outcome_.causes[outage_cause_].lost_s += outage_cost_.seconds();
  // The tallies include slow steps that were later lost, so they give only each cause's share.
  const double slowness =
      std::accumulate(slowness_by_cause_.begin(), slowness_by_cause_.end(), 0.0);
  for (int cause = 0; slowness > 0 && cause < failures_.causes; ++cause) {
    outcome_.causes[cause].lost_s +=
        parts.degraded.seconds() * slowness_by_cause_[cause] / slowness;
  }
  for (int tier = 0; tier < std::ssize(model_.tiers); ++tier) {
    outcome_.tiers[tier].written = training_.store().written(tier);
  }
  Log([] { return RunEvent{.kind = RunEvent::Kind::kFinish}; });
}

void JobState::Record(RunEvent event) {
  event.time = now_;
  event.step = training_.step();
  event.step_time = training_.step_time();
  event.replicas = replicas_;
  event.nodes_down = pool_.nodes_down();
  log_->push_back(event);
}

// Writes end in the middle of Training::Advance, so their events get earlier times than now.
void JobState::RecordLandings() {
  std::stable_sort(landings_.begin(), landings_.end(),
                   [](const Landing& a, const Landing& b) { return a.time < b.time; });
  for (const Landing& landing : landings_) {
    const int64_t step_before = log_->back().step;
    const int64_t steps_meanwhile =
        model_.tiers[landing.tier].background.ticks() / training_.step_time().ticks();
    Record({.kind = RunEvent::Kind::kCheckpoint,
            .tier = landing.tier,
            .saved_step = landing.step,
            .count = landing.count});
    log_->back().time = landing.time;
    log_->back().step = std::clamp(landing.step + steps_meanwhile, step_before, training_.step());
  }
  landings_.clear();
}

RunOutcome SimulateReplication(const RunModel& model, uint64_t replication,
                               std::vector<RunEvent>* log) {
  return JobState(model, log).Run(*model.failures->faults->Open(model.seed, replication));
}

}  // namespace goodputsim::sim
