// What faults do to a shared cluster. They strike places, whoever has them. A failed node goes to
// repair, and a spare from the one pool takes its place; without one, the place stays vacant.
#include <algorithm>
#include <array>
#include <utility>

#include "sim/failures/idle_faults.h"
#include "sim/fleet/fleet_state.h"

namespace goodputsim::sim {

// Jobs run on beside it until its repair: a degraded part, or a switch or link without nodes.
bool FleetState::IsLasting(const Fault& fault) const {
  const Effect effect = KindOf(fault).effect;
  return PartsOf(fault).place() != Parts::Place::kWholeJob && effect != Effect::kCorruption &&
         (Degrades(effect) || PartsOf(fault).NodesOf(fault.part).empty());
}

std::optional<LocalFault> FleetState::AsMetBy(int job, const Fault& fault, bool takes_node) const {
  const Allocation& allocation = residents_[job]->allocation;
  if (SortOf(job).holds_failures) return std::nullopt;
  const FaultKind& kind = KindOf(fault);
  const std::span<const int32_t> nodes = PartsOf(fault).NodesOf(fault.part);
  LocalFault local = {fault};
  if (nodes.empty()) {
    // A job that has the whole cluster depends on all of it, as a lone one does.
    const bool meets = PartsOf(fault).place() == Parts::Place::kWholeJob ||
                       (model_.nodes > 1 && std::ssize(allocation.nodes) == model_.nodes) ||
                       failures_->carries(kind.parts, fault.part, allocation.nodes);
    return meets ? std::optional(local) : std::nullopt;
  }
  for (const int32_t node : nodes) {
    const auto at = std::ranges::lower_bound(allocation.nodes, node);
    const auto position = static_cast<int32_t>(at - allocation.nodes.begin());
    // A training job may hold more nodes than it has ranks on.
    const bool unused = SortOf(job).training && position >= SortOf(job).training->run.nodes;
    if (at != allocation.nodes.end() && *at == node && !unused) local.positions.push_back(position);
  }
  if (local.positions.empty()) return std::nullopt;
  takes_node = takes_node || (fault.repair > RunDuration() && !Degrades(kind.effect));
  if (kind.parts != failures_->accelerator_parts || takes_node) return local;
  // The jobs on a shared node have its accelerators in turn.
  int accelerator = fault.part % model_.accelerators_per_node;
  for (const int32_t other : jobs_on_node_[nodes[0]]) {
    if (other == job) break;
    accelerator -= residents_[other]->allocation.each;
  }
  if (accelerator < 0 || accelerator >= allocation.each) return std::nullopt;
  local.fault.part = nodes[0] * model_.accelerators_per_node + accelerator;
  return local;
}

std::vector<FleetState::Struck> FleetState::JobsStruckBy(const Fault& fault) const {
  const std::span<const int32_t> nodes = PartsOf(fault).NodesOf(fault.part);
  std::set<int32_t> on_nodes;
  for (const int32_t node : nodes)
    on_nodes.insert(jobs_on_node_[node].begin(), jobs_on_node_[node].end());
  std::vector<Struck> struck;
  for (const int32_t job : nodes.empty() ? jobs_with_nodes_ : on_nodes) {
    if (auto local = AsMetBy(job, fault)) struck.push_back({job, *std::move(local)});
  }
  if (PartsOf(fault).place() != Parts::Place::kWholeJob || struck.empty()) return struck;
  return {std::ranges::max(struck, {}, [&](const Struck& one) {
    return std::pair(residents_[one.job]->placed, residents_[one.job]->allocation.accelerators());
  })};
}

// As in a lone run, the stream has the faults of lemons that are always in service, and of hardware
// that is always busy.
bool FleetState::ComesToPass(const Fault& fault, const std::vector<Struck>& struck) {
  const FaultKind& kind = KindOf(fault);
  const Parts& parts = PartsOf(fault);
  if (kind.of_lemon && !history_.HasFirstNode(parts.NodesOf(fault.part)[0], now_)) return false;
  if (failures_->idle_rate == 1 || kind.stated || IsAnnounced(kind.effect) ||
      parts.place() == Parts::Place::kWholeJob) {
    return true;
  }
  const auto is_busy = [&](const Struck& one) { return UpToDate(one.job).IsBusy(one.fault); };
  const auto runs_recorded_job = [&](int32_t node) {
    return std::ranges::any_of(jobs_on_node_[node],
                               [&](int32_t job) { return SortOf(job).holds_failures; });
  };
  return std::ranges::any_of(struck, is_busy) ||
         std::ranges::any_of(parts.NodesOf(fault.part), runs_recorded_job) ||
         StrikesWhenIdle(fault, failures_->idle_rate, model_.seed, replication_);
}

void FleetState::OnFault(const Fault& fault) {
  ++faults_met_;
  ++outcome_.work;
  const FaultKind& kind = KindOf(fault);
  if (failures_->own_faults && PartsOf(fault).place() == Parts::Place::kWholeJob) return;
  const std::vector<Struck> struck = JobsStruckBy(fault);
  if (!ComesToPass(fault, struck)) return;
  ++outcome_.causes[kind.cause].faults;
  const std::span<const int32_t> nodes = PartsOf(fault).NodesOf(fault.part);
  if (logs()) {
    Log({.kind = EventKind::kFault, .nodes = {{nodes.begin(), nodes.end()}}, .cause = kind.cause});
  }
  if (Degrades(kind.effect) && !(nodes.size() == 1 && pool_.is_empty(nodes[0])))
    degraded_.push_back(fault);
  Strike(fault, struck, /*due=*/false);
  if (StopsAtOnce(kind.effect)) SendToRepair(fault, struck);
  if (!IsAnnounced(kind.effect)) return;
  const auto number = static_cast<int32_t>(faults_met_);
  announced_[number] = fault;
  SetTimer({std::max(now_, fault.time + kind.delay), Timer::Action::kAnnouncedFault, number});
}

void FleetState::Strike(const Fault& fault, const std::vector<Struck>& struck, bool due) {
  const int cause = KindOf(fault).cause;
  int64_t stopped = 0;
  for (const Struck& one : struck) {
    if (const std::optional<double> lost_s = UpToDate(one.job).Meet(one.fault, due)) {
      ++stopped;
      ++outcome_.jobs[one.job].failures;
      Log({.kind = EventKind::kFailure, .job = one.job, .cause = cause, .lost_s = *lost_s});
    } else if (KindOf(fault).effect == Effect::kCorruption && residents_[one.job]->placed) {
      // It stops when it finds out.
      ++stopped;
      ++outcome_.jobs[one.job].failures;
    }
    Replan(one.job);
  }
  FleetCause& tally = outcome_.causes[cause];
  tally.jobs_stopped += stopped;
  tally.most_jobs_stopped = std::max(tally.most_jobs_stopped, stopped);
}

void FleetState::SendToRepair(const Fault& fault, const std::vector<Struck>& struck) {
  if (IsLasting(fault)) {
    degraded_.push_back(fault);
    degraded_.back().time = now_;
  }
  const bool planned = IsAnnounced(KindOf(fault).effect);
  std::optional<RunDuration> back;
  for (const int32_t node : PartsOf(fault).NodesOf(fault.part)) {
    if (pool_.is_empty(node) || !failed_now_.insert(node).second) continue;
    if (!back) back = planned ? now_ + fault.repair : pool_.BookRepair(now_, fault.repair);
    RemoveNode(node, *back, fault.kind, struck);
  }
}

void FleetState::RemoveNode(int node, RunDuration back, int32_t kind,
                            const std::vector<Struck>& stopped) {
  Fault fault = {.time = now_, .repair = {}, .kind = kind};
  const bool in_node = PartsOf(fault).place() == Parts::Place::kInNode;
  const std::optional<QuarantinePolicy>& quarantine = failures_->quarantine;
  const bool quarantined = in_node && !IsAnnounced(KindOf(fault).effect) && quarantine &&
                           history_.Fail(node, now_, *quarantine);
  if (quarantined) back = std::max(back, now_ + quarantine->duration);
  if (back > now_ && in_node) {
    // A fault of one job's accelerator now stops those that share its node.
    fault.repair = back.never() ? back : back - now_;
    fault.part = node * (PartsOf(fault).count() / model_.nodes);
    std::vector<Struck> others;
    for (const int32_t job : jobs_on_node_[node]) {
      if (std::ranges::count(stopped, job, &Struck::job) > 0) continue;
      if (auto local = AsMetBy(job, fault, /*takes_node=*/true))
        others.push_back({job, *std::move(local)});
    }
    if (!others.empty()) Strike(fault, others, /*due=*/true);
  }
  if (back > now_) {
    history_.Leave(node, now_, back);
    lost_for_good_ += back.never() ? 1 : 0;
    std::erase_if(degraded_, [&](const Fault& part) {
      return PartsOf(part).place() == Parts::Place::kInNode &&
             PartsOf(part).NodesOf(part.part)[0] == node;
    });
    if (!pool_.SendAway(node, now_, back)) SetVacant(node, true);
  }
  if (quarantined) history_.Replace(node);
}

// A job finds corruption, a slow part or a lost route by itself.
void FleetState::RemoveFoundNodes(int job) {
  const std::vector<int32_t>& nodes = residents_[job]->allocation.nodes;
  std::optional<RunDuration> back;
  for (const Hosting::Removal& removal : residents_[job]->tenant->TakeRemovals()) {
    if (!removal.follows) back.reset();
    if (removal.position >= std::ssize(nodes) || pool_.is_empty(nodes[removal.position])) continue;
    const int node = nodes[removal.position];
    std::erase_if(degraded_, [&](const Fault& part) {
      return part.repair.never() &&
             std::ranges::equal(PartsOf(part).NodesOf(part.part), std::array{node});
    });
    if (!back) back = removal.evicted ? removal.back : pool_.BookRepair(now_, removal.back - now_);
    RemoveNode(node, *back, removal.kind, {{job, {}}});
  }
}

void FleetState::SetVacant(int node, bool vacant) {
  if (logs()) Log({.kind = vacant ? EventKind::kVacant : EventKind::kRepaired, .nodes = {{node}}});
  scheduler_.SetBroken(node, vacant);
  for (const int32_t job : jobs_on_node_[node]) {
    if (SortOf(job).holds_failures) continue;
    Resident& resident = *residents_[job];
    const std::vector<int32_t>& nodes = resident.allocation.nodes;
    UpToDate(job).SetVacant(static_cast<int>(std::ranges::lower_bound(nodes, node) - nodes.begin()),
                            vacant);
    resident.vacancies += vacant ? 1 : -1;
    UpdateHeld(job);
    Replan(job);
  }
}

// A service never gives up its nodes for a failure. It takes a free one for each that it has lost,
// ahead of the queue.
void FleetState::MoveStrandedReplicas() {
  if (model_.rules.failed_jobs_keep_nodes) return;
  for (const int broken : pool_.empty_positions()) {
    for (const int32_t job : absl::InlinedVector<int32_t, 1>(jobs_on_node_[broken])) {
      const std::optional<int32_t> node =
          SortOf(job).service ? scheduler_.Replace(job, broken) : std::nullopt;
      if (!node) continue;
      Resident& resident = *residents_[job];
      const auto position_of = [&](int32_t one) {
        return static_cast<int>(std::ranges::find(resident.allocation.nodes, one) -
                                resident.allocation.nodes.begin());
      };
      const int from = position_of(broken);
      resident.allocation = scheduler_.allocation(job);
      jobs_on_node_[broken].erase(std::ranges::find(jobs_on_node_[broken], job));
      Enter(job, *node);
      UpToDate(job).Renumber(from, position_of(*node));
      resident.tenant->SetVacant(position_of(*node), false);
      --resident.vacancies;
      UpdateHeld(job);
      Log({.kind = EventKind::kResize, .job = job, .nodes = resident.allocation});
    }
  }
}

void FleetState::TakeBackNodes() {
  while (pool_.NextReturn() <= now_) {
    if (const int node = pool_.TakeBack(); node >= 0) SetVacant(node, false);
  }
}

void FleetState::TellOfSpares() {
  if (!evicts_ || !failures_->spares) return;
  const int spares = pool_.spares_left();
  if (std::exchange(told_spares_, spares) == spares) return;
  for (const int32_t job : trainers_) {
    UpToDate(job).SetSpares(spares);
    Replan(job);
  }
}

void FleetState::InheritFaults(int job) {
  std::erase_if(degraded_, [&](const Fault& part) { return part.time + part.repair <= now_; });
  Tenant& tenant = *residents_[job]->tenant;
  if (!tenant.seat()) return;
  for (Fault part : degraded_) {
    if (!part.repair.never()) part.repair -= now_ - part.time;
    if (const std::optional<LocalFault> local = AsMetBy(job, part)) tenant.Inherit(*local);
  }
  for (const auto& [number, fault] : announced_) {
    if (const std::optional<LocalFault> local = AsMetBy(job, fault)) tenant.Meet(*local, false);
  }
}

void FleetState::PlanOwnFault(int job) {
  const RunDuration time = outcome_.jobs[job].start + residents_[job]->own_faults->Peek()[0].time;
  SetTimer({std::max(now_, time), Timer::Action::kOwnFault, job});
}

void FleetState::OnOwnFault(int job) {
  Resident& resident = *residents_[job];
  Fault fault = resident.own_faults->Next();
  fault.time += outcome_.jobs[job].start;
  fault.kind = failures_->own_kinds[fault.kind];
  ++faults_met_;
  PlanOwnFault(job);
  if (resident.allocation.nodes.empty()) return;
  const FaultKind& kind = KindOf(fault);
  ++outcome_.causes[kind.cause].faults;
  Strike(fault, {{job, {fault}}}, /*due=*/false);
  if (!IsAnnounced(kind.effect)) return;
  resident.announced.push_back(fault);
  SetTimer({std::max(now_, fault.time + kind.delay), Timer::Action::kOwnFaultIsDue, job});
}

void FleetState::OnOwnFaultDue(int job) {
  std::vector<Fault>& announced = residents_[job]->announced;
  const auto first = std::ranges::min_element(
      announced, {}, [&](const Fault& fault) { return fault.time + KindOf(fault).delay; });
  const Fault fault = *first;
  announced.erase(first);
  if (!residents_[job]->allocation.nodes.empty()) Strike(fault, {{job, {fault}}}, /*due=*/true);
}

}  // namespace goodputsim::sim
