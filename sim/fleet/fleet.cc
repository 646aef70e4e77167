#include "sim/fleet/fleet.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <utility>

#include "sim/fleet/fleet_state.h"
#include "sim/fleet/maintenance.h"

namespace goodputsim::sim {

FleetState::FleetState(const FleetModel& model, uint64_t replication, int64_t most_events)
    : model_(model),
      failures_(model.failures ? &*model.failures : nullptr),
      replication_(replication),
      most_events_(most_events),
      scheduler_(model, *this),
      arrivals_(model.jobs.size()),
      unfinished_(std::ssize(model.jobs)),
      residents_(model.jobs.size()),
      tracks_nodes_(failures_ != nullptr || !model.rules.maintenance.empty()),
      jobs_on_node_(tracks_nodes_ ? model.nodes : 0),
      closures_(tracks_nodes_ ? model.nodes : 0),
      pool_(model.nodes, failures_ != nullptr ? failures_->spares : std::nullopt,
            failures_ != nullptr ? failures_->repair_crews : std::nullopt) {
  std::iota(arrivals_.begin(), arrivals_.end(), 0);
  std::ranges::stable_sort(arrivals_, {}, [&](int32_t job) { return model.jobs[job].submit; });
  std::ranges::reverse(arrivals_);
  outcome_.jobs.resize(model.jobs.size());
  for (int32_t window = 0; window < std::ssize(model.rules.maintenance); ++window)
    SetTimer({model.rules.maintenance[window].start, Timer::Action::kClose, window});
  if (failures_ == nullptr) return;
  faults_ = failures_->model->faults->Open(model.seed, replication);
  outcome_.causes.resize(failures_->model->causes);
  evicts_ = std::ranges::any_of(failures_->model->kinds,
                                [](const FaultKind& kind) { return !kind.evict_after.never(); });
}

absl::StatusOr<FleetOutcome> FleetState::Run() && {
  constexpr int64_t kInstantsPerReport = 1 << 12;
  // The run does not go on for the sake of last arrivals that can never start.
  const auto may_start = [&](int32_t job) {
    return FindObstacle(job) == Obstacle::kNone || FindObstacle(job) == Obstacle::kMaintenance;
  };
  const auto hopeless = std::ranges::find_if(arrivals_, may_start) - arrivals_.begin();
  const auto goes_on = [&] { return unfinished_ > std::min(hopeless, std::ssize(arrivals_)); };
  for (int64_t instants = 1; goes_on() && status_.ok(); ++instants) {
    if (lost_for_good_ > 0 && DropHopelessJobs(WaitsInVain())) continue;
    const RunDuration next = NextTime();
    if (next.never() && !scheduler_.Heads().empty()) {
      DropHopelessJobs(/*nothing_will_change=*/true);
      continue;
    }
    if (next >= kLongestRun || faults_met_ > model_.max_faults) {
      outcome_.ending = next >= kLongestRun ? FleetOutcome::Ending::kTooLong
                                            : FleetOutcome::Ending::kTooManyFaults;
      break;
    }
    PassTimeUntil(next);
    TakeBackNodes();
    while (!timers_.empty() && timers_.top().time <= now_) {
      const Timer timer = timers_.top();
      timers_.pop();
      OnTimer(timer);
    }
    while (faults_ && unfinished_ > 0 && faults_->Peek()[0].time <= now_) OnFault(faults_->Next());
    while (!arrivals_.empty() && model_.jobs[arrivals_.back()].submit <= now_) Arrive();
    // Jobs that have noticed a fault at once give up their nodes first.
    if (!timers_.empty() && timers_.top().time <= now_) continue;
    if (scheduler_.NextPass() <= now_) {
      MoveStrandedReplicas();
      scheduler_.Schedule();
    }
    if (!timers_.empty() && timers_.top().time <= now_) continue;
    UpdateSlowdowns();
    TellOfSpares();
    if (model_.progress && (instants % kInstantsPerReport == 0 || !trainers_.empty())) {
      model_.progress("Simulating the cluster",
                      1 - static_cast<double>(unfinished_) / std::ssize(model_.jobs));
    }
  }
  if (!status_.ok()) return status_;
  while (!goes_on() && !arrivals_.empty()) Arrive();
  if (unfinished_ > 0) {
    const auto resident = std::ranges::find_if(residents_, [](const auto& one) { return !!one; });
    const std::vector<Waiting> heads = scheduler_.Heads();
    outcome_.unfinished_job = resident != residents_.end() ? resident - residents_.begin()
                              : heads.empty()              ? arrivals_.back()
                                                           : heads[0].job;
  }
  outcome_.makespan = now_;
  outcome_.longest_queue = scheduler_.longest_queue();
  outcome_.pool = pool_.UsageUntil(now_);
  return std::move(outcome_);
}

void FleetState::Arrive() {
  Log({.kind = EventKind::kSubmit, .job = arrivals_.back()});
  Submit(arrivals_.back());
  arrivals_.pop_back();
}

RunDuration FleetState::NextTime() {
  RunDuration next = std::min(scheduler_.NextPass(), pool_.NextReturn());
  if (!timers_.empty()) next = std::min(next, timers_.top().time);
  if (!arrivals_.empty()) next = std::min(next, model_.jobs[arrivals_.back()].submit);
  if (faults_) next = std::min(next, faults_->Peek()[0].time);
  return std::max(next, now_);
}

// Books the accelerators that no job holds.
void FleetState::PassTimeUntil(RunDuration time) {
  ++outcome_.work;
  if (time == now_) return;
  const double seconds = (time - now_).seconds();
  const JobScheduler::Free free = scheduler_.CountFree();
  int64_t broken = int64_t{pool_.vacancies()} * model_.accelerators_per_node;
  int64_t closed = closed_nodes_;
  for (const int node : pool_.empty_positions()) {
    closed -= closures_[node] > 0 ? 1 : 0;
    for (const int32_t job : jobs_on_node_[node]) {
      if (SortOf(job).holds_failures && residents_[job]->placed)
        broken -= residents_[job]->allocation.each;
    }
  }
  FleetTime& parts = outcome_.time;
  parts.idle += static_cast<double>(free.idle) * seconds;
  parts.reserved += static_cast<double>(free.reserved) * seconds;
  parts.stranded += static_cast<double>(free.stranded) * seconds;
  parts.broken += static_cast<double>(broken) * seconds;
  parts.maintenance += static_cast<double>(closed * model_.accelerators_per_node) * seconds;
  if (failures_ != nullptr) {
    std::vector<double>& by_count = outcome_.seconds_by_nodes_down;
    by_count.resize(std::max<size_t>(by_count.size(), pool_.nodes_down() + 1));
    by_count[pool_.nodes_down()] += seconds;
    outcome_.uncovered_s += pool_.vacancies() > 0 ? seconds : 0;
    failed_now_.clear();
    if (held_ > most_held_) {
      most_held_ = held_;
      outcome_.busiest_jobs.clear();
      for (const int32_t job : jobs_with_nodes_) {
        if (residents_[job]->placed)
          outcome_.busiest_jobs.push_back(std::ssize(residents_[job]->allocation.nodes));
      }
    }
  }
  now_ = time;
  scheduler_.SetTime(time);
}

void FleetState::SetTimer(const Timer& timer) {
  if (!timer.time.never()) timers_.push(timer);
}

void FleetState::OnTimer(const Timer& timer) {
  using enum Timer::Action;
  const int32_t job = timer.subject;
  if (timer.action == kOpen || timer.action == kClose) {
    return SetClosed(timer.subject, timer.action == kClose);
  }
  if (timer.action == kAnnouncedFault) {
    const Fault fault = announced_.extract(timer.subject).mapped();
    const std::vector<Struck> struck = JobsStruckBy(fault);
    Strike(fault, struck, /*due=*/true);
    return SendToRepair(fault, struck);
  }
  if (residents_[job] == nullptr) return;
  if (timer.action == kOwnFault) return OnOwnFault(job);
  if (timer.action == kOwnFaultIsDue) return OnOwnFaultDue(job);
  const Resident& resident = *residents_[job];
  if (timer.version != (timer.action == kJobsTurn ? resident.turn : resident.attempt)) return;
  if (timer.action == kJobsTurn) return TakeTurn(job);
  if (timer.action == kRequeue) return Submit(job);
  if (timer.action == kEndOfGrace) return Evict(job, resident.preempted_by);
  UpToDate(job).Evict();
  End(job, Ending::kTimedOut);
}

void FleetState::SetClosed(int window, bool closed) {
  const MaintenanceWindow& given = model_.rules.maintenance[window];
  ++faults_met_;
  SetTimer(closed ? Timer{now_ + given.length, Timer::Action::kOpen, window}
                  : Timer{NextOccurrence(given, now_), Timer::Action::kClose, window});
  if (logs()) Log({.kind = closed ? EventKind::kClose : EventKind::kOpen, .nodes = {given.nodes}});
  for (const int node : given.nodes) {
    closed_nodes_ -= closures_[node] > 0 ? 1 : 0;
    closures_[node] = static_cast<int16_t>(closures_[node] + (closed ? 1 : -1));
    closed_nodes_ += closures_[node] > 0 ? 1 : 0;
    while (closed && !jobs_on_node_[node].empty()) {
      const int32_t job = jobs_on_node_[node].front();
      if (residents_[job]->placed) {
        Evict(job, -1);
      } else {
        Displace(job);
      }
    }
  }
  scheduler_.Wake();
  if (closed) return;
  for (const int32_t job : jobs_with_nodes_) WarnOfMaintenance(job);
  DropHopelessJobs(/*nothing_will_change=*/false);
}

// So that they block nobody.
bool FleetState::DropHopelessJobs(bool nothing_will_change) {
  const int64_t before = unfinished_;
  const int lost = lost_for_good_ > 0 ? lost_for_good_ - failures_->spares.value_or(INT_MAX) : 0;
  const int64_t left = int64_t{model_.nodes - std::max(0, lost)} * model_.accelerators_per_node;
  for (const Waiting& head : scheduler_.Heads()) {
    Obstacle obstacle = scheduler_.FindObstacle(head.job, head.estimate);
    if (obstacle == Obstacle::kNone && (nothing_will_change || head.least > left))
      obstacle = Obstacle::kBrokenNodes;
    if (obstacle == Obstacle::kNone) continue;
    outcome_.jobs[head.job].obstacle = obstacle;
    End(head.job, outcome_.jobs[head.job].started() ? Ending::kGivenUp : Ending::kNeverStarts);
  }
  return unfinished_ < before;
}

// Faults may go on, but nothing runs and no node will come back.
bool FleetState::WaitsInVain() {
  return held_ == 0 && pool_.NextReturn().never() && scheduler_.NextPass().never() &&
         model_.rules.maintenance.empty();
}

void FleetState::Log(FleetEvent event) {
  if (!logs()) return;
  event.time = now_;
  outcome_.events.push_back(std::move(event));
}

absl::StatusOr<FleetOutcome> SimulateFleet(const FleetModel& model, uint64_t replication,
                                           int64_t most_events) {
  return FleetState(model, replication, most_events).Run();
}

std::vector<Obstacle> FindObstacles(const FleetModel& model) {
  const FleetState state(model, 0, 0);
  std::vector<Obstacle> obstacles;
  for (int job = 0; job < std::ssize(model.jobs); ++job)
    obstacles.push_back(state.FindObstacle(job));
  return obstacles;
}

}  // namespace goodputsim::sim
