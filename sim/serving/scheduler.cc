#include "sim/serving/scheduler.h"

#include <algorithm>
#include <boost/random/uniform_01.hpp>
#include <functional>
#include <utility>

namespace goodputsim::sim {
namespace {

// SGLang's estimate: the share of the outputs to come that it keeps room for, which falls over so
// many steps, and the most tokens that it expects of one request.
constexpr double kFirstReserve = 0.7;
constexpr double kLeastReserve = 0.098;
constexpr double kReserveSteps = 600;
constexpr int32_t kLongestEstimate = 4096;
// Prompts that are held back go when they fill this share of a step.
constexpr double kFullStep = 0.9;

// The last token is never fed back, and a prefill pool holds only the prompt.
int64_t MostKeys(const Request& request, const PoolModel& pool) {
  return pool.role == PoolRole::kPrefill
             ? request.context()
             : int64_t{request.input_tokens} + request.output_tokens - 1 + pool.rules.draft_tokens;
}

}  // namespace

Fate CheckFits(const Request& request, const PoolModel& pool) {
  if (pool.role == PoolRole::kWholeRequests) return Fate::kCompleted;
  const int64_t keys = MostKeys(request, pool);
  if (pool.kv.AllBlocksFor(keys) > pool.kv.blocks) {
    return Fate::kKvCapacity;
  }
  const bool splits = pool.rules.chunked_prefill || pool.role == PoolRole::kDecode;
  return splits || request.input_tokens <= pool.rules.max_batch_tokens ? Fate::kCompleted
                                                                       : Fate::kStepTokens;
}

Scheduler::Scheduler(const PoolModel& pool, PoolTotals& totals, SchedulerOutbox& outbox)
    : pool_(pool),
      rules_(pool.rules),
      totals_(totals),
      outbox_(outbox),
      kv_(pool.kv, pool.rules.prefix_cache),
      seats_(std::min(rules_.max_batch, rules_.max_batch_tokens / (1 + rules_.draft_tokens))),
      microbatches_(pool.stages) {}

void Scheduler::ShareQueue(std::deque<Request*>* queue, int32_t replica, int32_t rank) {
  shared_queue_ = queue;
  replica_ = replica;
  rank_ = rank;
}

void Scheduler::WithdrawLost() { std::erase_if(waiting_, std::mem_fn(&Request::lost)); }

void Scheduler::WithdrawReceiving(const Request& request) {
  kv_.Release(request, request.kv);
  --running_;
}

void Scheduler::Reset() {
  for (Microbatch& microbatch : microbatches_) {
    for (const Decoding& decoding : microbatch.decoding) {
      decoding.request->generated = decoding.request->output_tokens - decoding.left;
    }
    microbatch = {};
  }
  kv_ = KvCache(pool_.kv, rules_.prefix_cache);
  waiting_.clear();
  landed_.clear();
  running_ = steps_held_back_ = 0;
  steps_since_retraction_ = 0;
}

inline void Scheduler::Count(const Decoding& decoding, Sums& sums) const {
  sums.keys += decoding.context;
  sums.steps_to_change = std::min(sums.steps_to_change, decoding.left);
  sums.blocks_wanted += std::max<int64_t>(
      0, pool_.kv.BlocksFor(decoding.context + rules_.draft_tokens) - decoding.blocks);
  sums.outputs_left += std::min(decoding.left, kLongestEstimate);
  const int32_t window = pool_.attention_window;
  if (window == 0) return;
  sums.window_keys += std::min(decoding.context, window);
  if (decoding.context >= window) return;
  ++sums.window_growth;
  sums.steps_to_change = std::min(sums.steps_to_change, window - decoding.context);
}

void Scheduler::StartDecoding(Request& request, Microbatch& microbatch) {
  microbatch.decoding.push_back(
      {&request, request.context(), request.output_tokens - request.generated, request.kv.blocks});
  Count(microbatch.decoding.back(), microbatch.sums);
}

// Microbatches take even shares of the requests, or some stages would have nothing to do.
int32_t Scheduler::SeatsOfMicrobatch() const {
  if (pool_.stages == 1) return seats_;
  const int64_t shared = shared_queue_ == nullptr ? 0 : std::ssize(*shared_queue_);
  const int64_t requests = std::min<int64_t>(seats_, running_ + waiting() + shared);
  return static_cast<int32_t>((requests + pool_.stages - 1) / pool_.stages);
}

Scheduler::Step Scheduler::Plan(int microbatch, RunDuration now, RunDuration cutoff,
                                int64_t fair_share) {
  Planning plan = {microbatches_[microbatch], now, cutoff, fair_share, rules_.max_batch_tokens};
  plan.microbatch.decodes = false;
  JoinLanded(plan);
  if (rules_.mixed_steps) {
    PlanPrompts(plan, PlanDecodes(plan));
  } else {
    PlanPrompts(plan, true);
    // What a preemption frees may admit a request in the next step.
    if (plan.step.batch.empty() && !PlanDecodes(plan)) plan.step.repeats = 1;
  }
  Step& step = plan.step;
  if (step.batch.prompts > 0) step.repeats = 1;
  if (step.batch.decodes > 0 && rules_.admission != Admission::kWhole && pool_.kv.grows) {
    // In block_tokens more steps, each request takes exactly one more block.
    const int64_t room = kv_.available() / step.batch.decodes * pool_.kv.block_tokens();
    step.repeats = static_cast<int32_t>(std::min<int64_t>(step.repeats, 1 + room));
  }
  return step;
}

void Scheduler::GrowFor(int32_t steps) {
  Microbatch& microbatch = microbatches_[0];
  if (!microbatch.decodes) return;
  int64_t blocks = 0;
  for (const Decoding& one : microbatch.decoding)
    blocks += std::max<int64_t>(0, pool_.kv.BlocksFor(one.context + steps - 1) - one.blocks);
  kv_.Take(blocks - microbatch.blocks_taken);
  microbatch.blocks_taken = blocks;
}

void Scheduler::JoinLanded(Planning& plan) {
  while (!landed_.empty() && plan.microbatch.size() < SeatsOfMicrobatch()) {
    if (landed_.front()->ready > plan.cutoff) {
      plan.step.next_ready = landed_.front()->ready;
      return;
    }
    StartDecoding(*landed_.front(), plan.microbatch);
    landed_.pop_front();
  }
}

bool Scheduler::PlanDecodes(Planning& plan) {
  Microbatch& microbatch = plan.microbatch;
  const Sums& sums = microbatch.sums;
  const bool fits = sums.blocks_wanted <= kv_.available();
  while (sums.blocks_wanted > kv_.available()) PreemptNewest(microbatch);
  const auto count = static_cast<int32_t>(microbatch.decoding.size());
  if (count == 0) return fits;
  kv_.Take(microbatch.blocks_taken = sums.blocks_wanted);
  microbatch.decodes = true;
  plan.budget -= int64_t{count} * (1 + rules_.draft_tokens);
  Step& step = plan.step;
  step.batch.decodes = count;
  step.keys = sums.keys;
  step.window_keys = sums.window_keys;
  step.window_growth = sums.window_growth;
  step.repeats = std::min(step.repeats, rules_.draft_tokens > 0 ? 1 : sums.steps_to_change);
  return fits;
}

void Scheduler::PreemptNewest(Microbatch& microbatch) {
  Request* request = nullptr;
  if (!microbatch.prefilling.empty()) {
    request = microbatch.prefilling.back().request;
    microbatch.prefilling.pop_back();
  } else {
    const Decoding newest = microbatch.decoding.back();
    microbatch.decoding.pop_back();
    request = newest.request;
    request->generated = request->output_tokens - newest.left;
    request->kv.blocks = newest.blocks;
    microbatch.sums = {};
    for (const Decoding& decoding : microbatch.decoding) Count(decoding, microbatch.sums);
  }
  kv_.Release(*request, request->kv);
  waiting_.push_front(request);
  --running_;
  ++totals_.preemptions;
  steps_since_retraction_ = 0;
}

void Scheduler::PlanPrompts(Planning& plan, bool admits) {
  Step& step = plan.step;
  for (Prefilling& prefilling : plan.microbatch.prefilling) ScheduleChunk(prefilling, plan);
  if (!admits) {
    step.blocker = Blocker::kKv;
    step.repeats = 1;
    return;
  }
  if (HoldsPromptsBack(plan)) {
    step.repeats = 1;
    return;
  }
  while (step.blocker == Blocker::kNone && !NextQueue().empty()) {
    Request* request = NextQueue().front();
    if (request->ready > plan.cutoff) {
      step.next_ready = std::min(step.next_ready, request->ready);
      break;
    }
    if (waiting_.empty() && running_ >= plan.fair_share && running_ < seats_) {
      step.repeats = 1;
      break;
    }
    step.blocker = Admit(*request, plan);
  }
  // The estimate changes with every step, and a piece that the head would share may be overwritten.
  if (step.blocker != Blocker::kNone && step.blocker != Blocker::kMaxBatch &&
      (rules_.admission == Admission::kEstimate || rules_.prefix_cache)) {
    step.repeats = 1;
  }
}

bool Scheduler::HoldsPromptsBack(const Planning& plan) {
  if (rules_.prefill_wait_steps == 0 || pool_.role != PoolRole::kServe) return false;
  // A shared queue's requests are not waiting for a replica that is full.
  if (waiting_.empty() && running_ >= seats_) return false;
  double tokens = 0;
  for (const Request* request : NextQueue()) {
    if (request->ready > plan.cutoff || tokens >= kFullStep * rules_.max_batch_tokens) break;
    tokens += request->context();
  }
  const bool holds = tokens > 0 && tokens < kFullStep * rules_.max_batch_tokens &&
                     !plan.microbatch.decoding.empty() && plan.microbatch.prefilling.empty() &&
                     steps_held_back_ < rules_.prefill_wait_steps;
  if (holds) ++steps_held_back_;
  return holds;
}

const std::deque<Request*>& Scheduler::NextQueue() const {
  return waiting_.empty() && shared_queue_ != nullptr ? *shared_queue_ : waiting_;
}

bool Scheduler::HasKvFor(const Request& request, int64_t blocks) const {
  if (blocks > kv_.available()) return false;
  if (rules_.admission != Admission::kEstimate || running_ == 0 || !pool_.kv.grows ||
      pool_.role == PoolRole::kPrefill) {
    return true;
  }
  const double decay = (kFirstReserve - kLeastReserve) / kReserveSteps;
  const double share =
      std::max(kLeastReserve, kFirstReserve - decay * static_cast<double>(steps_since_retraction_));
  const auto expected = [](const Request& one) {
    return std::min(one.output_tokens - one.generated, kLongestEstimate);
  };
  double tokens = expected(request);
  for (const Microbatch& microbatch : microbatches_) {
    tokens += share * static_cast<double>(microbatch.sums.outputs_left);
    for (const Prefilling& prefilling : microbatch.prefilling)
      tokens += expected(*prefilling.request);
  }
  return blocks + pool_.kv.BlocksFor(static_cast<int64_t>(tokens)) <= kv_.available();
}

Blocker Scheduler::Admit(Request& request, Planning& plan) {
  const bool receives = request.sender >= 0;
  if (running_ >= seats_ || (!receives && plan.microbatch.size() >= SeatsOfMicrobatch())) {
    return Blocker::kMaxBatch;
  }
  const bool whole = pool_.role == PoolRole::kWholeRequests;
  const bool again = !request.first_step.never();
  const KvCache::Match match = kv_.Find(request);
  // The last token must be computed, to give the next.
  const int32_t hit = std::min(
      match.tokens, (request.context() - 1) >> pool_.kv.block_shift << pool_.kv.block_shift);
  const int32_t done = whole ? request.context() - 1 : hit;
  const bool splits = rules_.chunked_prefill || request.generated > 0;
  if (!receives && plan.budget < (splits ? 1 : request.context() - done)) {
    return Blocker::kStepTokens;
  }
  const int64_t most_keys = MostKeys(request, pool_);
  const int64_t fixed = pool_.kv.FixedBlocksFor(most_keys);
  const int64_t blocks =
      pool_.kv.BlocksFor(rules_.admission == Admission::kWhole ? most_keys : request.context());
  if (!HasKvFor(request, blocks + fixed - match.held_blocks)) return Blocker::kKv;

  if (waiting_.empty()) {
    shared_queue_->pop_front();
    request.replica = replica_;
    request.rank = rank_;
  } else {
    waiting_.pop_front();
  }
  request.kv = kv_.Hold(request, match, blocks, fixed);
  if (running_++ == 0) steps_since_retraction_ = 0;
  steps_held_back_ = 0;
  if (receives) {
    request.receiving = true;
    outbox_.to_receive.push_back(&request);
    return Blocker::kNone;
  }
  if (again) {
    totals_.recomputed_tokens += request.context() - done;
  } else {
    request.first_step = plan.now;
    totals_.prompt_tokens += request.input_tokens;
    totals_.hit_tokens += hit;
  }
  plan.microbatch.prefilling.push_back({&request, done, 0});
  ScheduleChunk(plan.microbatch.prefilling.back(), plan);
  return Blocker::kNone;
}

void Scheduler::ScheduleChunk(Prefilling& prefilling, Planning& plan) {
  prefilling.chunk = static_cast<int32_t>(
      std::clamp<int64_t>(plan.budget, 0, prefilling.request->context() - prefilling.done));
  if (prefilling.chunk == 0) return;
  plan.budget -= prefilling.chunk;
  kv_.Share(*prefilling.request, prefilling.done + prefilling.chunk, prefilling.request->kv);
  plan.step.batch.AddPrompt(prefilling.done, prefilling.chunk, pool_.attention_window);
}

int32_t Scheduler::DrawYield(RandomStream& drafts) const {
  const double luck = boost::random::uniform_01<double>()(drafts);
  int32_t tokens = 1;
  // The first n guesses are all right with the chance acceptance^n.
  for (double chance = rules_.acceptance; tokens <= rules_.draft_tokens && luck < chance; ++tokens)
    chance *= rules_.acceptance;
  ++totals_.verified_drafts;
  totals_.drafted_yield += tokens;
  return tokens;
}

int64_t Scheduler::FinishDecodes(Microbatch& microbatch, int32_t steps, RandomStream& drafts) {
  const size_t first_finished = outbox_.finished.size();
  const int32_t draft_tokens = rules_.draft_tokens;
  Sums sums;
  int64_t grown = 0;
  int64_t generated = 0;
  size_t kept = 0;
  for (Decoding decoding : microbatch.decoding) {
    const int64_t blocks =
        std::max(decoding.blocks, pool_.kv.BlocksFor(decoding.context + steps - 1 + draft_tokens));
    grown += blocks - std::exchange(decoding.blocks, blocks);
    const int32_t tokens = draft_tokens == 0 ? steps : std::min(decoding.left, DrawYield(drafts));
    decoding.context += tokens;
    decoding.left -= tokens;
    generated += tokens;
    if (decoding.left > 0) [[likely]] {
      Count(decoding, sums);
      microbatch.decoding[kept++] = decoding;
    } else {
      decoding.request->kv.blocks = blocks;
      outbox_.finished.push_back(decoding.request);
    }
  }
  microbatch.decoding.resize(kept);
  microbatch.sums = sums;
  totals_.generated_tokens += generated;
  steps_since_retraction_ += steps;
  kv_.Take(grown - std::exchange(microbatch.blocks_taken, 0));
  const int64_t peak = kv_.used();
  for (size_t i = first_finished; i < outbox_.finished.size(); ++i) {
    kv_.Release(*outbox_.finished[i], outbox_.finished[i]->kv);
    --running_;
  }
  return peak;
}

void Scheduler::FinishPrompts(Microbatch& microbatch, RunDuration now) {
  size_t kept = 0;
  for (Prefilling prefilling : microbatch.prefilling) {
    Request& request = *prefilling.request;
    prefilling.done += prefilling.chunk;
    totals_.prefilled_tokens += prefilling.chunk;
    if (prefilling.done < request.context()) {
      microbatch.prefilling[kept++] = prefilling;
      continue;
    }
    const int32_t tokens = pool_.role == PoolRole::kWholeRequests ? request.output_tokens : 1;
    request.generated += tokens;
    totals_.generated_tokens += tokens;
    const bool ended = request.generated == request.output_tokens;
    if (!ended && pool_.role == PoolRole::kPrefill) {
      outbox_.prefilled.push_back(&request);
      --running_;
      continue;
    }
    request.first_token = std::min(request.first_token, now);
    if (!ended) {
      StartDecoding(request, microbatch);
      continue;
    }
    kv_.Release(request, request.kv);
    outbox_.finished.push_back(&request);
    --running_;
  }
  microbatch.prefilling.resize(kept);
}

int64_t Scheduler::Finish(int microbatch, int32_t steps, RunDuration now, RandomStream& drafts) {
  Microbatch& ended = microbatches_[microbatch];
  const int64_t peak = ended.decodes ? FinishDecodes(ended, steps, drafts) : kv_.used();
  FinishPrompts(ended, now);
  return peak;
}

}  // namespace goodputsim::sim
