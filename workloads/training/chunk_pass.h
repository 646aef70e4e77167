// One pass of one chunk, with the data-parallel traffic interleaved with its layers.
//
//   ZeRO 0, 1  A chunk's last backward pass reduces each bucket as it completes.
//   ZeRO 2     Every backward pass does, or with virtual stages the last of each round.
//   ZeRO 1, 2  Weights are gathered from the start of the step, and a chunk's first forward pass
//              waits for each bucket where it needs it.
//   ZeRO 3     As ZeRO 2, and every pass gathers each unit's weights, `prefetch` units ahead.
//
// A channel carries its transfers in order, and a wait says how many may stay unfinished. So after
// five posts, waiting for the second is a wait that leaves three.
#pragma once

#include <compare>
#include <vector>

#include "workloads/schedules/schedule.h"
#include "workloads/training/buckets.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

// What sets one run of a chunk's pass apart from another.
struct PassRole {
  friend auto operator<=>(const PassRole&, const PassRole&) = default;

  PassKind kind = PassKind::kForward;
  int chunk = 0;
  bool awaits_weights = false;
  bool reduces = false;
  bool last_reduction = false;
  int follows_chunk = -1;  // In a last reduction: the chunk that had its own before, if any.
  // A forward and a backward pass that hide each other's expert traffic.
  bool paired = false;
};

class ChunkPasses {
 public:
  // The arguments must outlive it.
  ChunkPasses(const StagedModel& model, const Strategy& strategy, const TransferSeconds& seconds,
              int stage);

  // Whether PassRole::awaits_weights and PassRole::reduces have any use.
  bool gathers_at_start() const;
  bool reduces_in_passes() const;

  std::vector<Item> StartOfStep() const;
  // `inputs` waits for what the pass receives; weights are asked for before it.
  std::vector<Item> Build(const PassRole& role, const std::vector<Item>& inputs) const;
  // What is left of the gradients, then the optimizer. `reductions` counts whole gradients sent,
  // and `last_chunk` is the one whose last reduction came last.
  std::vector<Item> EndOfStep(double reductions, int last_chunk) const;

 private:
  class PassWriter;

  // The bucket, if any, whose reduction between replicas the chunk's last pass leaves to a later
  // one. To wait for its reduce-scatter there would hold up every stage before this one.
  const Bucket* DeferredBucket(int chunk) const;
  double CodecShare(const Bucket& bucket) const { return bucket.parameters / bucketed_parameters_; }

  const StagedModel& model_;
  const Strategy& strategy_;
  const TransferSeconds& seconds_;
  int stage_;
  std::vector<Bucket> whole_;
  std::vector<std::vector<Bucket>> buckets_;  // By chunk.
  double bucketed_parameters_ = 0;
};

}  // namespace goodputsim::workloads
