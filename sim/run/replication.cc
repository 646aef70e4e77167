#include "sim/run/replication.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/run/job_state.h"

namespace goodputsim::sim {
namespace {

RunEvent WithLosses(RunEvent event, const Breakdown& parts) {
  event.lost_work = parts.lost_work;
  event.down = parts.down();
  return event;
}

}  // namespace

RecoveryTally& RecoveryTally::operator+=(const RecoveryTally& other) {
  from_checkpoint += other.from_checkpoint;
  from_start += other.from_start;
  from_peer += other.from_peer;
  in_process += other.in_process;
  rejoins += other.rejoins;
  spoiled_steps += other.spoiled_steps;
  undone_steps += other.undone_steps;
  kept_steps += other.kept_steps;
  missing_replicas += other.missing_replicas;
  lemon_faults += other.lemon_faults;
  quarantined += other.quarantined;
  block_moves += other.block_moves;
  return *this;
}

JobState::JobState(const RunModel& model, uint64_t replication, std::vector<RunEvent>* log)
    : model_(model),
      failures_(*model.failures),
      replication_(replication),
      has_routine_(HasRoutine(model)),
      tracks_nodes_(model.recovery.quarantine ||
                    std::ranges::any_of(failures_.kinds, &FaultKind::of_lemon)),
      log_(log),
      training_(model.tiers, model.step_time, model.steps, model.stride,
                log != nullptr ? &landings_ : nullptr,
                model.replica_map ? model.replica_map->count() : 1),
      pool_(model.nodes, model.recovery.spares, model.recovery.repair_crews, model.rack_map.get()),
      relaunch_(FullRelaunch()),
      replicas_(model.replicas),
      launched_replicas_(model.replicas),
      slowness_by_cause_(failures_.causes) {
  outcome_.causes.resize(failures_.causes);
  if (model.replica_map) replica_set_.emplace(*model.replica_map);
  for (int tier = 0; tier < std::ssize(model.tiers); ++tier) {
    const TierPolicy& policy = model.tiers[tier];
    if (!policy.in_memory()) continue;
    memory_tiers_.emplace_back(tier, PeerCopies(model.nodes, policy));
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
      met += timer.action == Timer::Action::kEpisode ? 1 : 0;
    } else if (next.time <= now_) {
      if (Strikes(next)) OnFault(next);
      faults.Skip(1);
      ++met;
    }
    Settle();
  }
  if (met > model_.max_faults) {
    outcome_.ending = RunOutcome::Ending::kTooManyFaults;
  } else if (phase_ != Phase::kDone && now_ != model_.window) {
    outcome_.ending = RunOutcome::Ending::kTooLong;
  }
  Finish();
  return std::move(outcome_);
}

// After anything that happens to the job.
void JobState::Settle() {
  if (phase_ == Phase::kWaiting) phase_end_ = now_;
  if (phase_ == Phase::kTraining) ReviewPlannedStop();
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
    if (regrouping_) {
      training_.LandWrites(now_);
      if (log_ != nullptr) RecordLandings();
    }
    if (now_ < phase_end_ || !EndPhase()) return;
  }
  Train(until);
}

void JobState::Train(RunDuration until) {
  const RunDuration computed_before = now_ - training_.stalled();
  const Training::Pause pause = training_.Advance(now_, until);
  TallySlowness(now_ - training_.stalled() - computed_before);
  if (log_ != nullptr) RecordLandings();
  if (pause == Training::Pause::kFinished) phase_ = Phase::kDone;
  if (pause == Training::Pause::kStopped) {
    Interrupt(planned_stop_cause_, RunDuration(),
              growth_due_ ? FullRelaunch() : RelaunchAfter(planned_stop_cause_, true));
  }
  if (pause == Training::Pause::kAtBoundary) JoinReadyReplicas();
  if (pause == Training::Pause::kSpoiled) DiscardStep();
}

void JobState::TallySlowness(RunDuration computed) {
  if (training_.step_time() == model_.step_time && !replica_set_) return;
  const double speed = model_.step_time.seconds() / training_.step_time().seconds();
  if (speed < 1) slowness_by_cause_[slowness_cause_] += (1 - speed) * computed.seconds();
  if (!replica_set_) return;
  const double share_s = speed * computed.seconds() / replica_set_->map().count();
  for (const ReplicaSet::Absence& absence : replica_set_->absences()) {
    slowness_by_cause_[absence.cause] += share_s;
  }
}

// Returns false if NextTimerOrRepair may have changed.
bool JobState::EndPhase() {
  if (regrouping_) return EndRegroupingPhase();
  switch (phase_) {
    case Phase::kDetection:
    case Phase::kWaiting:
      return TryRestart();
    case Phase::kRestart:
      Enter(Phase::kLoad, replica_set_ && replica_set_->has_state()
                              ? model_.recovery.peer_copy
                              : model_.tiers[training_.store().TierToRestore()].load);
      break;
    case Phase::kLoad:
      for (auto& [tier, copies] : memory_tiers_) copies.Refill();
      if (replica_set_ && replica_set_->has_state()) replica_set_->GiveMembersState();
      Enter(Phase::kWarmup, relaunch_.warmup);
      break;
    default:
      Resume();
      return !replica_set_;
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
  const int replicas = !replica_set_ ? PossibleReplicas() : GatherReplicas() ? model_.replicas : 0;
  if (replicas > 0 &&
      (replicas != model_.replicas || !in_use_.empty() || evicted || replica_set_)) {
    replicas_ = replicas;
    ChooseNodesInUse();
    UpdatePace();
  }
  if (hosting_ && WaitsForHost(replicas)) return false;
  if (replicas == 0 || cut_off_ || now_ < blocked_until_) {
    if (phase_ != Phase::kWaiting) Log([] { return RunEvent{.kind = RunEvent::Kind::kWait}; });
    phase_ = Phase::kWaiting;
    phase_end_ = now_ < blocked_until_ ? blocked_until_ : RunDuration::Never();
    return !evicted;
  }
  ++launches_;
  if (hosting_) hosting_->may_restart = false;
  growth_planned_ = growth_due_ = false;
  // A job that changes its size starts anew.
  if (std::exchange(launched_replicas_, replicas) != replicas)
    relaunch_ = relaunch_.With(FullRelaunch());
  if (!relaunch_.in_process) training_.ForgetSavePlans();
  Enter(Phase::kRestart, relaunch_.restart);
  Log([&] {
    return RunEvent{.kind = RunEvent::Kind::kRestart, .in_process = relaunch_.in_process};
  });
  return !evicted;
}

bool JobState::WaitsForHost(int replicas) {
  Hosting& host = *hosting_;
  // The cluster has yet to say whether it has a spare for these.
  if (!host.queued && !host.removals.empty()) {
    Enter(Phase::kWaiting, RunDuration());
    return true;
  }
  const bool stays =
      host.waits_in_place || (replicas > 0 && (host.keeps_nodes || host.may_restart));
  if (!host.queued && stays && !host.stop_wanted) return false;
  host.asks_for_nodes = host.asks_for_nodes || !host.queued;
  host.queued = true;
  Enter(Phase::kWaiting, RunDuration::Never());
  return true;
}

void JobState::Resume() {
  if (!regrouping_) {
    training_.Resume();
    const bool from_peer = replica_set_ && replica_set_->has_state();
    if (!from_peer && training_.step() > 0) {
      ++outcome_.tiers[training_.store().TierToRestore()].restores;
    }
    if (!model_.recovery.causes.empty()) {
      RecoveryTally& tally = outcome_.recovery;
      ++(from_peer              ? tally.from_peer
         : training_.step() > 0 ? tally.from_checkpoint
                                : tally.from_start);
      tally.in_process += relaunch_.in_process ? 1 : 0;
    }
  }
  if (replica_set_) JoinReadyReplicas();
  regrouping_ = false;
  phase_ = Phase::kTraining;
  Log([&] {
    return WithLosses(
        {.kind = RunEvent::Kind::kResume, .cause = outage_cause_, .cost = outage_cost_},
        PartsSoFar());
  });
  ReviewPlannedStop();
}

Relaunch JobState::RelaunchAfter(int cause, bool lost_node) const {
  if (model_.recovery.causes.empty()) return FullRelaunch();
  const CauseRecovery& recovery = model_.recovery.causes[cause];
  return lost_node ? recovery.node_lost : recovery.node_stays;
}

void JobState::BeginOutage(int cause) {
  // A replica's loss at this instant has begun it already.
  if (replica_set_ && interrupted_at_ == now_) return;
  ++outcome_.totals.interruptions;
  ++outcome_.causes[cause].interruptions;
  if (!replica_set_) {
    AdaptIntervals(outcome_.totals.interruptions,
                   interrupted_at_.never() ? now_ : now_ - interrupted_at_);
  }
  if (outage_cost_ > RunDuration()) outcome_.causes[outage_cause_].lost_s += outage_cost_.seconds();
  outage_cause_ = cause;
  outage_cost_ = RunDuration();
  interrupted_at_ = now_;
}

void JobState::Interrupt(int cause, RunDuration detection, const Relaunch& relaunch,
                         bool from_peer) {
  if (std::exchange(regrouping_, false)) phase_ = Phase::kTraining;
  relaunch_ = phase_ == Phase::kTraining ? relaunch : relaunch_.With(relaunch);
  const int64_t step_before = training_.FullSteps(training_.done());
  from_peer = from_peer && replica_set_->has_state();
  const int64_t begun = training_.step() + (training_.unfinished_step() > RunDuration() ? 1 : 0);
  const RunDuration lost = from_peer ? training_.Halt() : training_.RollBack();
  if (!from_peer && training_.step() == 0) outcome_.totals.lost_to_start += lost;
  if (replica_set_) outcome_.recovery.undone_steps += static_cast<double>(begun - training_.step());
  if (replica_set_ && !from_peer) {
    replica_set_->LoseAllState();
    if (phase_ == Phase::kTraining || lost > RunDuration()) {
      AdaptIntervals(++fallbacks_, now_ - std::exchange(fell_back_at_, now_));
    }
  }
  outcome_.totals.breakdown.lost_work += lost;
  const bool again = interrupted_at_ == now_ && phase_ == Phase::kDetection;
  const bool counts = !again && phase_ != Phase::kWaiting;
  if (counts) {
    BeginOutage(cause);
    Enter(Phase::kDetection, detection);
  } else if (again) {
    // Whichever of the faults is noticed first ends the wait for all.
    phase_end_ = std::min(phase_end_, now_ + detection);
  }
  outage_cost_ += lost;
  if (!counts && lost == RunDuration()) return;
  Log([&] {
    RunEvent event = {.kind = RunEvent::Kind::kInterrupt, .cause = cause, .from_peer = from_peer};
    if (training_.step() > 0 && !from_peer) event.tier = training_.store().TierToRestore();
    event.count = step_before - training_.FullSteps(training_.done());
    event.cost = lost;
    return event;
  });
}

void JobState::AdaptIntervals(int64_t interruptions, RunDuration gap) {
  if (model_.assumed_mtbf_s <= 0) return;
  training_.AdaptIntervals({interruptions, gap.seconds(), model_.assumed_mtbf_s});
}

Breakdown JobState::PartsSoFar() const {
  Breakdown parts = outcome_.totals.breakdown;
  parts.useful = training_.UsefulTime();
  parts.degraded = training_.kept_compute() - parts.useful;
  parts.checkpoint = training_.stalled();
  parts.lost_work += training_.unfinished_step();
  parts.detection = TimeIn(Phase::kDetection);
  parts.waiting = TimeIn(Phase::kWaiting);
  parts.restart = TimeIn(Phase::kRestart);
  parts.load = TimeIn(Phase::kLoad);
  parts.warmup = TimeIn(Phase::kWarmup);
  return parts;
}

void JobState::Finish() {
  RunTotals& totals = outcome_.totals;
  const Breakdown& parts = totals.breakdown = PartsSoFar();
  totals.wall_time = now_;
  totals.steps = training_.FullSteps(training_.done());
  totals.pool = pool_.UsageUntil(now_);
  totals.corrupt = training_.store().tainted();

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
    outcome_.tiers[tier].sound = training_.store().sound(tier);
    outcome_.tiers[tier].lasting = training_.store().lasting(tier);
  }
  outcome_.recovery.kept_steps = static_cast<double>(training_.step());
  outcome_.recovery.missing_replicas = training_.done().missing;
  outcome_.recovery.block_moves = pool_.block_moves();
  Log([&] { return WithLosses({.kind = RunEvent::Kind::kFinish}, parts); });
}

void JobState::Record(RunEvent event) {
  event.time = now_;
  event.step = training_.FullSteps(training_.done());
  event.step_time = training_.step_time();
  event.replicas = replica_set_ ? replica_set_->members() : replicas_;
  event.nodes_down = pool_.nodes_down();
  event.interruptions = outcome_.totals.interruptions;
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
    const int64_t saved_step = training_.FullSteps(landing.saved);
    Record({.kind = RunEvent::Kind::kCheckpoint,
            .tier = landing.tier,
            .saved_step = saved_step,
            .count = landing.count});
    log_->back().time = landing.time;
    log_->back().step = std::clamp(saved_step + steps_meanwhile, step_before, log_->back().step);
  }
  landings_.clear();
}

RunOutcome SimulateReplication(const RunModel& model, uint64_t replication,
                               std::vector<RunEvent>* log) {
  return JobState(model, replication, log)
      .Run(*model.failures->faults->Open(model.seed, replication));
}

}  // namespace goodputsim::sim
