// Which checkpoints exist, and which of them a job would restore.
//
// A tier remembers only its newest checkpoint, and numbers them. Silent corruption needs older
// ones, so each corruption notes the newest clean checkpoint of every tier; when it is found, the
// numbers tell whether that one is still retained: a tier that keeps 2 and is at 7 has lost 5.
// Beside each checkpoint it notes the newest that is kept for good, to fall back to in that case.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/checkpoints/tier_policy.h"

namespace goodputsim::sim {

// A point in the job's progress.
struct Milestone {
  int64_t step = 0;
  RunDuration compute;  // What the steps up to here took.
  double missing = 0;   // The sum over those steps of the replicas that were absent.
};

// A checkpoint whose write has ended, so that it can be restored.
struct Landing {
  RunDuration time;
  int tier = 0;
  Milestone saved;
  int64_t count = 1;  // Includes those that Training skipped since the tier's last landing.
};

class CheckpointStore {
 public:
  // Landings are appended to `journal`, unless that is null.
  CheckpointStore(std::span<const TierPolicy> policies, std::vector<Landing>* journal);

  // Replaces a write of this tier that is still under way.
  void BeginWrite(int tier, Milestone saved, RunDuration taken_at, RunDuration durable_at) {
    tiers_[tier].write = {saved, taken_at, durable_at};
  }
  // `count` checkpoints were begun and completed, the last of them at `newest`. They all lie before
  // NextLastingStep.
  void AddCompleted(int tier, int64_t count, Milestone newest) {
    Tier& state = tiers_[tier];
    state.newest.at = newest;
    state.newest.number += count;
    state.oldest_retained =
        std::max(state.oldest_retained, state.newest.number - policies_[tier].keep + 1);
    state.written += count;
  }
  // Completes the tier's write, if it ends by `now`.
  void Land(int tier, RunDuration now) {
    if (tiers_[tier].write.durable_at <= now) CompleteWrite(tier);
  }
  void AbandonWrites();
  void Erase(int tier);

  // All that is saved from now on is corrupt. Returns a handle for Purge.
  int64_t Taint(RunDuration now);
  // Deletes the checkpoints that this corruption reached.
  void Purge(int64_t taint);
  bool tainted() const { return !taints_.empty(); }

  // The start of the run, if the tier holds nothing.
  const Milestone& newest(int tier) const { return tiers_[tier].newest.at; }
  // The tier with the most progress, and among equals the quickest to load. If all are empty, the
  // first that is not in memory.
  int TierToRestore() const { return policies_.size() == 1 ? 0 : BestOfTiers(); }
  int64_t written(int tier) const { return tiers_[tier].written; }
  // Those that corruption deleted do not count.
  int64_t sound(int tier) const { return tiers_[tier].newest.number; }
  int64_t lasting(int tier) const { return tiers_[tier].newest.lasting_count; }
  // The first checkpoint at or past this step will be kept for good.
  int64_t NextLastingStep(int tier) const {
    const int64_t every = policies_[tier].keep_every;
    return (tiers_[tier].newest.lasting.step / every + 1) * every;
  }

 private:
  struct Numbered {
    Milestone at;
    int64_t number = 0;
    Milestone lasting;  // The newest up to here that is kept for good.
    int64_t lasting_count = 0;
  };
  struct Write {
    Milestone saved;
    RunDuration taken_at;
    RunDuration durable_at = RunDuration::Never();
  };
  struct Tier {
    Numbered newest;
    int64_t oldest_retained = 1;
    Write write;
    int64_t written = 0;
    int64_t journalled = 0;
  };
  struct Corruption {
    int64_t handle = 0;
    RunDuration since;
    std::array<Numbered, kMaxTiers> clean;
  };

  void CompleteWrite(int tier);
  int BestOfTiers() const;

  std::span<const TierPolicy> policies_;
  std::vector<Landing>* journal_;
  std::array<Tier, kMaxTiers> tiers_;
  std::vector<Corruption> taints_;
  int64_t next_handle_ = 0;
};

}  // namespace goodputsim::sim
