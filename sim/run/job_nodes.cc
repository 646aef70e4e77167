// How a job loses nodes and gets them back, and how large it can be meanwhile.
#include <algorithm>

#include "sim/run/job_state.h"

namespace goodputsim::sim {

bool JobState::SendToRepair(const Fault& fault) {
  const FaultKind& kind = KindOf(fault);
  if (PartsOf(fault).place() == Parts::Place::kWholeJob) {
    blocked_until_ = std::max(blocked_until_, now_ + fault.repair);
    // A crash of the program leaves the hosts' memory alone; giving up the nodes does not.
    if (!IsAnnounced(kind.effect)) return false;
    for (const auto& [tier, copies] : memory_tiers_) training_.store().Erase(tier);
    return true;
  }
  const std::span<const int32_t> nodes = NodesOf(fault);
  if (nodes.empty()) {
    // The job will run around the missing switch or link.
    if (!Degrades(kind.effect)) Degrade(fault);
    return false;
  }
  const bool loses_node = fault.repair > RunDuration() || IsAnnounced(kind.effect);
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
  if (std::ssize(failed_nodes_) == failed_before) return loses_node;
  const bool needs_crew = fault.repair > RunDuration() && !IsAnnounced(kind.effect);
  const RunDuration back = needs_crew ? pool_.BookRepair(now_, fault.repair) : now_ + fault.repair;
  if (model_.recovery.quarantine && Quarantine(fault, back)) return true;
  const std::span<const int> failed = std::span(failed_nodes_).subspan(failed_before);
  if (hosting_ && !hosting_->host_removes) {
    for (const int node : failed)
      hosting_->removals.push_back({node, back, fault.kind, /*evicted=*/false, node != failed[0]});
  }
  RemoveNodes(failed, back, kind.cause);
  return loses_node;
}

// Returns whether this failure or eviction is one too many, in which case the node is removed.
bool JobState::Quarantine(const Fault& fault, RunDuration back) {
  const FaultKind& kind = KindOf(fault);
  if (PartsOf(fault).place() != Parts::Place::kInNode || IsAnnounced(kind.effect)) return false;
  const int node = NodesOf(fault)[0];
  const QuarantinePolicy& policy = *model_.recovery.quarantine;
  if (!history_.Fail(node, now_, policy)) return false;
  ++outcome_.recovery.quarantined;
  Log([&] {
    return RunEvent{.kind = RunEvent::Kind::kQuarantine, .cause = kind.cause, .node = node};
  });
  RemoveNodes(NodesOf(fault), std::max(back, now_ + policy.duration), kind.cause);
  history_.Replace(node);
  return true;
}

void JobState::RemoveNodes(std::span<const int> nodes, RunDuration back, int cause) {
  for (auto& [tier, copies] : memory_tiers_) {
    for (const int node : nodes) {
      if ((replica_set_ || InUse(node)) && copies.Lose(node)) training_.store().Erase(tier);
    }
  }
  if (back == now_) return;
  if (pool_.has_racks()) {
    pool_.SendAwayFromRacks(nodes, now_, back);
    LogMoves(cause);
  }
  for (const int node : nodes) {
    if (tracks_nodes_) history_.Leave(node, now_, back);
    const bool replaced =
        hosting_ || (pool_.has_racks() ? !pool_.is_empty(node) : pool_.SendAway(node, now_, back));
    if (!replaced) {
      shortage_cause_ = cause;
      if (!in_use_.empty()) in_use_[node] = false;
    }
    Log([&] {
      using Kind = RunEvent::Kind;
      return RunEvent{.kind = replaced ? Kind::kSwap : Kind::kVacant,
                      .cause = cause,
                      .node = node,
                      .back = back};
    });
    const auto left_with_node = [&](const DegradedPart& part) {
      return PartsOf(part.fault).place() == Parts::Place::kInNode && NodesOf(part.fault)[0] == node;
    };
    if (!degraded_.empty() && std::erase_if(degraded_, left_with_node) > 0) UpdatePace();
  }
  LogFills(nodes);
}

void JobState::LogFills(std::span<const int> told) {
  if (log_ == nullptr) return;
  for (const int node : pool_.just_filled()) {
    if (std::ranges::count(told, node) == 0) Record({.kind = RunEvent::Kind::kSwap, .node = node});
  }
}

void JobState::LogMoves(int cause) {
  for (const int node : pool_.just_moved()) {
    Log([&] { return RunEvent{.kind = RunEvent::Kind::kMove, .cause = cause, .node = node}; });
  }
}

void JobState::TakeBackNodes() {
  if (!AwaitsRepairs()) return;
  while (pool_.NextReturn() <= now_) {
    const int position = pool_.TakeBack();
    Log([&] { return RunEvent{.kind = RunEvent::Kind::kRepaired, .node = position}; });
    LogMoves(-1);
    LogFills({&position, 1});
    if (position >= 0) UseReturnedNode();
  }
}

void JobState::UseReturnedNode() {
  if (replica_set_) RestartAbsentReplicas();
  if (growth_planned_ || phase_ <= Phase::kWaiting || !GrowthPays()) return;
  growth_planned_ = true;
  SetTimer({.time = now_ + model_.recovery.grow_after,
            .action = Timer::Action::kGrow,
            .handle = launches_});
}

// 0 if the job has to wait.
int JobState::PossibleReplicas() const {
  if (pool_.vacancies() == 0) return model_.replicas;
  if (!model_.recovery.shrink) return 0;
  const int64_t filled = model_.nodes - pool_.unusable();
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
  const std::vector<int> unusable = pool_.UnusablePositions();
  for (const int node : unusable) in_use_[node] = false;
  int64_t idle = model_.nodes - std::ssize(unusable) - needed;
  for (int node = model_.nodes - 1; idle > 0; --node) {
    idle -= in_use_[node] ? 1 : 0;
    in_use_[node] = false;
  }
}

}  // namespace goodputsim::sim
