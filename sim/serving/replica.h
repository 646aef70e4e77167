// One copy of the model: the schedulers of its ranks, which step together, and their timing.
//
// Most steps only decode, and schedule the same requests as the step before. Such a stretch is one
// event: the replica works out when each of its steps ends, and sets a timer for the last. A
// request that arrives meanwhile cuts the stretch short at the step that it would have joined. The
// times are those of the step-by-step path, to the tick, but that events of one instant may come in
// another order.
//
// With overlap, the host schedules a step while the one before it runs, so a request joins only if
// it was ready when that one started.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "sim/base/random.h"
#include "sim/serving/batch.h"
#include "sim/serving/clock.h"
#include "sim/serving/outcome.h"
#include "sim/serving/pool_model.h"
#include "sim/serving/scheduler.h"

namespace goodputsim::sim {

// Events name a microbatch as replica x kMostStages + microbatch.
inline constexpr int32_t kMostStages = 128;

// What the replicas of a pool have in common during a simulation.
struct PoolContext {
  const PoolModel& model;
  BatchTimer& timer;
  PoolTotals& totals;
  SchedulerOutbox& outbox;
  ServiceClock& clock;
  uint64_t seed;
  bool step_by_step;
  double step_factor;
};

class Replica {
 public:
  // What `pool` refers to must outlive it.
  Replica(const PoolContext& pool, int32_t index);

  // To the rank with the fewest requests, or the longest match of its prefix. Then call Notice.
  void Enqueue(Request& request);
  // Something may be scheduled from `ready` on.
  void Notice(RunDuration ready);
  // There is room, or another request at the head of a queue, for the very next step.
  void NoticeChange() { Notice(RunDuration()); }
  // On their events. After either, deal with the outbox and call StartSteps.
  void Wake() { wake_timer_.reset(); }
  void EndSteps(int microbatch);
  void StartSteps();

  // A halted replica takes no steps, but still takes requests, until it is reset.
  void Halt();
  void Reset();
  void Resume();
  void SetSlowdown(double slowdown);
  void ShareQueue(std::deque<Request*>* queue);

  bool halted() const { return halted_; }
  bool idle() const { return in_flight_ == 0; }
  int64_t waiting() const;
  int64_t running() const;
  int64_t free_seats() const;
  int64_t kv_used() const;
  Scheduler& rank(int32_t index) { return ranks_[index]; }
  const PoolModel& model() const { return pool_.model; }

 private:
  // Steps of one microbatch that were planned together.
  struct Stretch {
    std::optional<EventId> timer;
    RunDuration start;
    std::vector<RunDuration> ends;
    std::vector<double> key_seconds;  // Of all steps up to each.
    std::vector<double> seconds;
    BatchCost cost;
    double factor = 1;
    int32_t requests = 0;
    Blocker blocker = Blocker::kNone;
    bool just_ended = false;
  };

  // These two return when the first request that came too late for the step is ready.
  RunDuration Start(int microbatch);
  RunDuration Plan(int microbatch, RunDuration cutoff);
  void TimeSteps(int32_t count, Stretch& stretch);
  // How many steps of the stretch are taken before something that is ready then can join.
  size_t StepsBefore(const Stretch& stretch, RunDuration ready) const;
  // Of the first microbatch's stretch, with the one under way.
  size_t StepsBegun() const;
  void Cut(size_t steps);
  void Account(const Stretch& stretch, size_t steps);
  // `grown`: evenly since the last observation, and not at this moment.
  void ObserveKv(int64_t blocks, bool grown = false);
  void WakeAt(RunDuration time);

  PoolContext pool_;
  int32_t index_;
  std::vector<Scheduler> ranks_;
  std::vector<Scheduler::Step> steps_;  // By rank, of the last plan.
  std::vector<Stretch> stretches_;      // By microbatch.
  int32_t in_flight_ = 0;
  int32_t next_microbatch_ = 0;  // They take turns at the first stage.
  const std::deque<Request*>* shared_queue_ = nullptr;
  RunDuration last_step_start_;
  RunDuration first_stage_free_;
  RunDuration last_stage_free_;
  std::optional<EventId> wake_timer_;
  RunDuration wake_time_;
  bool halted_ = false;
  double slowdown_ = 1;
  RandomStream draws_;
  RunDuration kv_observed_;
  int64_t kv_blocks_ = 0;
};

}  // namespace goodputsim::sim
