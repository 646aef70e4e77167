#include "sim/fleet/scheduler.h"

#include <algorithm>

#include "sim/fleet/maintenance.h"
#include "sim/fleet/pass.h"

namespace goodputsim::sim {

RunDuration RoundUp(RunDuration time, RunDuration period) {
  if (period == RunDuration() || time.never()) return time;
  return period.Times((time.ticks() + period.ticks() - 1) / period.ticks());
}

JobScheduler::JobScheduler(const FleetModel& model, Dispatcher& dispatcher)
    : model_(model),
      rules_(model.rules),
      dispatcher_(dispatcher),
      entries_(model.jobs.size()),
      quotas_(rules_.groups),
      unused_quotas_(rules_.groups),
      fair_share_(rules_.groups, rules_.priorities.half_life_s),
      share_factors_(rules_.groups.size(), 1) {
  int lanes = 1;
  int partitions = 1;
  for (const GroupRules& group : rules_.groups) {
    lane_of_group_.push_back(group.quota ? lanes++ : 0);
    partitions = std::max(partitions, group.partition + 1);
  }
  for (int partition = 0; partition < partitions; ++partition) {
    NodeMap nodes(model.nodes, model.accelerators_per_node, rules_.placement.levels);
    for (int node = 0; node < std::ssize(rules_.partition_of_node); ++node) {
      if (rules_.partition_of_node[node] != partition) nodes.Block(node);
    }
    partitions_.push_back({nodes, nodes, JobQueue(lanes)});
  }
}

Demand JobScheduler::DemandOf(int job, size_t size) const {
  const JobSort& sort = SortOf(job);
  const int64_t wanted = model_.jobs[job].accelerators;
  const int64_t per_node = model_.accelerators_per_node;
  const int64_t nodes = sort.sizes.empty() ? (wanted - 1) / per_node + 1 : sort.sizes[size];
  return {static_cast<int32_t>(std::min<int64_t>(nodes, INT32_MAX)),
          static_cast<int32_t>(std::min(wanted, per_node)), sort.segment, sort.hosts};
}

RunDuration JobScheduler::TimeOn(int job, int32_t nodes, RunDuration estimate) const {
  const std::vector<int32_t>& sizes = SortOf(job).sizes;
  if (sizes.empty() || !model_.jobs[job].limit.never() || SortOf(job).service) return estimate;
  return estimate.Scaled(static_cast<double>(sizes.front()) / nodes);
}

const NodeMap& JobScheduler::OpenNodes(const NodeMap* map, int job, RunDuration from,
                                       RunDuration time, std::optional<NodeMap>& scratch) const {
  if (rules_.maintenance.empty()) return *map;
  // Without a limit, a job that keeps its work runs until the nodes close.
  const bool runs_into_windows =
      job < 0 || (model_.jobs[job].limit.never() && (SortOf(job).training || SortOf(job).service));
  scratch.reset();
  for (const MaintenanceWindow& window : rules_.maintenance) {
    if (!Overlaps(window, from, runs_into_windows ? from : from + time)) continue;
    if (!scratch) scratch = *map;
    for (const int node : window.nodes) scratch->Block(node);
  }
  return scratch ? *scratch : *map;
}

bool JobScheduler::FitsAt(const NodeMap& map, int job, RunDuration from,
                          RunDuration estimate) const {
  std::optional<NodeMap> scratch;
  const Demand demand = LeastDemand(job);
  if (!Fits(rules_.placement, map, demand)) return false;
  const NodeMap& open = OpenNodes(&map, job, from, TimeOn(job, demand.nodes, estimate), scratch);
  return !scratch || Fits(rules_.placement, open, demand);
}

Obstacle JobScheduler::FindObstacle(int job, RunDuration estimate) const {
  constexpr int kMostOpeningsTried = 1000;
  const NodeMap& empty = partitions_[PartitionIndex(job)].empty;
  const Demand demand = LeastDemand(job);
  if (demand.accelerators() > empty.free_accelerators()) return Obstacle::kSize;
  if (!Fits(rules_.placement, empty, demand))
    return demand.hosts.empty() ? Obstacle::kBlocks : Obstacle::kHosts;
  if (demand.accelerators() > unused_quotas_.Room(GroupOf(job))) return Obstacle::kQuota;
  RunDuration from = now_;
  for (int tried = 0; tried < kMostOpeningsTried && from < kLongestRun; ++tried) {
    if (FitsAt(empty, job, from, estimate)) return Obstacle::kNone;
    from = NextOpening(rules_.maintenance, from);
  }
  return Obstacle::kMaintenance;
}

double JobScheduler::ScoreOf(int job) const {
  const PriorityRules& weights = rules_.priorities;
  const FleetJob& given = model_.jobs[job];
  const double age_s = std::max(0.0, (scored_at_ - given.submit).seconds());
  return static_cast<double>(given.priority) + weights.fair_share * share_factors_[given.group] +
         weights.age * std::min(1.0, age_s / weights.max_age_s) +
         weights.size * static_cast<double>(given.accelerators) / model_.nodes /
             model_.accelerators_per_node;
}

void JobScheduler::Submit(int job, RunDuration estimate) {
  Entry& entry = entries_[job];
  entry.state = Entry::State::kWaiting;
  entry.waiting = {.tier = rules_.preemption.by_priority ? model_.jobs[job].priority : 0,
                   .score = ScoreOf(job),
                   .key = rules_.policy->shortest_first ? estimate : model_.jobs[job].submit,
                   .job = job,
                   .lane = lane_of_group_[GroupOf(job)],
                   .least = LeastDemand(job).accelerators(),
                   .estimate = estimate};
  PartitionOf(job).queue.Add(entry.waiting);
  PartitionOf(job).changed = true;
  longest_queue_ = std::max(longest_queue_, PartitionOf(job).queue.size());
}

void JobScheduler::Rescore(Partition& partition) {
  // A long queue is sorted less often, so that a pass costs no more than for this many jobs.
  constexpr int64_t kJobsPerPass = 50;
  const PriorityRules& weights = rules_.priorities;
  if ((weights.fair_share == 0 && weights.age == 0) || partition.passes_to_rescore-- > 0) return;
  partition.passes_to_rescore = partition.queue.size() / kJobsPerPass;
  if (partition.queue.size() < 2) return;
  scored_at_ = now_;
  if (weights.fair_share > 0) share_factors_ = fair_share_.FactorsAt(now_);
  for (const Waiting& before : partition.queue.TakeAll()) {
    Waiting& waiting = entries_[before.job].waiting;
    waiting.score = ScoreOf(before.job);
    partition.queue.Add(waiting);
  }
}

std::optional<Offer> JobScheduler::MakeOffer(const NodeMap& map, int job, int64_t most) const {
  std::optional<NodeMap> scratch;
  const Entry& entry = entries_[job];
  for (size_t size = 0; size < CountSizes(job); ++size) {
    const Demand demand = DemandOf(job, size);
    if (demand.accelerators() > most || !Fits(rules_.placement, map, demand)) continue;
    const RunDuration time = TimeOn(job, demand.nodes, entry.waiting.estimate);
    const NodeMap& open = OpenNodes(&map, job, now_, time, scratch);
    if (scratch && !Fits(rules_.placement, open, demand)) continue;
    const Demand as_before = {demand.nodes, demand.each, 0, entry.allocation.nodes};
    const bool stays =
        std::ssize(as_before.hosts) == demand.nodes && Fits(rules_.placement, open, as_before);
    return Offer{Place(rules_.placement, open, stays ? as_before : demand), now_ + time};
  }
  return std::nullopt;
}

void JobScheduler::Occupy(int job, Offer offer) {
  Entry& entry = entries_[job];
  Partition& partition = PartitionOf(job);
  entry.allocation = std::move(offer.allocation);
  entry.started = now_;
  entry.expected_end = offer.end;
  entry.state = Entry::State::kRunning;
  partition.nodes.Take(entry.allocation);
  partition.running.emplace(offer.end, job);
  if (CountSizes(job) > 1) partition.elastic.push_back(job);
  quotas_.Use(GroupOf(job), entry.allocation.accelerators());
  if (rules_.priorities.fair_share > 0)
    fair_share_.Change(GroupOf(job), entry.allocation.accelerators(), now_);
}

void JobScheduler::Vacate(int job) {
  Entry& entry = entries_[job];
  Partition& partition = PartitionOf(job);
  partition.nodes.Release(entry.allocation);
  partition.running.erase({entry.expected_end, job});
  if (CountSizes(job) > 1) std::erase(partition.elastic, job);
  if (entry.state == Entry::State::kLeaving) --partition.leaving;
  if (entry.expected_end != now_) partition.reservation.reset();
  entry.resizes_to = 0;
  quotas_.Use(GroupOf(job), -entry.allocation.accelerators());
  if (rules_.priorities.fair_share > 0)
    fair_share_.Change(GroupOf(job), -entry.allocation.accelerators(), now_);
}

void JobScheduler::Release(int job) {
  Entry& entry = entries_[job];
  if (entry.state == Entry::State::kWaiting) {
    PartitionOf(job).queue.Remove(entry.waiting);
  } else if (entry.state != Entry::State::kOut) {
    Vacate(job);
  }
  entry.state = Entry::State::kOut;
  // A quota is not bound to a partition.
  for (Partition& partition : partitions_) partition.changed = true;
}

std::optional<int32_t> JobScheduler::Replace(int job, int32_t broken) {
  Entry& entry = entries_[job];
  Partition& partition = PartitionOf(job);
  const bool in_blocks =
      rules_.placement.kind == PlacementRules::Kind::kBlock && entry.allocation.nodes.size() > 1;
  const Demand one = {1, entry.allocation.each};
  std::optional<NodeMap> scratch;
  const NodeMap& open = OpenNodes(&partition.nodes, job, now_, entry.expected_end - now_, scratch);
  if (in_blocks || !SortOf(job).hosts.empty() || entry.state != Entry::State::kRunning ||
      !Fits(rules_.placement, open, one))
    return std::nullopt;
  const Allocation taken = Place(rules_.placement, open, one);
  partition.nodes.Release({{broken}, one.each});
  partition.nodes.Take(taken);
  std::ranges::replace(entry.allocation.nodes, broken, taken.nodes[0]);
  std::ranges::sort(entry.allocation.nodes);
  Wake();
  return taken.nodes[0];
}

void JobScheduler::SetBroken(int node, bool broken) {
  for (Partition& partition : partitions_)
    broken ? partition.nodes.Block(node) : partition.nodes.Unblock(node);
  Wake();
}

void JobScheduler::Wake() {
  for (Partition& partition : partitions_) {
    partition.changed = true;
    partition.reservation.reset();
  }
}

void JobScheduler::WakeAt(RunDuration time) { wake_at_ = std::min(wake_at_, time); }

RunDuration JobScheduler::NextPass() const {
  RunDuration next = wake_at_;
  for (const Partition& partition : partitions_) {
    if (partition.changed) next = now_;
    if (partition.backfill_due) next = std::min(next, RoundUp(now_, rules_.backfill.period));
  }
  return RoundUp(std::max(next, now_), rules_.period);
}

void JobScheduler::Schedule() {
  if (wake_at_ <= now_) {
    wake_at_ = RunDuration::Never();
    Wake();
  }
  // With both periods, backfill comes with the first pass at or after its own time.
  const RunDuration last_pass = now_ - std::max(rules_.period, RunDuration::FromTicks(1));
  const bool backfills = now_ == RunDuration() || RoundUp(last_pass + RunDuration::FromTicks(1),
                                                          rules_.backfill.period) <= now_;
  for (Partition& partition : partitions_) {
    if (!partition.changed && !(backfills && partition.backfill_due)) continue;
    Rescore(partition);
    if (MakeRoom(partition) && partition.queue.size() > 0) {
      Pass pass(*this, partition, backfills);
      rules_.policy->schedule(pass);
    }
    partition.changed = false;
    partition.backfill_due = !backfills && partition.queue.size() > 0;
    if (partition.claimant < 0 && !partition.backfill_due) Grow(partition);
  }
}

std::vector<Waiting> JobScheduler::Heads() const {
  std::vector<Waiting> heads;
  for (const Partition& partition : partitions_) {
    if (const Waiting* first = partition.queue.First()) heads.push_back(*first);
  }
  return heads;
}

JobScheduler::Free JobScheduler::CountFree() const {
  Free free;
  std::optional<NodeMap> scratch;
  for (const Partition& partition : partitions_) {
    const NodeMap& open = OpenNodes(&partition.nodes, -1, now_, RunDuration(), scratch);
    const Waiting* first = partition.queue.First();
    if (first == nullptr) {
      free.idle += open.free_accelerators();
      continue;
    }
    const int64_t usable = UsableAccelerators(rules_.placement, open, LeastDemand(first->job));
    free.reserved += usable;
    free.stranded += open.free_accelerators() - usable;
  }
  return free;
}

}  // namespace goodputsim::sim
