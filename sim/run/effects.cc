// What each kind of fault does to a job.
#include <algorithm>

#include "sim/run/job_state.h"

namespace goodputsim::sim {

void JobState::OnFault(const Fault& fault) {
  const FaultKind& kind = KindOf(fault);
  Log([&] {
    using Kind = RunEvent::Kind;
    return RunEvent{.kind = IsAnnounced(kind.effect) ? Kind::kNotice : Kind::kFault,
                    .fault = fault,
                    .cause = kind.cause};
  });
  ++outcome_.causes[kind.cause].faults;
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
    case Effect::kPreemption: {
      const RunDuration deadline = fault.time + kind.delay;
      SetTimer({std::max(now_, deadline - training_.SaveLeadTime()), Timer::Action::kSave, fault});
      SetTimer({deadline, Timer::Action::kFail, fault});
    }
  }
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
    case Timer::Action::kSave:
      if (Concerns(timer.fault)) {
        training_.RequestSaveBy(timer.fault.time + KindOf(timer.fault).delay);
      }
      break;
    case Timer::Action::kFail:
      FailHardware(timer.fault, RunDuration());
      break;
    case Timer::Action::kFindCorruption:
      training_.store().Purge(timer.handle);
      SendToRepair(timer.fault);
      Interrupt(KindOf(timer.fault).cause, RunDuration());
      break;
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
  SendToRepair(fault);
  if (concerned) Interrupt(KindOf(fault).cause, detection);
}

void JobState::SendToRepair(const Fault& fault) {
  const FaultKind& kind = KindOf(fault);
  if (PartsOf(fault).place() == Parts::Place::kWholeJob) {
    blocked_until_ = std::max(blocked_until_, now_ + fault.repair);
    // A crash of the program leaves the hosts' memory alone; giving up the nodes does not.
    if (!IsAnnounced(kind.effect)) return;
    for (const auto& [tier, copies] : memory_tiers_) training_.store().Erase(tier);
    return;
  }
  const std::span<const int32_t> nodes = NodesOf(fault);
  if (nodes.empty()) {
    // The job will run around the missing switch or link.
    if (!Degrades(kind.effect)) Degrade(fault);
    return;
  }
  if (failed_at_ != now_) failed_nodes_.clear();
  failed_at_ = now_;
  const auto failed_before = std::ssize(failed_nodes_);
  for (const int node : nodes) {
    // A node that dies twice at one instant takes one spare.
    const auto earlier_end = failed_nodes_.begin() + failed_before;
    if (pool_.is_empty(node) || std::find(failed_nodes_.begin(), earlier_end, node) != earlier_end)
      continue;
    failed_nodes_.push_back(node);
  }
  if (std::ssize(failed_nodes_) == failed_before) return;
  const bool needs_crew = fault.repair > RunDuration() && !IsAnnounced(kind.effect);
  const RunDuration back = needs_crew ? pool_.BookRepair(now_, fault.repair) : now_ + fault.repair;
  for (const int node : std::span(failed_nodes_).subspan(failed_before))
    RemoveNode(node, back, kind.cause);
}

void JobState::RemoveNode(int node, RunDuration back, int cause) {
  for (auto& [tier, copies] : memory_tiers_) {
    if (InUse(node) && copies.Lose(node)) training_.store().Erase(tier);
  }
  if (back == now_) return;
  const bool replaced = pool_.SendAway(node, now_, back);
  if (!replaced) {
    shortage_cause_ = cause;
    if (!in_use_.empty()) in_use_[node] = false;
  }
  Log([&] {
    using Kind = RunEvent::Kind;
    return RunEvent{.kind = replaced ? Kind::kSwap : Kind::kVacant, .cause = cause, .node = node};
  });
  const auto left_with_node = [&](const DegradedPart& part) {
    return PartsOf(part.fault).place() == Parts::Place::kInNode && NodesOf(part.fault)[0] == node;
  };
  if (!degraded_.empty() && std::erase_if(degraded_, left_with_node) > 0) UpdatePace();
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
  if (cut_off_ && Degrades(kind.effect)) Interrupt(kind.cause, model_.recovery.detection);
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
  Log([&] {
    return RunEvent{.kind = RunEvent::Kind::kHealed, .fault = fault, .cause = KindOf(fault).cause};
  });
  UpdatePace();
}

// Returns whether a node was swapped. It is back when its part would have healed.
bool JobState::EvictOne() {
  const auto part = std::find_if(degraded_.begin(), degraded_.end(),
                                 [](const DegradedPart& one) { return one.eviction_due; });
  if (part == degraded_.end() || !pool_.has_spare()) return false;
  const DegradedPart evicted = *part;
  degraded_.erase(part);
  RemoveNode(NodesOf(evicted.fault)[0], evicted.heals_at.never() ? now_ : evicted.heals_at,
             KindOf(evicted.fault).cause);
  return true;
}

void JobState::ReviewPlannedStop() {
  bool wanted = growth_due_ && GrowthPays();
  planned_stop_cause_ = shortage_cause_;
  for (const DegradedPart& part : degraded_) {
    if (!part.eviction_due || !pool_.has_spare() || !Concerns(part.fault)) continue;
    wanted = true;
    planned_stop_cause_ = KindOf(part.fault).cause;
  }
  training_.RequestStop(wanted);
}

void JobState::UpdatePace() {
  impairments_.clear();
  for (const DegradedPart& part : degraded_) {
    if (Concerns(part.fault)) impairments_.push_back({part.fault.kind, part.fault.part});
  }
  const bool healthy = impairments_.empty() && replicas_ == model_.replicas;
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
