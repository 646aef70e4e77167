// How replicas leave a job and rejoin it, and when their state spares it a checkpoint.
#include <algorithm>
#include <utility>
#include <vector>

#include "sim/run/job_state.h"

namespace goodputsim::sim {

void JobState::StrikeReplicas(const Fault& fault, bool concerned, RunDuration detection,
                              const Relaunch& relaunch) {
  ReplicaSet& set = *replica_set_;
  const FaultKind& kind = KindOf(fault);
  const CauseRecovery& recovery = model_.recovery.causes[kind.cause];
  std::vector<int> struck = set.ReplicasOn(NodesOf(fault));
  if (PartsOf(fault).place() == Parts::Place::kWholeJob) {
    if (!recovery.PicksReplica(kind.effect, fault.repair)) {
      return Interrupt(kind.cause, detection, relaunch);
    }
    last_struck_ = set.NextMember(last_struck_ + 1);
    struck = {last_struck_};
  }
  if (!concerned) std::erase_if(struck, [&](int replica) { return set.is_member(replica); });
  for (const int replica : struck) set.LoseState(replica);
  // A part without nodes, such as a spine switch, strikes no replica and stops them all.
  if (!concerned || (!struck.empty() && OthersGoOn(kind.cause, struck))) {
    return LeaveReplicas(struck, kind.cause, detection, relaunch);
  }
  Interrupt(kind.cause, detection, relaunch, recovery.from_peer);
}

bool JobState::OthersGoOn(int cause, std::span<const int> struck) const {
  const ReplicaSet& set = *replica_set_;
  if (!model_.recovery.causes[cause].by_replica) return false;
  const auto others =
      set.members() - std::ranges::count_if(struck, [&](int one) { return set.is_member(one); });
  if (phase_ == Phase::kTraining || regrouping_) return others > 0;
  // A restart of the whole job goes on while it has enough replicas. It needs a new look at where
  // its state will come from only if that was to be a peer.
  const bool counted_on_peer =
      training_.step() > training_.store().newest(training_.store().TierToRestore()).step;
  return others >= model_.recovery.min_replicas && (set.has_state() || !counted_on_peer);
}

void JobState::LeaveReplicas(std::span<const int> replicas, int cause, RunDuration detection,
                             const Relaunch& relaunch) {
  ReplicaSet& set = *replica_set_;
  const int members = set.members();
  for (const int replica : replicas) {
    const bool was_member = set.is_member(replica);
    const RunDuration stall = detection + (was_member ? model_.recovery.regroup : RunDuration());
    set.Leave({replica, cause, now_ + stall, relaunch});
    if (!was_member) continue;
    Log([&] {
      return RunEvent{.kind = RunEvent::Kind::kLeave, .cause = cause, .replica = replica};
    });
  }
  RestartAbsentReplicas();
  if (set.members() == members || (phase_ != Phase::kTraining && !regrouping_)) return;
  BeginOutage(cause);
  noticed_at_ = std::max(noticed_at_, now_ + detection);
  if (phase_ == Phase::kTraining) {
    training_.SpoilStep();
  } else {
    Enter(Phase::kDetection, noticed_at_ - now_);
  }
}

// The healthy nodes of a replica that waits complete the others that wait. So three empty positions
// keep one replica out, and not three.
void JobState::TradeNodes() {
  const ReplicaMap& map = replica_set_->map();
  while (map.tradable && pool_.vacancies() > 1) {
    const std::vector<int> unusable = pool_.UnusablePositions();
    std::vector<int> lacking(map.count());
    for (const int position : unusable) ++lacking[map.replicas[position][0]];
    // Of those with something left to give, the one that lacks least and the one that lacks most.
    int needy = -1;
    int donor = -1;
    for (int replica = 0; replica < map.count(); ++replica) {
      const int count = lacking[replica];
      if (count == 0 || count == std::ssize(map.positions[replica])) continue;
      if (needy < 0 || count < lacking[needy]) needy = replica;
      if (donor < 0 || count >= lacking[donor]) donor = replica;
    }
    if (needy == donor) return;
    const auto is_usable = [&](int position) { return pool_.is_usable(position); };
    const int to = *std::ranges::find_if_not(map.positions[needy], is_usable);
    const int from = *std::ranges::find_if(map.positions[donor], is_usable);
    for (const std::pair<int, int>& moved : pool_.Trade(to, from)) {
      if (hosting_) hosting_->trades.push_back(moved);
      Log([&] {
        return RunEvent{.kind = RunEvent::Kind::kTrade, .node = moved.first, .donor = moved.second};
      });
    }
  }
}

// Starts those that have their nodes.
void JobState::RestartAbsentReplicas() {
  TradeNodes();
  const std::vector<bool> lacks_node = replica_set_->AreOn(pool_.empty_positions());
  for (ReplicaSet::Absence& absence : replica_set_->absences()) {
    if (lacks_node[absence.replica]) {
      absence.ready_at = RunDuration::Never();
    } else if (absence.ready_at.never()) {
      absence.ready_at = std::max(now_, absence.earliest_start) + absence.relaunch.restart +
                         model_.recovery.peer_copy + absence.relaunch.warmup;
      SetTimer({.time = absence.ready_at, .action = Timer::Action::kRejoin});
    }
  }
}

// For a restart of the whole job. Returns whether enough replicas have their nodes.
bool JobState::GatherReplicas() {
  ReplicaSet& set = *replica_set_;
  if (pool_.vacancies() > 0 && !model_.recovery.starts_short) return false;
  TradeNodes();
  const std::vector<int> lacking = set.ReplicasOn(pool_.empty_positions());
  if (set.map().count() - std::ssize(lacking) < model_.recovery.min_replicas) return false;
  if (lacking.empty()) {
    set.JoinAllBut({}, {});
  } else {
    set.JoinAllBut(lacking, {0, shortage_cause_, now_, RelaunchAfter(shortage_cause_, true)});
  }
  return true;
}

void JobState::JoinReadyReplicas() {
  ReplicaSet& set = *replica_set_;
  const std::vector<int> joined = set.JoinReady(now_);
  set.GiveMembersState();
  training_.SetAbsent(set.map().count() - set.members());
  outcome_.recovery.rejoins += std::ssize(joined);
  for (const int replica : joined) {
    for (auto& [tier, copies] : memory_tiers_) copies.Refill();
    Log([&] { return RunEvent{.kind = RunEvent::Kind::kRejoin, .replica = replica}; });
  }
  if (!degraded_.empty()) UpdatePace();
}

void JobState::DiscardStep() {
  const RunDuration lost = training_.DropStep();
  outcome_.totals.breakdown.lost_work += lost;
  outage_cost_ += lost;
  ++outcome_.recovery.spoiled_steps;
  regrouping_ = true;
  Enter(Phase::kDetection, std::max(noticed_at_, now_) - now_);
  Log([&] {
    return RunEvent{.kind = RunEvent::Kind::kDiscard, .cause = outage_cause_, .cost = lost};
  });
}

// Returns false if NextTimerOrRepair may have changed.
bool JobState::EndRegroupingPhase() {
  if (phase_ == Phase::kRestart) {
    Resume();
    return false;
  }
  JoinReadyReplicas();
  if (replica_set_->members() >= model_.recovery.min_replicas) {
    Enter(Phase::kRestart, model_.recovery.regroup);
    return true;
  }
  if (phase_ != Phase::kWaiting) Log([] { return RunEvent{.kind = RunEvent::Kind::kWait}; });
  Enter(Phase::kWaiting, RunDuration::Never());
  return true;
}

// A slow node's replica leaves to swap it, if that leaves enough to go on.
void JobState::EvictByReplica() {
  for (auto part = degraded_.begin(); part != degraded_.end();) {
    const int cause = KindOf(part->fault).cause;
    const std::vector<int> replicas =
        CanEvict(*part) ? replica_set_->ReplicasOn(NodesOf(part->fault)) : std::vector<int>();
    if (replicas.empty() || !OthersGoOn(cause, replicas)) {
      ++part;
      continue;
    }
    Evict(part);
    LeaveReplicas(replicas, cause, RunDuration(), RelaunchAfter(cause, true));
    UpdatePace();
    part = degraded_.begin();
  }
}

}  // namespace goodputsim::sim
