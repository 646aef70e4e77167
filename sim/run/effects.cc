// What each kind of fault does to a job.
#include <algorithm>

#include "sim/failures/idle_faults.h"
#include "sim/run/job_state.h"

namespace goodputsim::sim {

// The stream has the faults of lemons that are always in service, and of hardware that is always
// busy. Those that do not come to pass are not logged, so that a replay needs neither.
bool JobState::Strikes(const Fault& fault) const {
  const FaultKind& kind = KindOf(fault);
  if (kind.of_lemon && !history_.HasFirstNode(NodesOf(fault)[0], now_)) return false;
  if (model_.idle_rate == 1 || kind.stated || IsAnnounced(kind.effect) ||
      PartsOf(fault).place() == Parts::Place::kWholeJob) {
    return true;
  }
  // A burst is judged as one, by what the hardware did before it.
  return IsBusy(fault) || StrikesWhenIdle(fault, model_.idle_rate, model_.seed, replication_);
}

void JobState::OnFault(const Fault& fault) {
  const FaultKind& kind = KindOf(fault);
  LogFault(IsAnnounced(kind.effect) ? RunEvent::Kind::kNotice : RunEvent::Kind::kFault, fault);
  ++outcome_.causes[kind.cause].faults;
  outcome_.recovery.lemon_faults += kind.of_lemon ? 1 : 0;
  switch (kind.effect) {
    case Effect::kCrash:
    case Effect::kHang:
      FailHardware(fault, kind.delay);
      break;
    case Effect::kSlow:
    case Effect::kLinkDown:
    case Effect::kFlap:
      Degrade(fault);
      break;
    case Effect::kCorruption:
      if (!Concerns(fault)) break;
      SetTimer({.time = now_ + kind.delay,
                .action = Timer::Action::kFindCorruption,
                .fault = fault,
                .handle = training_.store().Taint(now_)});
      break;
    case Effect::kMaintenance:
    case Effect::kPreemption:
      SaveBefore(fault);
      SetTimer({fault.time + kind.delay, Timer::Action::kFail, fault});
  }
}

void JobState::SaveBefore(const Fault& announced) {
  const RunDuration deadline = announced.time + KindOf(announced).delay;
  SetTimer({std::max(now_, deadline - training_.SaveLeadTime()), Timer::Action::kSave, announced});
}

void JobState::SetTimer(Timer timer) {
  timer.sequence = next_handle_++;
  if (!timer.time.never()) timers_.push(timer);
}

void JobState::OnTimer(const Timer& timer) {
  switch (timer.action) {
    case Timer::Action::kHeal:
      Heal(timer.handle);
      break;
    case Timer::Action::kEpisode:
      ToggleEpisode(timer.handle);
      break;
    case Timer::Action::kRejoin:
      // A job that is stalled takes the replica when it goes on.
      if (phase_ == Phase::kTraining) training_.RequestPause();
      break;
    case Timer::Action::kSave:
      if (Concerns(timer.fault)) {
        training_.RequestSaveBy(timer.fault.time + KindOf(timer.fault).delay);
      }
      break;
    case Timer::Action::kFail:
      LogFault(RunEvent::Kind::kDue, timer.fault);
      FailHardware(timer.fault, RunDuration());
      break;
    case Timer::Action::kFindCorruption: {
      LogFault(RunEvent::Kind::kFound, timer.fault);
      // It has reached every replica with the gradients.
      training_.store().Purge(timer.handle);
      const int cause = KindOf(timer.fault).cause;
      Interrupt(cause, RunDuration(), RelaunchAfter(cause, SendToRepair(timer.fault)));
      break;
    }
    case Timer::Action::kEvict:
      for (DegradedPart& part : degraded_) part.eviction_due |= part.handle == timer.handle;
      break;
    case Timer::Action::kGrow:
      growth_due_ |= timer.handle == launches_;
  }
}

// A part without nodes of its own, such as a spine switch, concerns every job.
bool JobState::Concerns(const Fault& fault) const {
  const std::span<const int32_t> nodes = NodesOf(fault);
  return nodes.empty() ||
         std::any_of(nodes.begin(), nodes.end(), [&](int node) { return InUse(node); });
}

void JobState::FailHardware(const Fault& fault, RunDuration detection) {
  const bool concerned = Concerns(fault);
  if (!concerned &&
      std::ranges::all_of(NodesOf(fault), [&](int node) { return pool_.is_empty(node); }))
    return;
  const int cause = KindOf(fault).cause;
  const bool lost_node = SendToRepair(fault);
  const Relaunch relaunch = RelaunchAfter(cause, lost_node);
  if (relaunch.in_process && !lost_node) {
    detection = model_.recovery.causes[cause].detection_in_process.value_or(detection);
  }
  if (replica_set_) return StrikeReplicas(fault, concerned, detection, relaunch);
  if (concerned) Interrupt(cause, detection, relaunch);
}

void JobState::Degrade(const Fault& fault) {
  const FaultKind& kind = KindOf(fault);
  const std::span<const int32_t> nodes = NodesOf(fault);
  if (fault.repair == RunDuration() || (nodes.size() == 1 && pool_.is_empty(nodes[0]))) return;
  const int64_t handle = next_handle_++;
  degraded_.push_back({handle, fault, now_ + fault.repair});
  const bool was_cut_off = cut_off_;
  UpdatePace();
  if (cut_off_ && !was_cut_off && !nodes.empty()) {
    // No route avoids the part, so its nodes count as failed.
    degraded_.pop_back();
    UpdatePace();
    Fault fatal = fault;
    if (fatal.repair.never()) fatal.repair = RunDuration();
    FailHardware(fatal, model_.recovery.detection);
    return;
  }
  if (cut_off_ && Degrades(kind.effect))
    Interrupt(kind.cause, model_.recovery.detection, FullRelaunch());
  SetTimer({now_ + kind.episode, Timer::Action::kEpisode, fault, handle});
  SetTimer({now_ + fault.repair, Timer::Action::kHeal, fault, handle});
  if (PartsOf(fault).place() != Parts::Place::kInNode) return;
  SetTimer({now_ + kind.evict_after, Timer::Action::kEvict, fault, handle});
}

void JobState::Heal(int64_t handle) {
  const auto part = std::find_if(degraded_.begin(), degraded_.end(),
                                 [&](const DegradedPart& one) { return one.handle == handle; });
  if (part == degraded_.end()) return;
  const Fault fault = part->fault;
  degraded_.erase(part);
  LogFault(RunEvent::Kind::kHealed, fault);
  UpdatePace();
}

void JobState::ToggleEpisode(int64_t handle) {
  const auto part = std::ranges::find(degraded_, handle, &DegradedPart::handle);
  if (part == degraded_.end()) return;
  part->between_episodes = !part->between_episodes;
  const FaultKind& kind = KindOf(part->fault);
  SetTimer({now_ + (part->between_episodes ? kind.episode_gap : kind.episode),
            Timer::Action::kEpisode, part->fault, handle});
  UpdatePace();
}

// The node is back when its part would have healed.
void JobState::Evict(std::vector<DegradedPart>::iterator part) {
  const DegradedPart evicted = *part;
  degraded_.erase(part);
  LogFault(RunEvent::Kind::kEvict, evicted.fault);
  const RunDuration back = evicted.heals_at.never() ? now_ : evicted.heals_at;
  if (model_.recovery.quarantine && Quarantine(evicted.fault, back)) return;
  if (hosting_) {
    hosting_->removals.push_back(
        {NodesOf(evicted.fault)[0], back, evicted.fault.kind, /*evicted=*/true});
    if (back > now_) pool_.set_spares(pool_.spares_left() - 1);
  }
  RemoveNodes(NodesOf(evicted.fault), back, KindOf(evicted.fault).cause);
}

// Returns whether a node was swapped.
bool JobState::EvictOne() {
  const auto part =
      std::ranges::find_if(degraded_, [&](const DegradedPart& one) { return CanEvict(one); });
  if (part == degraded_.end()) return false;
  relaunch_ = relaunch_.With(RelaunchAfter(KindOf(part->fault).cause, true));
  Evict(part);
  return true;
}

void JobState::ReviewPlannedStop() {
  if (replica_set_) EvictByReplica();
  bool wanted = (growth_due_ && GrowthPays()) || (hosting_ && hosting_->stop_wanted);
  planned_stop_cause_ = shortage_cause_;
  for (const DegradedPart& part : degraded_) {
    if (!CanEvict(part) || !Concerns(part.fault)) continue;
    wanted = true;
    planned_stop_cause_ = KindOf(part.fault).cause;
  }
  training_.RequestStop(wanted);
}

void JobState::UpdatePace() {
  impairments_.clear();
  for (const DegradedPart& part : degraded_) {
    // A lost link counts in an absent replica too, since that has to reach its peers.
    const bool felt =
        Concerns(part.fault) || (replica_set_ && KindOf(part.fault).effect != Effect::kSlow);
    if (felt && !part.between_episodes) impairments_.push_back({part.fault.kind, part.fault.part});
  }
  const bool healthy = impairments_.empty() && replicas_ == model_.replicas && !hosting_;
  const Pace pace =
      healthy ? Pace{model_.step_time} : model_.paces->PaceOf(impairments_, replicas_);
  cut_off_ = pace.step_time.never();
  if (cut_off_) return;
  slowness_cause_ =
      pace.culprit < 0 ? shortage_cause_ : failures_.kinds[impairments_[pace.culprit].kind].cause;
  const RunDuration before = training_.step_time();
  training_.SetStepTime(pace.step_time);
  if (phase_ != Phase::kTraining || training_.step_time() == before) return;
  Log([] { return RunEvent{.kind = RunEvent::Kind::kSpeed}; });
}

}  // namespace goodputsim::sim
