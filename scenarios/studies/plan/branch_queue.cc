#include "scenarios/studies/plan/branch_queue.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <utility>

#include "sim/base/parallel.h"

namespace goodputsim::scenarios {
namespace {

// How many branches a dive follows from each level but the last.
constexpr std::array<size_t, 4> kDiveWidths = {256, 2048, 64, 16};
// A sketch is too slow by no more than gangs may be.
constexpr double kSketchError = 0.005;

}  // namespace

BranchQueue::BranchQueue(StepBounds& bounds, const ScoreBound& scores,
                         const workloads::Network& network, int threads)
    : bounds_(bounds), scores_(scores), network_(network), threads_(threads) {
  for (size_t grid = 0; grid < bounds.grid_count(); ++grid) {
    for (const Branch& family : bounds.FamiliesOf(grid)) queue_.push(Scored(family));
  }
}

ScoredBranch BranchQueue::Scored(const Branch& branch) const {
  return {branch, scores_.WithoutFailures(branch.bound, branch.layout.ranks())};
}

void BranchQueue::PushSketched(Branch branch, double step_s) {
  branch.bound.time_s = std::max(branch.bound.time_s, (1 - kSketchError) * step_s);
  ScoredBranch scored = Scored(branch);
  scored.sketched = true;
  queue_.push(scored);
}

ScoredBranch BranchQueue::Pop() {
  const ScoredBranch branch = queue_.top();
  queue_.pop();
  return branch;
}

std::unique_ptr<workloads::GroupTimer> BranchQueue::TakeTimer() {
  const std::lock_guard lock(timers_mutex_);
  if (idle_timers_.empty()) return std::make_unique<workloads::GroupTimer>(network_);
  std::unique_ptr<workloads::GroupTimer> timer = std::move(idle_timers_.back());
  idle_timers_.pop_back();
  return timer;
}

void BranchQueue::ReturnTimer(std::unique_ptr<workloads::GroupTimer> timer) {
  const std::lock_guard lock(timers_mutex_);
  idle_timers_.push_back(std::move(timer));
}

std::vector<ScoredBranch> BranchQueue::Tighten(std::span<const ScoredBranch> batch) {
  std::map<std::array<int64_t, 2>, std::vector<size_t>> by_kin;
  for (size_t i = 0; i < batch.size(); ++i) by_kin[StepBounds::KinOf(batch[i].layout)].push_back(i);
  std::vector<Tightened> results(batch.size());
  const bool shared = std::ranges::all_of(batch, &ScoredBranch::costly);
  ParallelFor(by_kin.size(), shared ? threads_ : 1, [&](size_t task) {
    std::unique_ptr<workloads::GroupTimer> timer = TakeTimer();
    for (const size_t i : std::next(by_kin.begin(), static_cast<int>(task))->second) {
      results[i] = bounds_.Tighten(batch[i], *timer);
    }
    ReturnTimer(std::move(timer));
  });
  std::vector<ScoredBranch> tightened;
  for (const Tightened& result : results) {
    too_large_ += result.too_large;
    for (const Branch& branch : result.branches) tightened.push_back(Scored(branch));
  }
  return tightened;
}

std::optional<ScoredBranch> BranchQueue::Dive(double cutoff) {
  while (!queue_.empty()) {
    std::array<std::vector<ScoredBranch>, kDiveWidths.size() + 1> by_level;
    while (!queue_.empty()) by_level[Index(front().level)].push_back(Pop());
    bool tightened = false;
    for (size_t level = 0; level < kDiveWidths.size(); ++level) {
      std::vector<ScoredBranch>& waiting = by_level[level];
      std::ranges::sort(waiting, std::greater());
      std::vector<ScoredBranch> batch;
      for (;
           !waiting.empty() && batch.size() < kDiveWidths[level] && waiting.back().score <= cutoff;
           waiting.pop_back()) {
        batch.push_back(waiting.back());
      }
      tightened = tightened || !batch.empty();
      for (const ScoredBranch& next : Tighten(batch)) by_level[Index(next.level)].push_back(next);
    }
    std::vector<ScoredBranch>& ready = by_level.back();
    std::ranges::sort(ready, std::greater());
    std::optional<ScoredBranch> found;
    if (!ready.empty() && (!ready.back().tight || !tightened)) {
      found = ready.back();
      ready.pop_back();
    }
    for (const std::vector<ScoredBranch>& waiting : by_level) {
      for (const ScoredBranch& branch : waiting) queue_.push(branch);
    }
    if (found || !tightened) return found;
  }
  return std::nullopt;
}

}  // namespace goodputsim::scenarios
