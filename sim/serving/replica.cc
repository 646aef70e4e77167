#include "sim/serving/replica.h"

#include <algorithm>
#include <utility>

#include "sim/failures/time_distribution.h"

namespace goodputsim::sim {
namespace {

// An arrival throws away the rest of a stretch, so it does not pay to time a longer one.
constexpr int32_t kLongestStretch = 64;

}  // namespace

Replica::Replica(const PoolContext& pool, int32_t index)
    : pool_(pool),
      index_(index),
      steps_(pool.model.ranks),
      stretches_(pool.model.stages),
      draws_(MakeRandomStream(pool.seed, "replica", index)) {
  ranks_.reserve(pool.model.ranks);
  for (int32_t i = 0; i < pool.model.ranks; ++i)
    ranks_.emplace_back(pool.model, pool.totals, pool.outbox);
}

void Replica::Enqueue(Request& request) {
  // A match counts for as long as the rank is not far busier than an empty one.
  constexpr int64_t kRequestsWorthAMatch = 8;
  const bool by_prefix = ranks_.size() > 1 && pool_.model.rules.prefix_cache;
  // The steps so far may have overwritten a match.
  if (by_prefix && stretches_[0].timer && stretches_[0].ends.size() > 1) {
    for (Scheduler& rank : ranks_) rank.GrowFor(static_cast<int32_t>(StepsBegun()));
  }
  const auto burden = [&](const Scheduler& rank) {
    const int64_t matched = by_prefix ? rank.kv().Find(request).tokens : 0;
    return (rank.waiting() + rank.running()) * request.input_tokens -
           kRequestsWorthAMatch * matched;
  };
  const auto best = std::ranges::min_element(ranks_, {}, burden);
  request.replica = index_;
  request.rank = static_cast<int32_t>(best - ranks_.begin());
  best->Enqueue(request);
}

void Replica::Notice(RunDuration ready) {
  if (halted_) return;
  if (in_flight_ < pool_.model.stages) return WakeAt(ready);
  if (stretches_[0].ends.size() > 1) Cut(std::max(StepsBefore(stretches_[0], ready), StepsBegun()));
}

void Replica::WakeAt(RunDuration time) {
  time = std::max({time, pool_.clock.now(), first_stage_free_});
  if (wake_timer_ && wake_time_ <= time) return;
  if (wake_timer_) pool_.clock.engine().Cancel(*wake_timer_);
  wake_time_ = time;
  wake_timer_ = pool_.clock.SetTimer(time, ServiceEvent::kWake, index_);
}

size_t Replica::StepsBefore(const Stretch& stretch, RunDuration ready) const {
  const bool overlap = pool_.model.rules.overlap;
  if (overlap && ready <= stretch.start) return 1;
  const auto ended = std::ranges::lower_bound(stretch.ends, ready) - stretch.ends.begin();
  return std::min<size_t>(stretch.ends.size(), ended + (overlap ? 2 : 1));
}

size_t Replica::StepsBegun() const {
  const std::vector<RunDuration>& ends = stretches_[0].ends;
  return std::ranges::lower_bound(ends, pool_.clock.now()) - ends.begin() + 1;
}

void Replica::Cut(size_t steps) {
  Stretch& stretch = stretches_[0];
  if (!stretch.timer || steps >= stretch.ends.size()) return;
  stretch.ends.resize(steps);
  pool_.clock.engine().Cancel(*stretch.timer);
  stretch.timer = pool_.clock.SetTimer(stretch.ends.back(), ServiceEvent::kStepEnd,
                                       static_cast<size_t>(index_) * kMostStages);
}

void Replica::StartSteps() {
  if (halted_) return;
  const RunDuration now = pool_.clock.now();
  RunDuration next_ready = RunDuration::Never();
  const int32_t stages = pool_.model.stages;
  for (int32_t turn = next_microbatch_, end = turn + stages; turn < end; ++turn) {
    const int32_t i = turn < stages ? turn : turn - stages;
    if (stretches_[i].timer) continue;
    if (first_stage_free_ > now) {
      next_ready = now;
      break;
    }
    const RunDuration ready = Start(i);
    if (stretches_[i].timer) {
      next_microbatch_ = i + 1 < stages ? i + 1 : 0;
    } else {
      next_ready = std::min(next_ready, ready);
    }
  }
  if (!next_ready.never()) WakeAt(next_ready);
  ObserveKv(kv_used());
}

RunDuration Replica::Start(int microbatch) {
  Stretch& stretch = stretches_[microbatch];
  if (std::exchange(stretch.just_ended, false) && pool_.model.rules.overlap &&
      pool_.model.stages == 1) {
    const RunDuration ready = Plan(microbatch, last_step_start_);
    if (stretch.timer) return ready;
  }
  while (true) {
    const int64_t preemptions = pool_.totals.preemptions;
    const RunDuration ready = Plan(microbatch, pool_.clock.now());
    // A request that has preempted itself can start again at once.
    if (stretch.timer || pool_.totals.preemptions == preemptions) return ready;
  }
}

RunDuration Replica::Plan(int microbatch, RunDuration cutoff) {
  Stretch& stretch = stretches_[microbatch];
  const RunDuration now = pool_.clock.now();
  Batch batch;
  int32_t repeats = pool_.step_by_step || pool_.model.stages > 1 ? 1 : kLongestStretch;
  RunDuration next_ready = RunDuration::Never();
  stretch.blocker = Blocker::kNone;
  // Or the first rank would take all of a shared queue.
  const int64_t fair_share =
      shared_queue_ == nullptr || ranks_.size() == 1
          ? INT64_MAX
          : (running() + std::ssize(*shared_queue_) - 1) / pool_.model.ranks + 1;
  for (size_t i = 0; i < ranks_.size(); ++i) {
    const Scheduler::Step& step = steps_[i] = ranks_[i].Plan(microbatch, now, cutoff, fair_share);
    batch.Add(step.batch);
    repeats = std::min(repeats, step.repeats);
    next_ready = std::min(next_ready, step.next_ready);
    if (stretch.blocker == Blocker::kNone) stretch.blocker = step.blocker;
  }
  if (batch.requests() == 0) return next_ready;
  stretch.start = now;
  stretch.cost = pool_.timer.CostOf(batch);
  stretch.factor = pool_.step_factor * slowdown_ *
                   (pool_.model.exponential_steps ? DrawUnitExponential(draws_) : 1);
  stretch.requests = batch.requests();
  TimeSteps(repeats, stretch);
  if (!next_ready.never()) stretch.ends.resize(StepsBefore(stretch, next_ready));
  if (pool_.model.stages > 1) {
    const RunDuration stage = (stretch.ends[0] - now).Scaled(pool_.model.slowest_stage_share);
    first_stage_free_ = now + stage;
    last_stage_free_ = stretch.ends[0] = std::max(stretch.ends[0], last_stage_free_ + stage);
  }
  stretch.timer = pool_.clock.SetTimer(stretch.ends.back(), ServiceEvent::kStepEnd,
                                       static_cast<size_t>(index_) * kMostStages + microbatch);
  ++in_flight_;
  return next_ready;
}

void Replica::TimeSteps(int32_t count, Stretch& stretch) {
  stretch.ends.resize(count);
  stretch.key_seconds.resize(count);
  stretch.seconds.resize(count);
  const BatchCost& cost = stretch.cost;
  const double fixed_s = cost.parts.Sum();
  RunDuration end = stretch.start;
  double all_keys_s = 0;
  double all_s = 0;
  for (int64_t i = 0; i < count; ++i) {
    double keys_s = 0;
    for (const Scheduler::Step& step : steps_) {
      keys_s = std::max(
          keys_s, cost.KeySeconds(static_cast<double>(step.keys + i * step.batch.decodes),
                                  static_cast<double>(step.window_keys + i * step.window_growth)));
    }
    const double step_s = cost.StepSeconds(fixed_s + keys_s);
    stretch.ends[i] = end += RunDuration::Seconds(step_s * stretch.factor);
    stretch.key_seconds[i] = all_keys_s += keys_s;
    stretch.seconds[i] = all_s += step_s;
  }
}

void Replica::Account(const Stretch& stretch, size_t steps) {
  if (steps == 0) return;
  PoolTotals& totals = pool_.totals;
  const auto count = static_cast<double>(steps);
  const double weight = stretch.factor * pool_.model.slowest_stage_share;
  const double keys_s = stretch.key_seconds[steps - 1];
  const double all_s = stretch.seconds[steps - 1];
  totals.busy.Add(stretch.cost.parts, weight * count);
  totals.busy[BatchPart::kDecodeAttention] += weight * keys_s;
  if (stretch.cost.least_s + stretch.cost.exposed_host_s > 0) {
    totals.busy[BatchPart::kHost] +=
        weight * std::max(0.0, all_s - keys_s - count * stretch.cost.parts.Sum());
  }
  totals.blocked_s[static_cast<size_t>(stretch.blocker)] += weight * all_s;
  totals.steps += static_cast<int64_t>(steps);
  totals.requests_in_steps += static_cast<int64_t>(steps) * stretch.requests;
}

void Replica::ObserveKv(int64_t blocks, bool grown) {
  const RunDuration now = pool_.clock.now();
  const double elapsed_s = (now - std::exchange(kv_observed_, now)).seconds();
  const int64_t before = std::exchange(kv_blocks_, blocks);
  const double mean = static_cast<double>(before + (grown ? blocks : before)) / 2;
  pool_.totals.kv_block_seconds += mean * elapsed_s;
  pool_.totals.peak_kv_blocks = std::max(pool_.totals.peak_kv_blocks, blocks);
}

void Replica::EndSteps(int microbatch) {
  Stretch& stretch = stretches_[microbatch];
  const size_t steps = stretch.ends.size();
  int64_t peak_blocks = 0;
  for (Scheduler& rank : ranks_)
    peak_blocks += rank.Finish(microbatch, static_cast<int32_t>(steps), pool_.clock.now(), draws_);
  ObserveKv(peak_blocks, /*grown=*/steps > 1);
  Account(stretch, steps);
  last_step_start_ = steps > 1 ? stretch.ends[steps - 2] : stretch.start;
  stretch.timer.reset();
  stretch.just_ended = true;
  --in_flight_;
}

void Replica::Halt() {
  if (std::exchange(halted_, true)) return;
  const RunDuration now = pool_.clock.now();
  for (int i = 0; i < pool_.model.stages; ++i) {
    Stretch& stretch = stretches_[i];
    if (!stretch.timer) continue;
    pool_.clock.engine().Cancel(*stretch.timer);
    // The steps that have ended gave their tokens. None of them finished a request.
    stretch.ends.erase(std::ranges::lower_bound(stretch.ends, now), stretch.ends.end());
    if (!stretch.ends.empty()) EndSteps(i);
    stretch = {};
  }
  in_flight_ = 0;
  first_stage_free_ = last_stage_free_ = RunDuration();
  ObserveKv(0);
}

void Replica::Reset() {
  for (Scheduler& rank : ranks_) rank.Reset();
  ObserveKv(0);
}

void Replica::Resume() {
  halted_ = false;
  NoticeChange();
}

void Replica::SetSlowdown(double slowdown) {
  slowdown_ = slowdown;
  Cut(StepsBegun());
}

void Replica::ShareQueue(std::deque<Request*>* queue) {
  shared_queue_ = queue;
  for (size_t i = 0; i < ranks_.size(); ++i)
    ranks_[i].ShareQueue(queue, index_, static_cast<int32_t>(i));
}

int64_t Replica::waiting() const {
  int64_t sum = 0;
  for (const Scheduler& rank : ranks_) sum += rank.waiting();
  return sum;
}

int64_t Replica::running() const {
  int64_t sum = 0;
  for (const Scheduler& rank : ranks_) sum += rank.running();
  return sum;
}

int64_t Replica::free_seats() const {
  return int64_t{ranks_[0].seats()} * pool_.model.ranks - running();
}

int64_t Replica::kv_used() const {
  int64_t sum = 0;
  for (const Scheduler& rank : ranks_) sum += rank.kv().used();
  return sum;
}

}  // namespace goodputsim::sim
