// The scheduler of one rank of attention: its queue, its running requests and its KV cache.
//
// For each step, Plan spends the budget of tokens first on the requests that decode, then on a
// prompt that is under way, then on waiting ones in order. If the decoding requests need more
// blocks than are available, the newest running request loses its own and goes back to the head of
// the queue, and that step admits nobody. Finish then moves every request of the step on.
//
// A pipeline has one microbatch in flight for each stage. They share the queue and the cache.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/base/random.h"
#include "sim/serving/batch.h"
#include "sim/serving/kv_cache.h"
#include "sim/serving/outcome.h"
#include "sim/serving/pool_model.h"
#include "sim/serving/request.h"

namespace goodputsim::sim {

// What schedulers hand back to their service.
struct SchedulerOutbox {
  std::vector<Request*> finished;
  std::vector<Request*> prefilled;   // In a prefill pool. Their KV is still held.
  std::vector<Request*> to_receive;  // In a decode pool. Their transfers can start.
};

// Why no replica of this pool could ever serve the request, or kCompleted.
Fate CheckFits(const Request& request, const PoolModel& pool);

class Scheduler {
 public:
  // A step, and how it goes on for as long as it only repeats.
  struct Step {
    RankBatch batch;
    // Read by the decoding requests. Each further step adds batch.decodes and window_growth.
    int64_t keys = 0;
    int64_t window_keys = 0;
    int32_t window_growth = 0;
    // So many steps will schedule just the same requests, unless another becomes ready.
    int32_t repeats = INT32_MAX;
    RunDuration next_ready = RunDuration::Never();  // Of one that the step came too early for.
    Blocker blocker = Blocker::kNone;
  };

  // The arguments must outlive it.
  Scheduler(const PoolModel& pool, PoolTotals& totals, SchedulerOutbox& outbox);

  void Enqueue(Request& request) { waiting_.push_back(&request); }
  // Its KV has arrived.
  void Land(Request& request) { landed_.push_back(&request); }
  void ReleaseSent(const Request& request) { kv_.Release(request, request.sender_kv); }
  // Forgets the lost ones among those whose KV was yet to arrive.
  void WithdrawLost();
  void WithdrawReceiving(const Request& request);
  // The replica has stopped. Its requests keep the tokens that they have generated.
  void Reset();

  // Only requests that were ready by `cutoff` can join, and those of a shared queue only while
  // fewer than `fair_share` run.
  Step Plan(int microbatch, RunDuration now, RunDuration cutoff, int64_t fair_share);
  // Takes the blocks for so many of the planned step now, and not when they finish.
  void GrowFor(int32_t steps);
  // After `steps` of the planned step. Returns the most blocks that they held.
  int64_t Finish(int microbatch, int32_t steps, RunDuration now, RandomStream& drafts);

  int64_t waiting() const { return std::ssize(waiting_); }
  int32_t running() const { return running_; }
  int32_t seats() const { return seats_; }
  const KvCache& kv() const { return kv_; }
  // When its own queue is empty, it takes from this one.
  void ShareQueue(std::deque<Request*>* queue, int32_t replica, int32_t rank);

 private:
  struct Decoding {
    Request* request;
    int32_t context;
    int32_t left;
    int64_t blocks;
  };
  struct Prefilling {
    Request* request;
    int32_t done;
    int32_t chunk;  // In the step under way.
  };
  struct Sums {
    int64_t keys = 0;
    int64_t window_keys = 0;
    int32_t window_growth = 0;
    int32_t steps_to_change = INT32_MAX;  // Until one finishes or fills its window.
    int64_t blocks_wanted = 0;            // By the next step.
    int64_t outputs_left = 0;             // For Admission::kEstimate.
  };
  struct Microbatch {
    int32_t size() const { return static_cast<int32_t>(decoding.size() + prefilling.size()); }

    std::vector<Decoding> decoding;  // Oldest first.
    std::vector<Prefilling> prefilling;
    Sums sums;  // Of `decoding`.
    bool decodes = false;
    int64_t blocks_taken = 0;  // For the step under way, and not yet in `decoding`.
  };
  struct Planning {
    Microbatch& microbatch;
    RunDuration now;
    RunDuration cutoff;
    int64_t fair_share;
    int64_t budget;
    Step step = {};
  };

  void Count(const Decoding& decoding, Sums& sums) const;
  void StartDecoding(Request& request, Microbatch& microbatch);
  int32_t SeatsOfMicrobatch() const;
  void JoinLanded(Planning& plan);
  // False if it had to preempt.
  bool PlanDecodes(Planning& plan);
  void PreemptNewest(Microbatch& microbatch);
  void PlanPrompts(Planning& plan, bool admits);
  bool HoldsPromptsBack(const Planning& plan);
  // The queue that the next request would come from.
  const std::deque<Request*>& NextQueue() const;
  Blocker Admit(Request& request, Planning& plan);
  bool HasKvFor(const Request& request, int64_t blocks) const;
  void ScheduleChunk(Prefilling& prefilling, Planning& plan);
  int32_t DrawYield(RandomStream& drafts) const;
  int64_t FinishDecodes(Microbatch& microbatch, int32_t steps, RandomStream& drafts);
  void FinishPrompts(Microbatch& microbatch, RunDuration now);

  const PoolModel& pool_;
  const EngineRules& rules_;
  PoolTotals& totals_;
  SchedulerOutbox& outbox_;
  KvCache kv_;
  int32_t seats_;
  int32_t running_ = 0;  // With those whose KV is on its way.
  std::deque<Request*> waiting_;
  std::deque<Request*> landed_;
  std::vector<Microbatch> microbatches_;
  int32_t steps_held_back_ = 0;
  int64_t steps_since_retraction_ = 0;
  std::deque<Request*>* shared_queue_ = nullptr;
  int32_t replica_ = 0;
  int32_t rank_ = 0;
};

}  // namespace goodputsim::sim
