#include "sim/checkpoints/checkpoint_store.h"

#include <algorithm>
#include <tuple>

#include "sim/base/status.h"

namespace goodputsim::sim {

CheckpointStore::CheckpointStore(std::span<const TierPolicy> policies,
                                 std::vector<Landing>* journal)
    : policies_(policies), journal_(journal) {
  GOODPUT_CHECK(!policies.empty() && policies.size() <= kMaxTiers);
}

void CheckpointStore::CompleteWrite(int tier) {
  Tier& state = tiers_[tier];
  AddCompleted(tier, 1, state.write.saved);
  if (const int64_t every = policies_[tier].keep_every;
      every != kEndlessSteps && state.write.saved.step >= NextLastingStep(tier)) {
    state.newest.lasting = state.write.saved;
    ++state.newest.lasting_count;
  }
  for (Corruption& taint : taints_) {
    if (state.write.taken_at <= taint.since) taint.clean[tier] = state.newest;
  }
  if (journal_ != nullptr) {
    journal_->push_back(
        {state.write.durable_at, tier, state.write.saved, state.written - state.journalled});
    state.journalled = state.written;
  }
  state.write.durable_at = RunDuration::Never();
}

void CheckpointStore::AbandonWrites() {
  for (Tier& tier : tiers_) tier.write.durable_at = RunDuration::Never();
}

void CheckpointStore::Erase(int tier) {
  Tier& state = tiers_[tier];
  state.newest.at = {};
  state.oldest_retained = state.newest.number + 1;
}

int64_t CheckpointStore::Taint(RunDuration now) {
  Corruption& taint = taints_.emplace_back();
  taint.handle = next_handle_;
  taint.since = now;
  for (size_t tier = 0; tier < policies_.size(); ++tier) taint.clean[tier] = tiers_[tier].newest;
  return next_handle_++;
}

void CheckpointStore::Purge(int64_t taint) {
  const auto found = std::find_if(taints_.begin(), taints_.end(),
                                  [&](const Corruption& one) { return one.handle == taint; });
  GOODPUT_CHECK(found != taints_.end());
  const std::array<Numbered, kMaxTiers> clean = found->clean;
  taints_.erase(found);
  for (int tier = 0; tier < std::ssize(policies_); ++tier) {
    if (clean[tier].number < tiers_[tier].oldest_retained) {
      Erase(tier);
      if (clean[tier].lasting_count == 0 && tiers_[tier].newest.lasting_count == 0) continue;
      Numbered& newest = tiers_[tier].newest;
      newest = {clean[tier].lasting, newest.number, clean[tier].lasting, clean[tier].lasting_count};
      for (Corruption& other : taints_) {
        if (other.clean[tier].number > clean[tier].number) other.clean[tier] = newest;
      }
      continue;
    }
    tiers_[tier].newest = clean[tier];
    // A later corruption may have noted as clean a checkpoint that this one has just deleted.
    for (Corruption& other : taints_) {
      if (other.clean[tier].number > clean[tier].number) other.clean[tier] = clean[tier];
    }
  }
}

int CheckpointStore::BestOfTiers() const {
  const auto merit = [&](int tier) {
    const int64_t step = newest(tier).step;
    const TierPolicy& policy = policies_[tier];
    return std::tuple(step, step > 0 ? -policy.load.ticks() : int64_t{!policy.in_memory()});
  };
  int best = 0;
  for (int tier = 1; tier < std::ssize(policies_); ++tier) {
    if (merit(tier) > merit(best)) best = tier;
  }
  return best;
}

}  // namespace goodputsim::sim
