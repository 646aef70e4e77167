// How jobs come, start, stop, queue again and end.
#include <algorithm>
#include <utility>

#include "sim/base/hash.h"
#include "sim/fleet/fleet_state.h"
#include "sim/fleet/maintenance.h"

namespace goodputsim::sim {

RunDuration FleetState::EstimateOf(int job) const {
  const FleetJob& given = model_.jobs[job];
  if (!given.limit.never()) return given.limit;
  if (residents_[job] != nullptr) return residents_[job]->tenant->TimeLeft();
  const std::optional<TrainingSort>& training = SortOf(job).training;
  return training ? PlannedTrainingTime(*training, given.runtime) : given.runtime;
}

void FleetState::Submit(int job) {
  JobOutcome& outcome = outcome_.jobs[job];
  if (outcome.started()) UpToDate(job);
  const RunDuration estimate = EstimateOf(job);
  outcome.obstacle = scheduler_.FindObstacle(job, estimate);
  if (outcome.obstacle == Obstacle::kNone) return scheduler_.Submit(job, estimate);
  End(job, outcome.started() ? Ending::kGivenUp : Ending::kNeverStarts);
}

Tenant& FleetState::UpToDate(int job) {
  Tenant& tenant = *residents_[job]->tenant;
  tenant.AdvanceTo(now_, /*its_turn=*/false);
  return tenant;
}

void FleetState::Replan(int job) {
  Resident& resident = *residents_[job];
  outcome_.work += SortOf(job).training ? 2 + std::ssize(resident.allocation.nodes) / 256 : 0;
  SetTimer({resident.tenant->NextEvent(), Timer::Action::kJobsTurn, job, ++resident.turn});
}

void FleetState::Start(int job) {
  JobOutcome& outcome = outcome_.jobs[job];
  if (outcome.started()) {
    outcome.requeued += now_ - residents_[job]->queued_at;
    UpToDate(job);
  } else {
    const JobSort& sort = SortOf(job);
    const auto make = sort.training ? MakeTrainer : sort.service ? MakeServiceTenant : MakeHolder;
    residents_[job] = std::make_unique<Resident>(Resident{make(model_, job, now_)});
    outcome.start = now_;
    if (sort.training || sort.service)
      outcome_.details[job].first_nodes = scheduler_.allocation(job).nodes;
    if (failures_ != nullptr && failures_->own_faults && !sort.holds_failures) {
      // The first job meets what it would alone.
      residents_[job]->own_faults = failures_->own_faults->Open(
          job == 0 ? model_.seed : StableHash(model_.seed, job), replication_);
      PlanOwnFault(job);
    }
  }
  if (logs()) Log({.kind = EventKind::kStart, .job = job, .nodes = scheduler_.allocation(job)});
  MoveIn(job);
  const RunDuration limit = model_.jobs[job].limit;
  if (model_.rules.stops_at_limit && !SortOf(job).is_recorded)
    SetTimer({now_ + limit, Timer::Action::kLimit, job, residents_[job]->attempt});
}

void FleetState::MoveIn(int job) {
  Resident& resident = *residents_[job];
  const Allocation& allocation = scheduler_.allocation(job);
  const bool as_it_was = resident.allocation == allocation;
  outcome_.work += std::ssize(allocation.nodes) / 32;
  if (!as_it_was) {
    MoveOut(job);
    resident.allocation = allocation;
    resident.slowdown = 1;
  }
  if (!as_it_was && tracks_nodes_) {
    jobs_with_nodes_.insert(job);
    for (const int node : allocation.nodes) Enter(job, node);
  }
  resident.placed = true;
  held_ += allocation.accelerators();
  UpdateHeld(job);
  status_.Update(resident.tenant->Start(allocation, as_it_was));
  if (!status_.ok()) return;
  if (resident.tenant->seat()) {
    trainers_.insert(job);
    trainers_changed_ = true;
    resident.tenant->SetSpares(pool_.spares_left());
  }
  if (!as_it_was) InheritFaults(job);
  WarnOfMaintenance(job);
  Replan(job);
}

// Queued jobs that last ran there lose what they had left on their nodes.
void FleetState::Enter(int job, int node) {
  for (const int32_t other : absl::InlinedVector<int32_t, 1>(jobs_on_node_[node])) {
    if (!residents_[other]->placed) Displace(other);
  }
  jobs_on_node_[node].push_back(job);
}

void FleetState::Displace(int job) {
  UpToDate(job).Displace();
  MoveOut(job);
  Replan(job);
}

void FleetState::MoveOut(int job) {
  Resident& resident = *residents_[job];
  if (tracks_nodes_) {
    jobs_with_nodes_.erase(job);
    for (const int node : resident.allocation.nodes)
      jobs_on_node_[node].erase(std::ranges::find(jobs_on_node_[node], job));
  }
  resident.allocation.nodes.clear();
  resident.vacancies = 0;
}

void FleetState::UpdateHeld(int job) {
  const Resident& resident = *residents_[job];
  const JobSort& sort = SortOf(job);
  const Allocation& allocation = resident.allocation;
  const int64_t wanted =
      sort.used_accelerators > 0 ? sort.used_accelerators : model_.jobs[job].accelerators;
  const int64_t held =
      resident.placed ? allocation.accelerators() - int64_t{resident.vacancies} * allocation.each
                      : 0;
  resident.tenant->SetHeld(static_cast<double>(held),
                           static_cast<double>(std::max<int64_t>(0, held - wanted)));
}

void FleetState::WarnOfMaintenance(int job) {
  const Resident& resident = *residents_[job];
  if (!resident.placed || !SortOf(job).training) return;
  RunDuration first = RunDuration::Never();
  for (const MaintenanceWindow& window : model_.rules.maintenance) {
    const auto closes = [&](int node) { return std::ranges::binary_search(window.nodes, node); };
    if (std::ranges::any_of(resident.allocation.nodes, closes))
      first = std::min(first, NextOccurrence(window, now_));
  }
  if (first.never()) return;
  UpToDate(job).Warn(first);
  Replan(job);
}

void FleetState::Unplace(int job) {
  Resident& resident = *residents_[job];
  if (!resident.placed) return;
  resident.placed = false;
  resident.queued_at = now_;
  held_ -= resident.allocation.accelerators();
  UpdateHeld(job);
  trainers_changed_ = trainers_.erase(job) > 0 || trainers_changed_;
}

void FleetState::Requeue(int job, RunDuration delay) {
  Resident& resident = *residents_[job];
  Unplace(job);
  scheduler_.Release(job);
  // It swaps no slow node until it has started again.
  resident.tenant->SetSpares(0);
  // Only a training job has anything on its nodes to come back to.
  if (!SortOf(job).training || !tracks_nodes_) MoveOut(job);
  SetTimer({now_ + delay, Timer::Action::kRequeue, job, ++resident.attempt});
  Replan(job);
}

void FleetState::TakeTurn(int job) {
  Resident& resident = *residents_[job];
  resident.tenant->AdvanceTo(now_, /*its_turn=*/true);
  RemoveFoundNodes(job);
  switch (resident.tenant->TakeRequest()) {
    case Tenant::Request::kNone:
      return Replan(job);
    case Tenant::Request::kFinished:
      return End(job, Ending::kFinished);
    case Tenant::Request::kGiveUp:
      return End(job, Ending::kGivenUp);
    case Tenant::Request::kNodes:
      break;
  }
  Unplace(job);
  if (scheduler_.Resize(job, EstimateOf(job))) {
    ++outcome_.jobs[job].resizes;
    if (logs()) Log({.kind = EventKind::kResize, .job = job, .nodes = scheduler_.allocation(job)});
    return MoveIn(job);
  }
  Log({.kind = EventKind::kRequeue, .job = job});
  Requeue(job, model_.rules.requeue_delay);
}

void FleetState::Preempt(int job, int by, RunDuration deadline) {
  if (deadline == now_) return Evict(job, by);
  Resident& resident = *residents_[job];
  Log({.kind = EventKind::kNotice, .job = job, .cause = by});
  resident.preempted_by = by;
  UpToDate(job).Warn(deadline);
  Replan(job);
  SetTimer({deadline, Timer::Action::kEndOfGrace, job, resident.attempt});
}

void FleetState::Evict(int job, int by) {
  ++outcome_.jobs[job].preemptions;
  const double lost_s = UpToDate(job).Evict();
  Log({.kind = EventKind::kPreempt, .job = job, .cause = by, .lost_s = lost_s});
  if (by >= 0 && model_.rules.preemption.cancels) return End(job, Ending::kCancelled);
  // Whatever the cause, it would hardly get through with more.
  constexpr int kMostPreemptions = 10'000;
  if (outcome_.jobs[job].preemptions == kMostPreemptions) return End(job, Ending::kGivenUp);
  if (by < 0 && NeverGetsPastMaintenance(job)) {
    outcome_.jobs[job].obstacle = Obstacle::kMaintenance;
    return End(job, Ending::kGivenUp);
  }
  Requeue(job, model_.rules.requeue_delay);
  MoveOut(job);
}

// Its limit says that it fits between two windows, and it does not; or it saves nothing.
bool FleetState::NeverGetsPastMaintenance(int job) {
  constexpr int kMostFruitlessAttempts = 30;
  Resident& resident = *residents_[job];
  const RunDuration left = resident.tenant->TimeLeft();
  const bool has_gained = left < std::exchange(resident.left_at_closure, left);
  resident.fruitless_attempts = has_gained ? 0 : resident.fruitless_attempts + 1;
  return resident.fruitless_attempts >= kMostFruitlessAttempts;
}

void FleetState::StopToResize(int job) {
  UpToDate(job).StopSoon();
  Replan(job);
}

void FleetState::End(int job, Ending ending) {
  constexpr EventKind kKinds[] = {EventKind::kFinish, EventKind::kGiveUp, EventKind::kCancel,
                                  EventKind::kTimeout, EventKind::kGiveUp};
  Log({.kind = kKinds[Index(ending)], .job = job});
  JobOutcome& outcome = outcome_.jobs[job];
  outcome.ending = ending;
  --unfinished_;
  scheduler_.Release(job);
  scheduler_.Forget(job);
  if (!outcome.started()) return;
  outcome.finish = now_;
  if (!residents_[job]->placed) outcome.requeued += now_ - residents_[job]->queued_at;
  JobDetails none;
  const auto details = outcome_.details.find(job);
  const FleetTime time =
      UpToDate(job).Finish(outcome, details == outcome_.details.end() ? none : details->second);
  outcome.held = time.held();
  outcome.useful = time.useful;
  for (const auto& [key, part] : kFleetTimeKeys) outcome_.time.*part += time.*part;
  Unplace(job);
  MoveOut(job);
  residents_[job].reset();
}

void FleetState::UpdateSlowdowns() {
  if (!std::exchange(trainers_changed_, false) || !model_.contends || !status_.ok()) return;
  std::vector<int> seats;
  for (const int32_t job : trainers_) seats.push_back(*residents_[job]->tenant->seat());
  const absl::StatusOr<std::vector<double>> slowdowns = model_.steps->Slowdowns(seats);
  status_ = slowdowns.status();
  if (!status_.ok()) return;
  auto slowdown = slowdowns->begin();
  for (const int32_t job : trainers_) {
    outcome_.worst_slowdown = std::max(outcome_.worst_slowdown, *slowdown);
    if (std::exchange(residents_[job]->slowdown, *slowdown) != *slowdown) {
      UpToDate(job).SetSlowdown(*slowdown);
      Replan(job);
    }
    ++slowdown;
  }
}

}  // namespace goodputsim::sim
