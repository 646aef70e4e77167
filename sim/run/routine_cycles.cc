// The shortcut from one crash to the next.
//
// Most of a run is one cycle, over and over: a healthy job recovers and trains until a node
// crashes, and a spare is at hand. Such a cycle needs no state machine, for the lengths of its
// phases are known. It leaves the state as the machine would have, to the tick, and anything else
// is left to the machine. Sums are in plain ticks, for none can pass the time of a fault.
#include <algorithm>
#include <span>
#include <utility>

#include "sim/run/job_state.h"

namespace goodputsim::sim {

// The checkpoints of a job with one tier, in storage, whose interval stays as it is.
class JobState::SteadyTier {
 public:
  explicit SteadyTier(JobState& job)
      : job_(job),
        intervals_(job.training_.TakeIntervals()),
        load_(job.model_.tiers[0].load.ticks()),
        has_checkpoint_(job.training_.step() > 0) {}

  int64_t LoadTicks() const { return load_; }
  bool MayFinishWithin(int64_t ticks) const { return intervals_.MayFinishWithin(ticks); }
  void Refill() {}
  int64_t Train(int64_t ticks, RunDuration /*crash*/) {
    ++restores_;
    const int64_t lost = intervals_.RunUntilCrash(ticks);
    if (has_checkpoint_) [[likely]]
      return lost;
    // This run began at the first step, and may fall back to it.
    --restores_;
    has_checkpoint_ = intervals_.landed() > 0;
    if (!has_checkpoint_) job_.outcome_.totals.lost_to_start += RunDuration::FromTicks(lost);
    return lost;
  }
  int64_t LoseNode(int /*node*/, RunDuration /*crash*/, int64_t lost) { return lost; }
  void Close() {
    job_.outcome_.tiers[0].restores += restores_;
    job_.training_.PutBack(intervals_);
  }

 private:
  JobState& job_;
  WholeIntervals intervals_;
  int64_t load_;
  bool has_checkpoint_;
  int64_t restores_ = 0;
};

// The checkpoints of any job.
class JobState::AnyTiers {
 public:
  explicit AnyTiers(JobState& job)
      : job_(job),
        training_(job.training_),
        tier_(training_.store().TierToRestore()),
        interruptions_(job.outcome_.totals.interruptions),
        last_crash_(job.interrupted_at_) {}

  int64_t LoadTicks() const { return job_.model_.tiers[tier_].load.ticks(); }
  bool MayFinishWithin(int64_t ticks) const { return ticks >= training_.work_left().ticks(); }
  // The job has loaded.
  void Refill() {
    for (auto& [tier, copies] : job_.memory_tiers_) copies.Refill();
  }
  // These two return the ticks of work that are lost. The second adds to those of the first.
  int64_t Train(int64_t ticks, RunDuration crash) {
    if (training_.step() > 0) ++job_.outcome_.tiers[tier_].restores;
    return training_.ResumeUntilCrash(crash - RunDuration::FromTicks(ticks), crash).ticks();
  }
  int64_t LoseNode(int node, RunDuration crash, int64_t lost_ticks) {
    RunDuration lost = RunDuration::FromTicks(lost_ticks);
    for (auto& [tier, copies] : job_.memory_tiers_) {
      if (!copies.Lose(node)) continue;
      training_.store().Erase(tier);
      lost += training_.RollBack();
    }
    if (training_.step() == 0) job_.outcome_.totals.lost_to_start += lost;
    job_.AdaptIntervals(++interruptions_, crash - std::exchange(last_crash_, crash));
    tier_ = training_.store().TierToRestore();
    return lost.ticks();
  }
  void Close() {}

 private:
  JobState& job_;
  Training& training_;
  int tier_;  // To restore from.
  int64_t interruptions_;
  RunDuration last_crash_;
};

// Returns the phase that is under way after `ticks`.
[[gnu::noinline]] JobState::Phase JobState::SpendPartOfOutage(int64_t ticks, int64_t detection,
                                                              int64_t load) {
  const std::pair<Phase, int64_t> phases[] = {{Phase::kDetection, detection},
                                              {Phase::kRestart, model_.recovery.restart.ticks()},
                                              {Phase::kLoad, load}};
  for (const auto& [phase, length] : phases) {
    TimeIn(phase) += RunDuration::FromTicks(std::min(ticks, length));
    if (ticks < length) return phase;
    ticks -= length;
  }
  TimeIn(Phase::kWarmup) += RunDuration::FromTicks(ticks);
  return Phase::kWarmup;
}

template <typename Tiers>
[[gnu::flatten]] int64_t JobState::RunCycles(FaultStream& faults, RunDuration limit, int64_t most) {
  Tiers tiers(*this);
  const RecoveryPolicy& recovery = model_.recovery;
  const int64_t relaunch = (recovery.restart + recovery.warmup).ticks();
  int64_t cycles = 0;
  int64_t lost_work = 0;
  // Of the outages that came to their end.
  int64_t recoveries = 0;
  int64_t detecting = 0;
  int64_t loading = 0;
  // The outage under way.
  int64_t start = now_.ticks();
  int64_t detection = (phase_end_ - now_).ticks();
  int64_t cost = outage_cost_.ticks();
  int cause = outage_cause_;
  int failed_node = 0;

  // Returns false if the machine has to take over.
  const auto run_cycle = [&](const Fault& fault) {
    const FaultKind& kind = KindOf(fault);
    const int node = PartsOf(fault).NodeOf(fault.part);
    const int64_t gap = fault.time.ticks() - start;
    if (!StopsAtOnce(kind.effect) || node < 0 || gap <= 0 || fault.time >= limit) return false;
    const int64_t load = tiers.LoadTicks();
    const int64_t outage = RunDuration::FromTicks(detection + relaunch).ticks() + load;
    int64_t lost = 0;
    if (gap >= outage) {
      if (tiers.MayFinishWithin(gap - outage)) return false;
      ++recoveries;
      detecting += detection;
      loading += load;
      tiers.Refill();
      lost = tiers.Train(gap - outage, fault.time);
    } else if (SpendPartOfOutage(gap, detection, load) > Phase::kLoad) {
      tiers.Refill();
    }
    ++cycles;
    outcome_.causes[cause].lost_s += RunDuration::FromTicks(cost + std::min(gap, outage)).seconds();
    cost = tiers.LoseNode(node, fault.time, lost);
    lost_work += cost;
    start = fault.time.ticks();
    detection = kind.delay.ticks();
    cause = kind.cause;
    failed_node = node;
    CauseTally& tally = outcome_.causes[cause];
    ++tally.faults;
    ++tally.interruptions;
    return pool_.SendAway(node, fault.time, pool_.BookRepair(fault.time, fault.repair));
  };
  for (bool routine = true; routine && cycles < most;) {
    const std::span<const Fault> batch = faults.Peek();
    const int64_t before = cycles;
    for (const Fault& fault : batch.first(std::min<int64_t>(std::ssize(batch), most - cycles))) {
      routine = run_cycle(fault);
      if (!routine) break;
    }
    faults.Skip(cycles - before);
  }
  if (cycles == 0) return 0;

  tiers.Close();
  outcome_.totals.interruptions += cycles;
  outcome_.totals.breakdown.lost_work += RunDuration::FromTicks(lost_work);
  TimeIn(Phase::kDetection) += RunDuration::FromTicks(detecting);
  TimeIn(Phase::kLoad) += RunDuration::FromTicks(loading);
  TimeIn(Phase::kRestart) += recovery.restart.Times(recoveries);
  TimeIn(Phase::kWarmup) += recovery.warmup.Times(recoveries);
  now_ = interrupted_at_ = failed_at_ = RunDuration::FromTicks(start);
  failed_nodes_.assign(1, failed_node);
  Enter(Phase::kDetection, RunDuration::FromTicks(detection));
  outage_cost_ = RunDuration::FromTicks(cost);
  outage_cause_ = cause;
  if (pool_.vacancies() > 0) shortage_cause_ = cause;
  // No launch is counted: the next one, which the machine makes, outdates any plan to grow.
  return cycles;
}

// The cycle is the same for every crash only without all of these.
bool JobState::HasRoutine(const RunModel& model) {
  return model.stride == Stride::kJump && model.recovery.causes.empty() &&
         !model.recovery.quarantine && model.idle_rate == 1 && model.replica_map == nullptr &&
         std::ranges::all_of(model.tiers, &TierPolicy::saves_are_alike) &&
         std::ranges::none_of(model.failures->kinds, &FaultKind::of_lemon);
}

int64_t JobState::RunRoutineCycles(FaultStream& faults, RunDuration limit, int64_t most) {
  const TierPolicy& first = model_.tiers[0];
  const bool steady = model_.tiers.size() == 1 && !first.in_memory() && first.adapt == nullptr;
  return steady ? RunCycles<SteadyTier>(faults, limit, most)
                : RunCycles<AnyTiers>(faults, limit, most);
}

}  // namespace goodputsim::sim
