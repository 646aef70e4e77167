// How running jobs make room: elastic ones shrink, and then victims are stopped.
//
// Victims are taken on paper, in order, until the job fits. A second pass, from the last but one
// backwards, returns those that are not needed. So from victims of 2, 4 and 8 nodes, a job of 8
// takes only the last.
//
// A job that had to give back a quota then preempts only within its own. A job is given up after
// 10,000 preemptions.
#include <algorithm>
#include <tuple>

#include "sim/fleet/scheduler.h"

namespace goodputsim::sim {

int64_t JobScheduler::RoomWithoutBorrowing(int job) const {
  const int group = GroupOf(job);
  return std::min(quotas_.Room(group),
                  quotas_.HasQuota(group) ? quotas_.UnusedQuota(group) : INT32_MAX);
}

// An elastic job that `claims` the room that others made borrows no more than it must, or they
// could take it back from it in turn.
bool JobScheduler::StartNow(int job, bool claims) {
  Partition& partition = PartitionOf(job);
  int64_t most = quotas_.Room(GroupOf(job));
  if (claims)
    most = std::min(most, std::max(RoomWithoutBorrowing(job), entries_[job].waiting.least));
  std::optional<Offer> offer = MakeOffer(partition.nodes, job, most);
  if (!offer) return false;
  partition.queue.Remove(entries_[job].waiting);
  partition.reservation.reset();
  Occupy(job, *std::move(offer));
  dispatcher_.Start(job);
  return true;
}

// Behind a blocked job, another may use its priority only if that one could preempt it in turn.
bool JobScheduler::MayClaim(int job, std::optional<int64_t> blocked_priority) const {
  // To borrow by force what it had to give back could go round and round.
  const Entry& entry = entries_[job];
  if (entry.was_reclaimed && !quotas_.IsWithinQuota(GroupOf(job), entry.waiting.least))
    return false;
  return !blocked_priority || !rules_.policy->reserves ||
         (!rules_.policy->strict && rules_.preemption.by_priority && SortOf(job).preemptible &&
          model_.jobs[job].priority < *blocked_priority);
}

bool JobScheduler::MakeRoom(Partition& partition) {
  constexpr int64_t kMostJobsTried = 100;
  const PreemptionRules& rules = rules_.preemption;
  if (partition.leaving > 0) return false;
  const int32_t claimant = std::exchange(partition.claimant, -1);
  if (claimant >= 0 && entries_[claimant].state == Entry::State::kWaiting) StartNow(claimant, true);
  if (!rules.preempts() && partition.elastic.empty()) return true;
  while (const Waiting* first = partition.queue.First()) {
    if (!StartNow(first->job, false)) break;
  }
  std::vector<Waiting> jobs;
  JobQueue::Cursor cursor(partition.queue, kMostJobsTried);
  while (const Waiting* job = cursor.Next()) jobs.push_back(*job);
  std::optional<int64_t> blocked_priority;
  for (const Waiting& job : jobs) {
    const bool has_quota = job.least <= quotas_.Room(GroupOf(job.job));
    const bool leads = !blocked_priority || !rules_.policy->reserves;
    if (has_quota && FitsAt(partition.nodes, job.job, now_, job.estimate)) {
      if (leads) StartNow(job.job, false);
      continue;
    }
    if (!leads || !ShrinkOthers(partition, job.job)) {
      const std::vector<int32_t> victims =
          ChooseVictims(partition, job.job, MayClaim(job.job, blocked_priority));
      if (victims.empty() && has_quota && !blocked_priority)
        blocked_priority = model_.jobs[job.job].priority;
      if (victims.empty()) continue;
      for (const int32_t victim : victims) {
        MarkLeaving(victim);
        entries_[victim].was_reclaimed |=
            model_.jobs[victim].priority >= model_.jobs[job.job].priority;
      }
      for (const int32_t victim : victims) dispatcher_.Preempt(victim, job.job, now_ + rules.grace);
    }
    if (partition.leaving > 0) {
      partition.claimant = job.job;
      return false;
    }
    StartNow(job.job, true);
  }
  return true;
}

void JobScheduler::MarkLeaving(int job) {
  entries_[job].resizes_to = 0;
  entries_[job].state = Entry::State::kLeaving;
  ++PartitionOf(job).leaving;
}

bool JobScheduler::HasRunLongEnough(int job, RunDuration least) {
  const RunDuration from = entries_[job].started + least;
  if (from > now_) WakeAt(from);
  return from <= now_;
}

// A group within its quota is safe from other groups.
bool JobScheduler::MayStop(int job, int victim, bool by_priority, const Quotas& quotas) const {
  const int group = GroupOf(job);
  const int other = GroupOf(victim);
  if (rules_.preemption.by_quota && other != group && quotas.Borrows(other) &&
      quotas.IsWithinQuota(group, entries_[job].waiting.least)) {
    return true;
  }
  return by_priority && rules_.preemption.by_priority &&
         model_.jobs[victim].priority < model_.jobs[job].priority &&
         (other == group || !quotas.HasQuota(other) || quotas.Borrows(other));
}

std::vector<int32_t> JobScheduler::ChooseVictims(Partition& partition, int job, bool by_priority) {
  const Waiting& waiting = entries_[job].waiting;
  if (!(by_priority && rules_.preemption.by_priority) &&
      !(rules_.preemption.by_quota && quotas_.IsWithinQuota(GroupOf(job), waiting.least))) {
    return {};
  }
  std::vector<int32_t> candidates;
  for (const auto& [end, other] : partition.running) {
    if (SortOf(other).preemptible && MayStop(job, other, by_priority, quotas_) &&
        HasRunLongEnough(other, rules_.preemption.min_run)) {
      candidates.push_back(other);
    }
  }
  if (candidates.empty()) return {};
  std::ranges::sort(candidates, {}, [&](int32_t other) {
    const Entry& entry = entries_[other];
    const int64_t size = rules_.preemption.youngest_first ? 0 : entry.allocation.accelerators();
    return std::tuple(!quotas_.Borrows(GroupOf(other)), model_.jobs[other].priority, size,
                      -entry.started.ticks(), -other);
  });
  NodeMap nodes = partition.nodes;
  Quotas quotas = quotas_;
  const auto fits = [&] {
    return waiting.least <= quotas.Room(GroupOf(job)) && FitsAt(nodes, job, now_, waiting.estimate);
  };
  const auto stop = [&](int32_t victim, bool stopped) {
    stopped ? nodes.Release(allocation(victim)) : nodes.Take(allocation(victim));
    quotas.Use(GroupOf(victim), allocation(victim).accelerators() * (stopped ? -1 : 1));
  };
  std::vector<int32_t> victims;
  for (const int32_t other : candidates) {
    if (!MayStop(job, other, by_priority, quotas)) continue;
    stop(victims.emplace_back(other), true);
    if (fits()) break;
  }
  if (!fits()) return {};
  for (auto i = std::ssize(victims) - 2; i >= 0; --i) {
    stop(victims[i], false);
    fits() ? void(victims.erase(victims.begin() + i)) : stop(victims[i], true);
  }
  return victims;
}

bool JobScheduler::ShrinkOthers(Partition& partition, int job) {
  if (partition.elastic.empty()) return false;
  const Waiting& waiting = entries_[job].waiting;
  NodeMap nodes = partition.nodes;
  Quotas quotas = quotas_;
  bool fits = false;
  std::vector<std::pair<int32_t, int32_t>> targets;
  for (const int32_t other : partition.elastic) {
    if (fits || entries_[other].state != Entry::State::kRunning) continue;
    const bool yields = model_.jobs[other].priority <= model_.jobs[job].priority ||
                        MayStop(job, other, false, quotas_);
    const Allocation& held = allocation(other);
    auto kept = std::ssize(held.nodes);
    if (!yields || kept == SortOf(other).sizes.back() ||
        !HasRunLongEnough(other, rules_.preemption.min_run)) {
      continue;
    }
    for (const int32_t size : SortOf(other).sizes) {
      if (fits || size >= kept) continue;
      const Allocation tail = {{held.nodes.begin() + size, held.nodes.begin() + kept}, held.each};
      nodes.Release(tail);
      quotas.Use(GroupOf(other), -tail.accelerators());
      kept = size;
      fits =
          waiting.least <= quotas.Room(GroupOf(job)) && FitsAt(nodes, job, now_, waiting.estimate);
    }
    targets.emplace_back(other, kept);
  }
  if (!fits) return false;
  for (const auto& [other, size] : targets) {
    MarkLeaving(other);
    entries_[other].resizes_to = size;
    dispatcher_.StopToResize(other);
  }
  return true;
}

// One job at a time, so that two do not stop for the same nodes. While others wait, it takes only
// what they cannot use yet and borrows nothing, and it shrinks again as it would for any job.
void JobScheduler::Grow(Partition& partition) {
  const auto is_running = [&](int job) { return entries_[job].state == Entry::State::kRunning; };
  if (!std::ranges::all_of(partition.elastic, is_running)) return;
  for (const int32_t job : partition.elastic) {
    const Allocation& held = allocation(job);
    if (std::ssize(held.nodes) == SortOf(job).sizes.front()) continue;
    NodeMap nodes = partition.nodes;
    nodes.Release(held);
    const int64_t room = partition.queue.size() > 0
                             ? RoomWithoutBorrowing(job)
                             : std::min<int64_t>(quotas_.Room(GroupOf(job)), INT32_MAX);
    const std::optional<Offer> offer = MakeOffer(nodes, job, room + held.accelerators());
    if (!offer || offer->allocation.nodes.size() <= held.nodes.size() ||
        !HasRunLongEnough(job, SortOf(job).grow_after)) {
      continue;
    }
    entries_[job].state = Entry::State::kGrowing;
    entries_[job].resizes_to = static_cast<int32_t>(offer->allocation.nodes.size());
    return dispatcher_.StopToResize(job);
  }
}

bool JobScheduler::Resize(int job, RunDuration estimate) {
  Entry& entry = entries_[job];
  const int32_t size = entry.resizes_to;
  if (size == 0) return false;
  Release(job);
  Wake();
  entry.waiting.estimate = estimate;
  if (size < std::ssize(entry.allocation.nodes)) entry.allocation.nodes.resize(size);
  const int64_t most = std::min(quotas_.Room(GroupOf(job)), int64_t{size} * entry.allocation.each);
  std::optional<Offer> offer = MakeOffer(PartitionOf(job).nodes, job, most);
  if (offer) Occupy(job, *std::move(offer));
  return entry.state == Entry::State::kRunning;
}

}  // namespace goodputsim::sim
