// The branches that a search has still to look at, the least bound on their score first.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <span>
#include <tuple>
#include <vector>

#include "scenarios/studies/plan/score_bound.h"
#include "scenarios/studies/plan/step_bounds.h"

namespace goodputsim::scenarios {

struct ScoredBranch : Branch {
  bool operator<(const ScoredBranch& other) const {
    return std::tie(tight, score, layout) < std::tie(other.tight, other.score, other.layout);
  }
  bool operator>(const ScoredBranch& other) const { return other < *this; }
  bool ready() const { return level == BoundLevel::kLonePipeline; }  // To be simulated.
  // Whether tightening it takes long enough to be worth a thread.
  bool costly() const { return level >= BoundLevel::kLayout; }

  double score = 0;  // Without failures.
  bool sketched = false;
};

class BranchQueue {
 public:
  // Starts with every family. The arguments must outlive it.
  BranchQueue(StepBounds& bounds, const ScoreBound& scores, const workloads::Network& network,
              int threads);

  bool empty() const { return queue_.empty(); }
  const ScoredBranch& front() const { return queue_.top(); }
  ScoredBranch Pop();
  void Push(const ScoredBranch& branch) { queue_.push(branch); }
  // Queues a ready branch again, with the bound that a sketch of its step has given.
  void PushSketched(Branch branch, double step_s);

  // Their branches of the next level, which are not queued yet. None of `batch` may be ready.
  std::vector<ScoredBranch> Tighten(std::span<const ScoredBranch> batch);
  // Takes out a good layout that is ready, with little work. One that fits, if any does.
  std::optional<ScoredBranch> Dive(double cutoff);

  // Of the layouts that tightening has left out.
  int64_t too_large() const { return too_large_; }

 private:
  std::unique_ptr<workloads::GroupTimer> TakeTimer();
  void ReturnTimer(std::unique_ptr<workloads::GroupTimer> timer);
  ScoredBranch Scored(const Branch& branch) const;

  StepBounds& bounds_;
  const ScoreBound& scores_;
  const workloads::Network& network_;
  int threads_;
  std::priority_queue<ScoredBranch, std::vector<ScoredBranch>, std::greater<>> queue_;
  int64_t too_large_ = 0;
  std::mutex timers_mutex_;
  std::vector<std::unique_ptr<workloads::GroupTimer>> idle_timers_;
};

}  // namespace goodputsim::scenarios
